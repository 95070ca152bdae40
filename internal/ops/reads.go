package ops

import (
	"context"

	"github.com/keepblox-go/keepblox/services"
)

// Get reads a key, trying again until the operation ends.
func (op *Op) Get(key services.Key) (services.Entry, error) {
	return Retry(op, services.DataRead, op.getting(key))
}

// TryGet reads a key once.
func (op *Op) TryGet(key services.Key) (services.Entry, error) {
	return Try(op, services.DataRead, op.getting(key))
}

func (op *Op) getting(key services.Key) func(context.Context) (services.Entry, error) {
	return func(ctx context.Context) (services.Entry, error) { return op.Backend.Data.Get(ctx, key) }
}

// List reads one page of a listing.
func (op *Op) List(listing services.Listing) (services.Page, error) {
	return Retry(op, services.DataList, func(ctx context.Context) (services.Page, error) {
		return op.Backend.Data.List(ctx, listing)
	})
}

// Each visits the items of a listing, a page at a time.
func (op *Op) Each(listing services.Listing, visit func([]services.Item) error) error {
	for {
		page, err := op.List(listing)
		if err == nil {
			err = visit(page.Items)
		}
		if err != nil || page.Next == "" {
			return err
		}
		listing.Cursor = page.Next
	}
}

// PeerBeat is what a server's last beat says about the server and about one key.
type PeerBeat struct {
	services.Pulse
	Snapshot []byte // nil if the beat does not list the key
}

// ReadBeat reads a server's last beat, trying again until the operation ends.
func (op *Op) ReadBeat(server string, key services.Key) (PeerBeat, error) {
	return Retry(op, services.Free, op.readingBeat(server, key))
}

// TryReadBeat reads it once. Beats may be kept apart from the records, so the result does not count
// as a failure or a success of the operation's own calls.
func (op *Op) TryReadBeat(server string, key services.Key) (PeerBeat, error) {
	return Try(op.Sibling(), services.Free, op.readingBeat(server, key))
}

func (op *Op) readingBeat(server string, key services.Key) func(context.Context) (PeerBeat, error) {
	return func(ctx context.Context) (PeerBeat, error) {
		pulse, snapshot, err := op.Backend.Beats.Look(ctx, server, key)
		return PeerBeat{pulse, snapshot}, err
	}
}
