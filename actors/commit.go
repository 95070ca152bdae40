package actors

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
	"github.com/keepblox-go/keepblox/wire/codec"
)

var errExited = errors.New("a callback ended its goroutine")

// runWrite is the write's errand.
func (p *Profile[T]) runWrite(w *write[T], image *codec.Image[T]) {
	sealed := false
	defer func() {
		if !sealed {
			w.value.Data, w.image, w.refusal = nil, nil, errExited
			p.store.Go(func() { p.runWrite(w, image) })
		}
	}()
	needed := p.seal(w, w.stored, image)
	sealed = true
	p.mailbox.Deliver(aside(func() {
		w.pending = needed
		if w.value.Data != nil && w.image != nil && !w.fellBack {
			p.live.Good = p.live.Good.Checked(w.image.Good, w.changes)
		}
		p.snapshots.endCheck()
		if p.snapshots.wanted != nil {
			p.mailbox.Post(result(func() {}))
		}
	}))
	var err error
	if needed {
		w.stored, err = p.commit(w, w.stored)
	}
	p.mailbox.Deliver(result(func() { p.written(w, w.stored, needed, err) }))
}

// seal checks and encodes away from the actor, and reports whether there is anything to write.
func (p *Profile[T]) seal(w *write[T], stored errand.Stored, image *codec.Image[T]) bool {
	s := p.store
	if w.value.Data != nil {
		w.image, w.refusal = s.Codec.Salvage(w.value, s.DataLimit(stored.Record, w.books), s.Runtime.Yield)
	}
	if w.image != nil {
		if w.side == nil {
			p.scores.offer(w.image.Data, w.final || w.waiters != nil && s.Backend.Budget == nil)
		}
		same := w.same && bytes.Equal(w.image.Plain, image.Plain) && stored.Meta.Own.Version == int64(s.Codec.WriteVersion)
		return w.required || !same
	}
	if w.refusal != nil && w.good != nil {
		// The last state that passed the checks is stored instead.
		if good, err := stored.Recovered(*w.good, s.Room(stored.Record), s.Runtime.Yield); err == nil {
			if over, err := image.Over(good.Data); err == nil {
				w.image, w.books, w.snap, w.fellBack = over, good.Books(), w.good.Number, true
				w.books.Handled = w.good.Handled
			}
		}
	}
	return w.required || w.image != nil
}

// build makes the record that a write stores, from the latest one known.
func (p *Profile[T]) build(w *write[T], r wire.Record, bare bool) wire.Record {
	stamp := w.stamp + 1
	if !bare {
		r, stamp = r.Holding(w.image.Stored, p.store.Codec.WriteVersion, w.books), w.stamp
		r.Meta.Own.Snap = w.snap
		if w.side != nil {
			r.Meta.Own.Journal = &w.side.journal
		}
	}
	r = r.Stamped(stamp, p.store.Supervisor.Vouches(), p.store.Unix())
	if w.final {
		return r.Freed()
	}
	return r
}

// commit repeats a write until it is known to have landed, or can never land.
// It returns the record as it then stands.
func (p *Profile[T]) commit(w *write[T], known errand.Stored) (errand.Stored, error) {
	e := p.errand()
	defer p.writes.trouble.Store(nil)
	var refused error
	for doubt := false; ; {
		next := p.build(w, known.Record, w.image == nil || refused != nil)
		version, err := e.TryPut(p.key, errand.Stored{Record: next, Version: known.Version}, w.cause, w.keep)
		switch {
		case err == nil:
			return errand.Stored{Record: next, Version: version}, refused
		case errors.Is(err, services.ErrRefused) && w.image != nil && refused == nil:
			refused = err
			continue
		case !errors.Is(err, services.ErrConflict):
			doubt = doubt || errand.MayLand(err)
			p.writes.trouble.Store(&err)
			if err := e.Rest(err); err != nil {
				return known, fmt.Errorf("%w: %w", errInterrupted, err)
			}
			continue
		}
		found, err := e.Read(p.key)
		ends := !found.HeldBy(p.self) || found.Stamp(p.self) >= w.stamp
		if ends && p.store.Backend.Traits.EarlyReads {
			// No write on this version will follow to prove it durable.
			found, err = e.ReadDurable(p.key)
		}
		held := found.HeldBy(p.self)
		switch stamp := found.Stamp(p.self); {
		case err != nil && !errors.Is(err, wire.ErrForeign):
			return known, fmt.Errorf("%w: %w", errInterrupted, err)
		case stamp >= w.stamp && (held || w.final):
			if stamp == w.stamp {
				refused = nil
			}
			return found.Stored, refused
		case doubt && w.final && found.LetGo(p.self):
			return errand.Stored{Record: next}, refused
		case !held:
			return known, wire.ErrLost
		}
		if found.Stamp(p.self) < known.Stamp(p.self) {
			p.store.Report("save", p.key, errors.New("the back end has lost a write that it acknowledged; storing the profile again"))
			found.Record = known.Replayed(found.Record)
		}
		known, doubt = found.Stored, false
	}
}

// errand starts calls that the session cannot go on without, so only a stopped server ends them.
func (p *Profile[T]) errand() *errand.Errand {
	return p.store.Errand(p.store.Life, errand.Saving).Reporting("save", p.key).Stubborn()
}

// errInterrupted ends an errand of a server that has stopped.
var errInterrupted = errors.New("the server stopped")
