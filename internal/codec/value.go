package codec

import (
	"fmt"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/shape"
)

// Value is typed data together with all else that decides how it is stored. Assigning a Value shares its Data;
// use Codec.Copy for one that can change separately. What Unknown and Good refer to never changes, so copies
// share it.
type Value[T any] struct {
	Data    *T
	Unknown shape.UnknownFields // the stored fields that T lacks
	Good    *LastGood[T]        // supplies what is stored in place of a bad value; may be nil

	// Some values can be copied only by their own marshalers, and Data lacks those whose marshalers failed.
	// source is then the encoding of the original, and is stored in place of Data's encoding. Otherwise it is
	// nil.
	source *encoding
	graph  bool // parts of Data refer to one another, so its memory cannot be reused
}

// encoding is the result of encoding a value.
type encoding struct {
	draft shape.Draft
	err   error
}

// Copy returns a deep copy of v. It reuses the memory of spare, which may be
// zero and must otherwise be an earlier copy that nobody needs any more.
//
// Some values can be copied only by their own marshalers. If those fail, the
// copy holds the last good value there.
func (c *Codec[T]) Copy(v, spare Value[T]) Value[T] {
	own := Value[T]{Data: spare.Data, Unknown: v.Unknown, Good: v.Good, source: v.source}
	if own.Data == nil || spare.graph {
		own.Data = new(T)
	}
	copied := c.plan.Copy(own.Data, v.Data)
	own.graph = copied.Graph
	if copied.Partial {
		draft, err := c.draft(v, nil)
		own.source = &encoding{draft, err}
		_ = c.complete(own) // source is what gets stored, so a gap that stays loses nothing
	}
	return own
}

// Clone returns a deep copy of v's data, for the game.
func (c *Codec[T]) Clone(v Value[T]) *T { return c.Copy(v, Value[T]{}).Data }

// complete fills the gaps in a partial copy. It decodes the copy's source, decodes the copy as it is, and merges
// the difference between the two into the copy.
func (c *Codec[T]) complete(partial Value[T]) error {
	stored, err := c.encodeNewest(partial, nil)
	if err != nil {
		return err
	}
	target, err := c.decodeNewest(stored.JSON, nil)
	if err != nil {
		return err
	}
	present, err := c.encodeNewest(Value[T]{Data: partial.Data, Unknown: partial.Unknown}, nil)
	if err != nil {
		return err
	}
	base, err := c.decodeNewest(present.JSON, nil)
	if err == nil {
		c.plan.Merge(partial.Data, base.Data, target.Data, false)
	}
	return err
}

// draft encodes v with a placeholder for each bad value. encodeNewest fills those in.
func (c *Codec[T]) draft(v Value[T], pause func()) (shape.Draft, error) {
	if v.source != nil {
		return v.source.draft, v.source.err
	}
	draft, err := c.plan.Encode(v.Data, v.Unknown, pause)
	if err != nil {
		return draft, fmt.Errorf("%w: %w", errs.ErrSchema, err)
	}
	return draft, nil
}

// encodeNewest returns v as it is stored at the newest schema version.
func (c *Codec[T]) encodeNewest(v Value[T], pause func()) (shape.Encoded, error) {
	draft, err := c.draft(v, pause)
	if err != nil {
		return shape.Encoded{}, err
	}
	var lastGood []byte
	if draft.Lossy() {
		lastGood, err = c.textOf(v.Good, pause)
	}
	if err != nil {
		return shape.Encoded{}, fmt.Errorf("looking for the last good value of %s: %w", draft.Repairs[0].Path, err)
	}
	return draft.Fill(lastGood, pause)
}

// RefuseNewLoss refuses a change that has brought in a value that cannot be
// stored. It encodes both values, so call it only if after is known to be lossy.
func (c *Codec[T]) RefuseNewLoss(before, after Value[T]) error {
	is, err := c.draft(after, nil)
	if err != nil {
		return err
	}
	was, _ := c.draft(before, nil) // if that cannot be stored at all, every loss is new
	if err := is.NewLoss(was); err != nil {
		return fmt.Errorf("%w: the change brings in a bad value: %w", errs.ErrSchema, err)
	}
	return nil
}

// Same reports whether two values are certain to be stored alike.
func (c *Codec[T]) Same(a, b Value[T]) bool {
	edits, ok := c.plan.Diff(a.Data, b.Data, b.Unknown, nil)
	return ok && edits == nil && a.source == nil && b.source == nil
}
