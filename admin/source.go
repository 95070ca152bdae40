package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/operator"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// source is a back end as an export, a copy or a backup reads it: at one instant, if it can be.
type source struct {
	*Client // reads the instant
	live    *Client

	versions versionSum           // of the keys that have been read
	inPlay   atomic.Pointer[Lock] // without an instant, a key that was read while it may have been in play
}

// reading calls fn with the source of one run.
func (c *Client) reading(ctx context.Context, fn func(*source) error) error {
	live := c.client.Backend
	if live.Instant == nil {
		return fn(&source{Client: c, live: c})
	}
	instant, err := runOpFor(ctx, c, func(op *ops.Op) (services.Instant, error) { return live.Instant(op.Context()) })
	if err != nil {
		return err
	}
	backend := operator.BackendAt(instant, live)
	// Closing the client ends the run too. Nothing was written, so a failure to close loses nothing.
	end := c.client.Cleanups.Add(func() { _ = backend.Close() })
	defer end()
	past, err := New(backend, c.options)
	if err != nil {
		return err
	}
	return fn(&source{Client: past, live: c})
}

func (s *source) atInstant() bool { return s.Client != s.live }

// view is [currentView] for a key that is being moved.
func (s *source) view(op *ops.Op, key services.Key, entry services.Entry) (view, error) {
	found, err := currentView(op, key, entry)
	if err != nil {
		return found, err
	}
	if !s.atInstant() {
		if s.inPlay.Load() == nil && operator.MayBeInPlay(op, key, found.Found) {
			s.inPlay.Store(lockOf(key, found.Record))
		}
		// A recipient may have been read before its parcel came, so every parcel must stay.
		return found, nil
	}
	arrived, err := operator.Arrived(op, key, found.Record)
	if len(arrived) > 0 {
		found.Meta.Own.Outbox = found.SessionState().WithoutParcels(arrived).Outbox
		found.value = found.Encode()
	}
	return found, err
}

// readStore reads a store a page at a time. It calls work for several pages at once, and then finish for each in order.
func (s *source) readStore(ctx context.Context, store, prefix string, work, finish func([]line) error) error {
	refusals, err := s.keysWithRefusals(ctx, store)
	if err != nil {
		return err
	}
	pipe := pipeline{client: s.client}
	listing := services.Listing{Store: store, Prefix: prefix, Values: true}
	return pipe.drain(s.scan(ctx, listing, func(page services.Page) error {
		s.versions.add(store, page.Items)
		lines := make([]line, len(page.Items))
		return pipe.push(func() error {
			err := s.parallel(ctx, len(lines), fewAtOnce/2, func(op *ops.Op, i int) (err error) {
				item := page.Items[i]
				key := services.Key{Store: store, Name: item.Name}
				lines[i], err = s.readLine(op, key, item.Entry, refusals[item.Name])
				return err
			})
			if err != nil {
				return err
			}
			// A key that was erased after it was listed has no value.
			lines = slices.DeleteFunc(lines, func(l line) bool { return l.Value == nil })
			return work(lines)
		}, func() error { return finish(lines) })
	}))
}

func (s *source) readLine(op *ops.Op, key services.Key, entry services.Entry, hasRefusal bool) (line, error) {
	found, err := s.view(op, key, entry)
	l := line{Key: key.Name, Value: found.value, Foreign: errors.Is(err, errs.ErrForeign), record: found.Record}
	switch {
	case l.Foreign && !l.Value.IsValid():
		l.skipped = fmt.Errorf("%w, and not valid JSON", errs.ErrForeign)
	case errors.Is(err, errs.ErrSchema):
		l.skipped = err
	case err != nil && !l.Foreign:
		return l, fmt.Errorf("key %q: %w", key.Name, err)
	case hasRefusal || l.record.Meta.Own.Archived > 0 || l.record.Mail.Seen.IDs.Archived > 0:
		l.Archive, err = operator.ReadArchive(op, key)
		slices.Sort(l.Archive.Receipts)
		slices.Sort(l.Archive.Mail)
		return l, err
	}
	return l, nil
}
