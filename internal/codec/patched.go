package codec

import (
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/jsonpatch"
	"github.com/keepblox-go/keepblox/internal/shape"
)

// Patch applies an operator's patch, which is written against the stored form,
// if its result fits the type and the game's rules, and would be stored as the
// patch has it. It changes the data in place, and only where the patch does.
func (l *Live[T]) Patch(patch []byte, limit int) error {
	l.followMoves()
	c := l.codec
	// The patch may be what repairs the data, so the data is not checked first.
	before, err := c.encodeNewest(l.Value, nil)
	if err != nil {
		return err
	}
	base, err := c.decodeNewest(before.JSON, nil)
	if err != nil {
		return err
	}
	plain, _, err := c.downgraded(before.JSON, c.WriteVersion, nil)
	if err != nil {
		return err
	}
	plain, err = jsonpatch.Apply(plain, patch)
	if err != nil {
		return err
	}
	image, err := c.checkPatched(base, plain, limit)
	if err != nil {
		return err
	}
	mergeChecked := func(target Value[T], unshare bool) error {
		return l.Atomically(func() error {
			l.merge(base, target, unshare)
			merged := l.Value
			merged.Good = image.Good
			encoded, err := c.encodeNewest(merged, nil)
			if err != nil {
				return err
			}
			if err := c.loadsLike(encoded.JSON, image); err != nil {
				return err
			}
			return c.storesAsWritten(merged, encoded.JSON, plain)
		})
	}
	if err := mergeChecked(image.Value, false); !errors.Is(err, errLoadsDifferently) {
		return err
	}
	// The live data may refer to one value from two places, of which the patch changes only one. Writing in
	// place then changed both, so try again and give the patched place memory of its own.
	target, err := c.decode(plain, c.WriteVersion)
	if err != nil {
		return err
	}
	return mergeChecked(valueOf(target), true)
}

func (l *Live[T]) merge(base shape.Decoded[T], target Value[T], unshare bool) {
	l.codec.plan.Merge(l.Data, base.Data, target.Data, unshare)
	l.Unknown = target.Unknown
	l.setSites(nil)
}

// checkPatched checks the stored form that a patch has made of base.
func (c *Codec[T]) checkPatched(base shape.Decoded[T], plain []byte, limit int) (*Image[T], error) {
	target, err := c.decode(plain, c.WriteVersion)
	if err != nil {
		return nil, err
	}
	if target.Strays > base.Strays {
		return nil, fmt.Errorf("%w: the patch adds a field or an enum value that the game's type lacks; "+
			"check its spelling", errs.ErrSchema)
	}
	image, err := c.EncodeChange(Known(valueOf(base)), valueOf(target), limit, nil)
	if err != nil || !c.writesOlder() || c.survivesMigrations(plain) {
		return image, err
	}
	if undone, _ := shape.Between(plain, image.Plain, nil); undone != nil {
		return nil, fmt.Errorf("%w: the migrations undo the patch at %s; "+
			"write it for the stored form, which is at schema version %d",
			errs.ErrSchema, shape.FirstEdited(undone), c.WriteVersion)
	}
	return image, nil
}

// survivesMigrations reports whether data at WriteVersion is unchanged after every later Up and then every Down.
func (c *Codec[T]) survivesMigrations(plain []byte) bool {
	newest, _, err := c.Steps.upgraded(plain, c.WriteVersion)
	if err != nil {
		return false
	}
	back, _, err := c.downgraded(newest, c.WriteVersion, nil)
	if err != nil {
		return false
	}
	edits, err := shape.Between(plain, back, nil)
	return err == nil && edits == nil
}

var errLoadsDifferently = fmt.Errorf("%w: the game's data cannot be changed as the patch says", errs.ErrSchema)

// loadsLike returns nil if data of the newest version would load just as the image would.
func (c *Codec[T]) loadsLike(newest []byte, image *Image[T]) error {
	got, err := c.normalized(newest, len(c.Steps), nil)
	if err != nil {
		return err
	}
	want, err := c.normalized(image.Plain, c.WriteVersion, nil)
	if err != nil {
		return err
	}
	if edits, err := shape.Between(want, got, nil); err != nil || edits != nil {
		return errLoadsDifferently
	}
	return nil
}

// storesAsWritten returns nil if v, which encodes to newest, is stored with the values that a patch has written.
// The operator has seen those in the preview, and would not learn that others were stored.
func (c *Codec[T]) storesAsWritten(v Value[T], newest, written []byte) error {
	stored, _, err := c.downgraded(newest, c.WriteVersion, nil)
	if err != nil || shape.Altered(written, stored, stored) == nil {
		return err
	}
	// The difference may be only a zero in a field that is left out when it is zero.
	draft, err := c.plan.EncodeEveryField(v.Data, v.Unknown)
	if err != nil {
		return err
	}
	encoded, err := draft.Fill(newest, nil)
	if err != nil {
		return err
	}
	whole, _, err := c.downgraded(encoded.JSON, c.WriteVersion, nil)
	if err != nil {
		return err
	}
	if err := shape.Altered(written, stored, whole); err != nil {
		return fmt.Errorf("%w: %w; write the value that is to be stored", errs.ErrSchema, err)
	}
	return nil
}
