package actors

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

var errExited = errors.New("a callback ended its goroutine")

// runWrite is the write's operation.
func (p *Profile[T]) runWrite(w *write[T], image *codec.Image[T]) {
	encoded := false
	defer func() {
		if !encoded {
			w.value.Data, w.image, w.refusal = nil, nil, errExited
			p.store.Go(func() { p.runWrite(w, image) })
		}
	}()
	needed := p.encode(w, w.stored, image)
	encoded = true
	p.mailbox.Deliver(progress(func() {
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

// encode checks and encodes away from the actor, and reports whether there is anything to write.
func (p *Profile[T]) encode(w *write[T], stored ops.Stored, image *codec.Image[T]) bool {
	s := p.store
	if w.value.Data != nil {
		w.image, w.refusal = s.Codec.EncodeLossy(w.value, s.DataLimit(stored.Record, w.state), s.Runtime.Yield)
	}
	if w.image != nil {
		if w.participant == nil {
			p.scores.offer(w.image.Data, w.final || w.waiters != nil && s.Backend.Budget == nil)
		}
		same := w.same && bytes.Equal(w.image.Plain, image.Plain) && stored.Meta.Own.Version == int64(s.Codec.WriteVersion)
		return w.required || !same
	}
	if w.refusal != nil && w.good != nil {
		// The last state that passed the checks is stored instead.
		if good, err := stored.Recovered(*w.good, s.OfflineDataLimit(stored.Record), s.Runtime.Yield); err == nil {
			if over, err := image.Over(good.Data); err == nil {
				w.image, w.state, w.snap, w.fellBack = over, good.SessionState(), w.good.Number, true
				w.state.Handled = w.good.Handled
			}
		}
	}
	return w.required || w.image != nil
}

// build makes the record that a write stores, from the latest one known.
func (p *Profile[T]) build(w *write[T], r wire.Record, bare bool) wire.Record {
	stamp := w.stamp + 1
	if !bare {
		r, stamp = r.WithData(w.image.Stored, p.store.Codec.WriteVersion, w.state), w.stamp
		r.Meta.Own.Snap = w.snap
		if w.participant != nil {
			r.Meta.Own.Journal = &w.participant.journal
		}
	}
	r = r.Stamped(stamp, p.store.Supervisor.BeatsReliable(), p.store.Unix())
	if w.final {
		return r.Freed()
	}
	return r
}

// commit repeats a write until it is known to have landed, or can never land.
// It returns the record as it then stands.
func (p *Profile[T]) commit(w *write[T], known ops.Stored) (ops.Stored, error) {
	op := p.newOp()
	defer p.writes.lastError.Store(nil)
	var refused error
	for doubt := false; ; {
		next := p.build(w, known.Record, w.image == nil || refused != nil)
		version, err := op.TryPut(p.key, ops.Stored{Record: next, Version: known.Version}, w.cause, w.keep)
		switch {
		case err == nil:
			return ops.Stored{Record: next, Version: version}, refused
		case errors.Is(err, services.ErrRefused) && w.image != nil && refused == nil:
			refused = err
			continue
		case !errors.Is(err, services.ErrConflict):
			doubt = doubt || ops.MayLand(err)
			p.writes.lastError.Store(&err)
			if err := op.Backoff(err); err != nil {
				return known, fmt.Errorf("%w: %w", errInterrupted, err)
			}
			continue
		}
		found, err := op.Read(p.key)
		ends := !found.HeldBy(p.self) || found.Stamp(p.self) >= w.stamp
		if ends && p.store.Backend.Traits.EarlyReads {
			// No write on this version will follow to prove it durable.
			found, err = op.ReadDurable(p.key)
		}
		held := found.HeldBy(p.self)
		switch stamp := found.Stamp(p.self); {
		case err != nil && !errors.Is(err, errs.ErrForeign):
			return known, fmt.Errorf("%w: %w", errInterrupted, err)
		case stamp >= w.stamp && (held || w.final):
			if stamp == w.stamp {
				refused = nil
			}
			return found.Stored, refused
		case doubt && w.final && found.LetGo(p.self):
			return ops.Stored{Record: next}, refused
		case !held:
			return known, errs.ErrLost
		}
		if found.Stamp(p.self) < known.Stamp(p.self) {
			p.store.Report("save", p.key, errors.New("the back end has lost a write that it acknowledged; storing the profile again"))
			found.Record = known.Replayed(found.Record)
		}
		known, doubt = found.Stored, false
	}
}

// newOp starts calls that the session cannot go on without, so only a stopped server ends them.
func (p *Profile[T]) newOp() *ops.Op {
	return p.store.NewOp(p.store.Life, ops.PrioritySave).Reporting("save", p.key).RetryingRefusals()
}

// errInterrupted ends an operation of a server that has stopped.
var errInterrupted = errors.New("the server stopped")
