package codec

import (
	"fmt"

	"github.com/keepblox-go/keepblox/wire"
	"github.com/keepblox-go/keepblox/wire/shape"
)

// Patched applies an operator's patch, which is written against the stored
// form, and checks the result against the type and the game's rules.
func (c *Codec[T]) Patched(v Value[T], patch []byte, limit int) (Value[T], error) {
	// The patch may be what repairs the data, so the data is not checked first.
	before, err := c.encode(v, nil)
	if err != nil {
		return v, err
	}
	plain, _, err := c.downgraded(before.JSON, c.WriteVersion, nil)
	if err == nil {
		plain, err = wire.ApplyPatch(plain, patch)
	}
	if err != nil {
		return v, err
	}
	next, err := c.read(plain, c.WriteVersion)
	if err != nil {
		return v, err
	}
	if c.keptBytes(next) > c.keptBytes(v) {
		return v, fmt.Errorf("%w: the patch adds a field that the game's type lacks; check its spelling", wire.ErrSchema)
	}
	sealed, err := c.Seal(next, limit, nil)
	if err != nil {
		return v, err
	}
	if undone, _ := shape.Between(plain, sealed.Plain, nil); undone != nil && c.writesOlder() {
		return v, fmt.Errorf("%w: the migrations undo the patch at %s; write it for the stored form, which is at schema version %d",
			wire.ErrSchema, shape.FirstEdited(undone), c.WriteVersion)
	}
	return next, nil
}

// keptBytes is the size of the fields that the type lacks, in data that encodes.
func (c *Codec[T]) keptBytes(v Value[T]) int {
	all, _ := c.plan.Encode(v.Data, *v.Kept, nil)
	typed, _ := c.plan.Encode(v.Data, shape.Kept{}, nil)
	return len(all.JSON) - len(typed.JSON)
}
