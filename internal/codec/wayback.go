package codec

import (
	"fmt"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/shape"
)

// This file stores data at an older schema version, for the release before.

func (c *Codec[T]) writesOlder() bool { return c.WriteVersion < len(c.Steps) }

// downgraded turns data of the newest version back to the given one, and names
// the first part of it that would not come back.
func (c *Codec[T]) downgraded(newest []byte, to int, pause func()) (old []byte, loss *Repair, err error) {
	if to >= len(c.Steps) {
		return newest, nil, nil
	}
	trip, err := c.descend(newest, to, pause)
	if err == nil {
		old, err = formatObject(trip.old, pause)
	}
	if err != nil || c.returns(trip, to, pause) {
		return old, nil, err
	}
	loss, err = c.lossOnLoad(newest, old, to, pause)
	return old, loss, err
}

// trip is parsed data before and after its way down.
type trip struct{ newest, old object }

func (c *Codec[T]) descend(newest []byte, to int, pause func()) (t trip, err error) {
	t.newest, err = parseObject(newest, pause)
	if err != nil {
		return t, err
	}
	t.old, err = reparsedObject(t.newest, pause)
	if err == nil {
		err = c.Steps.down(t.old, to)
	}
	if err == nil {
		t.old, err = reparsedObject(t.old, pause) // Up must get what a load would give it
	}
	return t, err
}

// returns reports whether the way back is exact, as most are. That shows
// without a load. It uses up the trip.
func (c *Codec[T]) returns(t trip, from int, pause func()) bool {
	if c.Steps.up(from, func(step Step) error { return step.Up(t.old) }) != nil {
		return false
	}
	edits, ok := shape.Compare(t.newest, t.old, pause)
	return ok && edits == nil
}

// lossOnLoad compares what two forms of the data load as, so that what the
// template puts back is no loss.
func (c *Codec[T]) lossOnLoad(newest, old []byte, version int, pause func()) (*Repair, error) {
	want, err := c.reloaded(newest, len(c.Steps), pause)
	if err != nil {
		return nil, err
	}
	got, err := c.reloaded(old, version, pause)
	if err != nil {
		return nil, fmt.Errorf("%w: a Down does not undo its Up: what it gives for version %d does not load: %w",
			errs.ErrMigration, version, err)
	}
	edits, err := shape.Between(want, got, pause)
	if edits == nil {
		return nil, err
	}
	return &Repair{
		Path:   shape.FirstEdited(edits),
		Reason: fmt.Sprintf("a Down does not undo its Up here, so this is lost when stored at version %d", version),
	}, nil
}

func (c *Codec[T]) reloaded(plain []byte, version int, pause func()) ([]byte, error) {
	value, err := c.read(plain, version)
	if err != nil {
		return nil, err
	}
	encoded, err := c.encodeNewest(value, pause)
	return encoded.JSON, err
}

// Reversible refuses data that storing it at WriteVersion would damage.
func (c *Codec[T]) Reversible(v Value[T], pause func()) error {
	return c.reversibleTo(c.WriteVersion, v, pause)
}

func (c *Codec[T]) reversibleTo(version int, v Value[T], pause func()) error {
	if version >= len(c.Steps) {
		return nil
	}
	encoded, err := c.encodeNewest(v, pause)
	if err != nil {
		return err
	}
	_, loss, err := c.downgraded(encoded.JSON, version, pause)
	if loss != nil {
		return fmt.Errorf("%w: %w", errs.ErrMigration, loss)
	}
	return err
}

// checkWaysBack takes the template down each step that has a way back, and up again.
func (c *Codec[T]) checkWaysBack() error {
	for n := len(c.Steps); n > 0 && c.Steps[n-1].Down != nil; n-- {
		if err := c.reversibleTo(n-1, Value[T]{Data: c.Template}, nil); err != nil {
			return fmt.Errorf("migration %d: %w", n, err)
		}
	}
	return nil
}

// olderEdits finds edits in the older form without writing that form out, if
// the way back is exact and no value needs a repair. The image keeps its own
// parsed data for the next time.
func (c *Codec[T]) olderEdits(from *Image[T], next Value[T], pause func()) (edits []byte, ok bool) {
	encoded, err := c.encodeNewest(next, pause)
	if err == nil && from.parsed == nil {
		from.parsed, err = parseObject(from.Plain, pause)
	}
	if err != nil || len(encoded.Repairs) > 0 {
		return nil, false
	}
	trip, err := c.descend(encoded.JSON, c.WriteVersion, pause)
	if err != nil {
		return nil, false
	}
	compare := shape.CompareExactly
	if c.DropsNulls {
		compare = shape.Compare
	}
	edits, ok = compare(from.parsed, trip.old, pause)
	return edits, ok && c.returns(trip, c.WriteVersion, pause)
}
