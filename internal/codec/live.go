package codec

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/shape"
	"github.com/keepblox-go/keepblox/wire"
)

// Live is the data of an open profile, which the game changes. The game may hold pointers into it, so the
// library changes it only in place: to undo a callback, to commit a trade, and to apply a patch.
//
// Stored fields that T lacks are kept outside the data, by the path of their struct. When the game moves such a
// struct, Live moves those fields with it, and refuses or reports a move that it cannot follow. It has no lock,
// and relies on its owner to let only one task at a time use it.
type Live[T any] struct {
	Value[T]
	codec  *Codec[T]
	sites  *shape.Sites // nil unless a struct that can move has unknown fields
	doubts []Repair     // moves that may have left unknown fields behind, until Capture reports them
}

// Live wraps v as the data that the game will change. It does not copy v.
func (c *Codec[T]) Live(v Value[T]) Live[T] {
	l := Live[T]{Value: v, codec: c}
	l.setSites(nil)
	return l
}

// setSites notes where the structs with unknown fields are. sites may be nil.
func (l *Live[T]) setSites(sites *shape.Sites) {
	if sites != nil {
		l.Unknown = sites.Unknown
	}
	switch {
	case sites != nil && !sites.Idle():
		l.sites = sites
	case l.Unknown.CanMove():
		l.sites = l.codec.plan.Sites(l.Data, l.Unknown)
	default:
		l.sites = nil
	}
}

// followMoves finds the structs that the game has moved since their sites were noted, and moves their unknown
// fields with them. Those moves have already happened and cannot be refused, so a doubtful one is kept for
// Capture to report.
func (l *Live[T]) followMoves() {
	if l.sites == nil {
		return
	}
	after, doubts := shape.Follow([]*shape.Sites{l.sites}, nil)
	l.setSites(after[0])
	if l.doubts == nil {
		l.doubts = doubts
	}
}

// Capture returns a copy of the data, as Codec.Copy does. It also returns the moves since the last Capture that
// may have left unknown fields behind.
func (l *Live[T]) Capture(spare Value[T]) (Value[T], []Repair) {
	l.followMoves()
	return l.codec.Copy(l.Value, spare), l.TakeDoubts()
}

// TakeDoubts returns the moves that Capture would report, for a caller that has used Track instead.
func (l *Live[T]) TakeDoubts() []Repair {
	doubts := l.doubts
	l.doubts = nil
	return doubts
}

// Party is a *Live of any type, so that one callback can change profiles of different stores.
type Party interface {
	followMoves()
	hasMovableFields() bool
	findSites() *shape.Sites
	setSites(*shape.Sites)
}

func (l *Live[T]) hasMovableFields() bool { return l.sites != nil }

func (l *Live[T]) findSites() *shape.Sites {
	if l.sites != nil {
		return l.sites
	}
	return l.codec.plan.Sites(l.Data, l.Unknown)
}

// Run calls change, which may move structs within the parties' data or between them, and then moves each
// struct's unknown fields with it. It returns an error if it cannot tell where such fields belong. sent, which
// may be nil, returns the mail that change sent, since a struct may have left that way.
//
// Run undoes nothing. After an error the data may be partly changed, and the caller must restore or discard it.
func Run(change func() error, sent func() []wire.Parcel, parties ...Party) error {
	movable := false
	for _, party := range parties {
		party.followMoves()
		movable = movable || party.hasMovableFields()
	}
	if !movable {
		return change()
	}
	before := make([]*shape.Sites, len(parties))
	for i, party := range parties {
		before[i] = party.findSites()
	}
	if err := change(); err != nil {
		return err
	}
	var bodies [][]byte
	if sent != nil {
		for _, parcel := range sent() {
			bodies = append(bodies, parcel.Body)
		}
	}
	after, doubts := shape.Follow(before, bodies)
	if len(doubts) > 0 {
		return fmt.Errorf("%w: %w", errs.ErrSchema, &doubts[0])
	}
	for i, party := range parties {
		party.setSites(after[i])
	}
	return nil
}

// Atomically runs change, and puts the data back as it was unless that returns
// nil. It does so too if change panics or ends its goroutine.
func (l *Live[T]) Atomically(change func() error) error {
	return l.AtomicallyFrom(new(Rollback[T]), change)
}

// Rollback is the state to which a failed change puts the data back.
type Rollback[T any] struct {
	live  Live[T]
	saved *shape.Checkpoint
}

