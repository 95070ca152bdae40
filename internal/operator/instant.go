package operator

import (
	"context"
	"fmt"

	"github.com/keepblox-go/keepblox/services"
)

// BackendAt returns a back end whose records, scores and snapshots are those of an instant of another.
// Whatever reads a live back end can read this one. It refuses writes, and closing it closes the instant.
func BackendAt(instant services.Instant, live *services.Backend) *services.Backend {
	reads := pastReads{instant}
	return &services.Backend{
		Data:       reads,
		Ordered:    reads,
		Beats:      pastBeats{live.Beats, instant},
		Messaging:  live.Messaging,
		Traits:     live.Traits,
		Disconnect: instant.Close,
	}
}

// instantLost is a read's failure. The instant may be gone, and no other would be the same moment. So it
// matches ErrRefused, which keeps an operation from trying again.
type instantLost struct{ cause error }

func (e instantLost) Error() string {
	return fmt.Sprintf("the database could not be read at one instant to the end, so start again: %v", e.cause)
}

func (e instantLost) Unwrap() []error { return []error{e.cause, services.ErrRefused} }

func final[R any](result R, err error) (R, error) {
	if err != nil {
		err = instantLost{err}
	}
	return result, err
}

var errReadsOnly = fmt.Errorf("%w: an instant can only be listed and read", services.ErrRefused)

// pastReads implements [services.DataStore] and [services.OrderedStore].
type pastReads struct{ instant services.Instant }

func (p pastReads) Get(ctx context.Context, key services.Key) (services.Entry, error) {
	return final(p.instant.Get(ctx, key))
}

func (p pastReads) List(ctx context.Context, l services.Listing) (services.Page, error) {
	return final(p.instant.List(ctx, l))
}

func (p pastReads) Stores(ctx context.Context) ([]string, error) { return final(p.instant.Stores(ctx)) }

func (p pastReads) Rank(ctx context.Context, r services.Ranking) (services.ScorePage, error) {
	return final(p.instant.Rank(ctx, r))
}

func (p pastReads) Boards(ctx context.Context, prefix string) ([]string, error) {
	return final(p.instant.Boards(ctx, prefix))
}

func (pastReads) Put(context.Context, services.Write) (services.Version, error) {
	return "", errReadsOnly
}

func (pastReads) Score(context.Context, services.Key) (int64, bool, error) {
	return 0, false, errReadsOnly
}

func (pastReads) Delete(context.Context, services.Key, services.Version) error { return errReadsOnly }
func (pastReads) SetScore(context.Context, services.Key, int64) error          { return errReadsOnly }
func (pastReads) RemoveScore(context.Context, services.Key) error              { return errReadsOnly }

// pastBeats is the live beats, apart from the snapshots that Look finds.
type pastBeats struct {
	services.Beats
	instant services.Instant
}

func (p pastBeats) Look(ctx context.Context, server string, key services.Key) (services.Pulse, []byte, error) {
	snapshot, err := final(p.instant.Snapshot(ctx, server, key))
	return services.Pulse{Server: server}, snapshot, err
}
