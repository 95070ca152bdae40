package codec

import (
	"slices"
	"sync"

	"github.com/keepblox-go/keepblox/internal/shape"
)

// LastGood is the latest state of a profile that passed the checks. When a value
// turns bad, what it was in this state is stored instead. That is rare, so the
// state is held in whatever form the checks left it, and put together only when
// it is needed. A LastGood never changes.
type LastGood[T any] struct {
	// The state is text with the edits made, at this schema version.
	text    *Text
	edits   []byte
	version int
	// encoded is the same state as the type encodes it, or nil if no check has produced that.
	encoded []byte
	// admitted are later states, oldest first. Each is the result of a durable
	// call that no write or snapshot has taken in yet.
	admitted []admitted[T]
}

// admitted is a copy of the data after a durable call, and the number of changes that the session had made by
// then.
type admitted[T any] struct {
	value   Value[T]
	changes uint64
	// inUse is held while value is read. The actor and its tasks share the value,
	// and its marshalers need not be safe for concurrent use.
	inUse *sync.Mutex
}

// read calls use with the value, under its lock. The actor may be waiting for that lock, so use must not pause.
func (a admitted[T]) read(use func(Value[T])) {
	a.inUse.Lock()
	defer a.inUse.Unlock()
	use(a.value)
}

// Checked returns the last good state after a write or a snapshot has passed its checks. checked is the state
// that passed, and changes counts the changes that it held. The checks run while play goes on, so g may have
// admitted later states meanwhile. Those are kept.
func (g *LastGood[T]) Checked(checked *LastGood[T], changes uint64) *LastGood[T] {
	first := slices.IndexFunc(g.admitted, func(a admitted[T]) bool { return a.changes > changes })
	if first < 0 {
		return checked
	}
	next := *checked
	next.admitted = g.admitted[first:]
	return &next
}

// Admitted returns v.Good with v added as its latest state, after a durable call has led to v. v must be a copy
// that nothing else uses, and changes counts the changes that it holds.
func (c *Codec[T]) Admitted(v Value[T], changes uint64) *LastGood[T] {
	const maxAdmitted = 8
	next := *v.Good
	v.Good = nil
	// An earlier state serves only to supply values that are bad in a later one. So v replaces the state before
	// it, unless one of that state's values has turned bad since.
	if last := len(next.admitted) - 1; last >= 0 {
		var nothingTurnedBad bool
		next.admitted[last].read(func(before Value[T]) {
			_, nothingTurnedBad = c.plan.Diff(before.Data, v.Data, v.Unknown, nil)
		})
		if nothingTurnedBad && v.source == nil {
			next.admitted = next.admitted[:last]
		} else if len(next.admitted) == maxAdmitted {
			next.admitted = next.admitted[1:]
		}
	}
	next.admitted = append(slices.Clip(next.admitted), admitted[T]{v, changes, new(sync.Mutex)})
	return &next
}

// textOf returns the state as the type encodes it, or nil if g is nil.
func (c *Codec[T]) textOf(g *LastGood[T], pause func()) (text []byte, err error) {
	if g == nil {
		return nil, nil
	}
	text = g.encoded
	if text == nil {
		text, err = g.text.with(g.edits).Plain()
		if err != nil {
			return nil, err
		}
		text, err = c.normalized(text, g.version, pause)
		if err != nil {
			return nil, err
		}
	}
	for _, later := range g.admitted {
		var draft shape.Draft
		later.read(func(v Value[T]) { draft, err = c.draft(v, nil) })
		if err != nil {
			return nil, err
		}
		filled, err := draft.Fill(text, pause)
		if err != nil {
			return nil, err
		}
		text = filled.JSON
	}
	return text, nil
}

// normalized returns stored data as the type would encode it after a load: migrated, filled from the template,
// and in the encoder's own spelling.
func (c *Codec[T]) normalized(plain []byte, version int, pause func()) ([]byte, error) {
	newest, mustFit, err := c.Steps.upgraded(plain, version)
	if err != nil {
		return nil, err
	}
	loaded, err := c.decodeNewest(newest, mustFit)
	if err != nil {
		return nil, err
	}
	draft, err := c.plan.EncodeLoaded(loaded.Data, loaded.Unknown, pause)
	if err != nil {
		return nil, err
	}
	// A value that loads and yet cannot be encoded, such as Roblox's NaN, stays as it was stored.
	filled, err := draft.Fill(newest, pause)
	return filled.JSON, err
}