// Before copies that state. The copy is made in the live data's own memory, so the game must not be running.
func (r *Rollback[T]) Before() (Value[T], error) {
	plan, data := r.live.codec.plan, r.live.Data
	now := plan.Checkpoint(data)
	defer now.Release()
	defer now.Restore()
	// A checkpoint can be restored only once, so a new one takes its place.
	r.saved.Restore()
	r.saved.Release()
	r.saved = plan.Checkpoint(data)
	return r.live.codec.Copy(r.live.Value, Value[T]{}), nil
}

// AtomicallyFrom is Atomically for a change that may need to see the state before it. It fills in r first.
func (l *Live[T]) AtomicallyFrom(r *Rollback[T], change func() error) error {
	l.followMoves()
	*r = Rollback[T]{*l, l.codec.plan.Checkpoint(l.Data)}
	err := errs.ErrPanicked // unless change returns
	defer func() {
		switch {
		case errors.Is(err, errs.ErrPanicked):
			r.saved.RestoreAfterPanic()
		case err != nil:
			r.saved.Restore()
		}
		if err != nil {
			*l = r.live
		}
		r.saved.Release()
	}()
	err = change()
	return err
}

// Staged is a copy of live data for a trade's callback. The live data must not
// change until the trade is committed or dropped.
type Staged[T any] struct {
	Live[T]
	fork *shape.Fork[T]
}

// Stage copies the data for a trade's callback. The caller must call Release on the result.
func (l *Live[T]) Stage() (*Staged[T], error) {
	l.followMoves()
	c, fork := l.codec, l.codec.plan.Fork(l.Data)
	own := Value[T]{Data: fork.Data, Unknown: l.Unknown, Good: l.Good}
	if fork.Partial {
		partial := own
		draft, err := c.draft(l.Value, nil)
		partial.source = &encoding{draft, err}
		if err := c.complete(partial); err != nil {
			fork.Release()
			return nil, err
		}
	}
	return &Staged[T]{c.Live(own), fork}, nil
}

// Change runs change on the staged data, in place of a trade. The caller must call apply before anything else changes
// the live data. That makes the same changes in it, and releases the staged data. It neither shares nor reads the
// memory that change has put there, so another goroutine may call it.
func (s *Staged[T]) Change(change func(*T)) (apply func()) {
	change(s.Data)
	s.Freeze()
	return func() {
		defer s.Release()
		s.fork.Commit()
	}
}

// EditsSince returns the edits from a copy of the data to its present state. It returns nil if there are none, or
// if they cannot be found without a repair.
func (l *Live[T]) EditsSince(before Value[T]) []byte {
	edits, _ := l.codec.plan.Diff(before.Data, l.Data, l.Unknown, nil)
	return edits
}

// Release frees the memory that Stage took. The staged data must not be used again.
func (s *Staged[T]) Release() { s.fork.Release() }

// MayReachLive reports whether the callback could reach the live data from the staged.
func (s *Staged[T]) MayReachLive() bool { return s.fork.MayReachOriginal() }

// CheckUntouched is called after a trade's callback. A trade stores only the staged copy, so a change that the
// callback made to the live data would not be stored with it. CheckUntouched undoes such a change and returns an
// error. before is a copy of the live data from before the callback.
func (l *Live[T]) CheckUntouched(s *Staged[T], before Value[T]) error {
	c := l.codec
	if edits, ok := c.plan.Diff(before.Data, l.Data, l.Unknown, nil); ok && edits == nil {
		return nil
	}
	before.Good = l.Good
	was, wasErr := c.encodeNewest(before, nil)
	is, isErr := c.encodeNewest(l.Value, nil)
	if wasErr != nil && isErr != nil || bytes.Equal(was.JSON, is.JSON) {
		return nil
	}
	s.fork.RestoreOriginal()
	edits, _ := shape.Between(was.JSON, is.JSON, nil) // without them, the path is the root
	return fmt.Errorf("%w: the callback changed %s of the live data, and not of its copy; it got there through "+
		"a pointer that it kept, or one behind an interface or a private field",
		errs.ErrInvalid, shape.FirstEdited(edits))
}

// Freeze is called after a trade's callback. It fixes the state that AdoptStaged will apply.
func (s *Staged[T]) Freeze() { s.fork.Freeze() }

// AdoptStaged makes in the live data the changes that were staged. image is their stored form.
func (l *Live[T]) AdoptStaged(s *Staged[T], image *Image[T]) {
	s.fork.Commit()
	l.Unknown, l.Good = s.Unknown, image.Good
	l.setSites(nil)
}
