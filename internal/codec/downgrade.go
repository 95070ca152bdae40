package codec

import (
	"fmt"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/shape"
)

// While a release is rolled out, servers of the release before must still be able to load what it stores. A
// store with a WriteVersion below its newest schema version therefore runs its Down steps before each write.
// This file does that, and checks that the Up steps would bring the same data back.

func (c *Codec[T]) writesOlder() bool { return c.WriteVersion < len(c.Steps) }

// downgraded turns data of the newest version into data of version to. loss, if not nil, names the first part
// that would differ after the result was migrated up again.
func (c *Codec[T]) downgraded(newest []byte, to int, pause func()) (old []byte, loss *Repair, err error) {
	if to >= len(c.Steps) {
		return newest, nil, nil
	}
	forms, err := c.migrateDown(newest, to, pause)
	if err == nil {
		old, err = formatObject(forms.old, pause)
	}
	if err != nil || c.upRestores(forms, to, pause) {
		return old, nil, err
	}
	loss, err = c.lossOnLoad(newest, old, to, pause)
	return old, loss, err
}

// bothForms is the same parsed data before and after the Down steps.
type bothForms struct{ newest, old object }

// migrateDown parses data of the newest version, and runs the Down steps on a copy of it.
func (c *Codec[T]) migrateDown(newest []byte, to int, pause func()) (forms bothForms, err error) {
	forms.newest, err = parseObject(newest, pause)
	if err != nil {
		return forms, err
	}
	forms.old, err = reparsedObject(forms.newest, pause)
	if err == nil {
		err = c.Steps.down(forms.old, to)
	}
	if err == nil {
		forms.old, err = reparsedObject(forms.old, pause) // Up must get what a load would give it
	}
	return forms, err
}

// upRestores reports whether the Up steps turn the old form into exactly the newest. They usually do, and then
// the caller can skip the dearer lossOnLoad. The steps work in place, so forms.old is useless afterwards.
func (c *Codec[T]) upRestores(forms bothForms, from int, pause func()) bool {
	if c.Steps.up(from, func(step Step) error { return step.Up(forms.old) }) != nil {
		return false
	}
	edits, ok := shape.Compare(forms.newest, forms.old, pause)
	return ok && edits == nil
}

// lossOnLoad loads both forms of the data, and returns the first difference, or nil. A Down may drop a field
// that the template then fills with the same value. That is no loss, and only a full load shows it.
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

// checkDownSteps checks that the template survives a round trip to each older version that the Down steps reach.
func (c *Codec[T]) checkDownSteps() error {
	for n := len(c.Steps); n > 0 && c.Steps[n-1].Down != nil; n-- {
		if err := c.reversibleTo(n-1, Value[T]{Data: c.Template}, nil); err != nil {
			return fmt.Errorf("migration %d: %w", n, err)
		}
	}
	return nil
}
