package actors

import (
	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/transact"
)

// Unless it stores a journal, each side of a trade begins a write and leaves it to the trade's task,
// which commits them all together.

// beginTradeWrite completes a write that stores a trade's result for good, and hands it over.
func (p *profile[T]) beginTradeWrite(w *write[T]) {
	s := p.trade
	w.image, w.data, w.state, w.needed = s.image, s.data, s.effects.AddTo(w.state), true
	p.writer.noteEncoded()
	s.write = w
	s.written.Resolve(nil)
}

// endTradeWrite takes in the trade's outcome. The live data and its state already show it.
func (p *profile[T]) endTradeWrite(s *side[T], changesBefore uint64) {
	w := s.write
	switch {
	case !s.committed:
		// The commit may have read the key or fenced it, so the session reads it again.
		w.image, w.needed, w.alsoRereads = nil, false, true
	case w.changes == changesBefore:
		w.changes++ // tradeDecided has counted the trade as one change, which the write holds
		fallthrough
	default:
		w.value = w.image.Value
		if p.scores != nil {
			p.writer.wantSave() // it has nothing to store, but scores the data
		}
	}
	p.writeDone(w)
}

// tradeWrite is a side's [transact.Write].
type tradeWrite[T any] struct {
	p *profile[T]
	w *write[T]
}

func (s *side[T]) Begun() transact.Write { return tradeWrite[T]{s.p, s.write} }

func (t tradeWrite[T]) Base() commit.Stored { return t.w.record }

func (t tradeWrite[T]) Decide(found commit.Found) commit.Write { return t.p.decide(t.w, found, true) }

func (t tradeWrite[T]) Finish(found commit.Found) {
	if found.HeldBy(t.p.self) {
		t.w.record = found.Stored
	} else {
		t.w.err = errs.ErrLost
	}
}
