package codec

import (
	"bytes"
	"fmt"

	"github.com/keepblox-go/keepblox/wire"
	"github.com/keepblox-go/keepblox/wire/delta"
	"github.com/keepblox-go/keepblox/wire/pack"
	"github.com/keepblox-go/keepblox/wire/shape"
)

// Image is data as stored, beside a typed value that is near it. Edits are
// found by comparing typed values, which is far cheaper than encoding them.
// Only one task at a time may make edits against an image.
type Image[T any] struct {
	Value[T]
	Plain   []byte
	Stored  []byte // Plain, or its compressed form
	Repairs []Repair
	loss    *Repair // the one among them that a Down caused

	// A load migrates, fills and respells, so the typed value may not encode to
	// Plain. The bridge holds the edits between the two.
	bridge      []byte
	bridged     bool
	fingerprint string
	parsed      object // Plain, while that is of an older version than the type
}

// Over returns an image of other stored data that uses the same typed value.
func (i *Image[T]) Over(stored []byte) (*Image[T], error) {
	plain, err := pack.Expand(stored)
	return &Image[T]{Value: i.Value, Plain: plain, Stored: stored}, err
}

// Patch returns the edits that turn the image's stored data into next. It makes
// every check that Salvage makes, so what a patch gives can be stored and loaded.
func (c *Codec[T]) Patch(from *Image[T], next Value[T], limit int, pause func()) (wire.Patch, []shape.Problem, error) {
	edits, err := c.Edits(from, next, limit, pause)
	if err == nil && from.fingerprint == "" {
		from.fingerprint, err = delta.Fingerprint(from.Plain, pause)
	}
	return wire.Patch{Base: from.fingerprint, Edits: edits.JSON}, edits.Repairs, err
}

// Edits is Patch without the fingerprint.
func (c *Codec[T]) Edits(from *Image[T], next Value[T], limit int, pause func()) (shape.Encoded, error) {
	if c.writesOlder() {
		if edits, ok := c.olderEdits(from, next, pause); ok && c.surelyFits(from, edits, limit) {
			return edits, nil
		}
	} else if from.Kept == next.Kept {
		if err := c.buildBridge(from, pause); err != nil {
			return shape.Encoded{}, err
		}
		edits, err := c.diff(from.Data, next, pause)
		if edits.JSON = delta.Join(from.bridge, edits.JSON); err != nil || c.surelyFits(from, edits, limit) {
			return edits, err
		}
	}
	sealed, err := c.Salvage(next, limit, pause)
	if err != nil {
		return shape.Encoded{}, err
	}
	edits, err := shape.Between(from.Plain, sealed.Plain, pause)
	return shape.Encoded{JSON: edits, Repairs: sealed.Repairs}, err
}

// Admit checks a change from before to after as Seal would, at about the cost
// of a copy. It trusts that before is no larger than last.
func (c *Codec[T]) Admit(last *Image[T], before *T, after Value[T], limit int) error {
	edits, err := c.diff(before, after, nil)
	if err == nil && !c.surelyFits(last, edits, limit) {
		_, err = c.Seal(after, limit, nil)
	} else if err == nil {
		err = c.Reversible(after, nil)
	}
	return err
}

func (c *Codec[T]) diff(before *T, after Value[T], pause func()) (shape.Encoded, error) {
	if err := c.Valid(after.Data); err != nil {
		return shape.Encoded{}, err
	}
	edits, err := c.plan.Diff(before, after.Data, *after.Kept, pause)
	if err != nil {
		return edits, fmt.Errorf("%w: %w", wire.ErrSchema, err)
	}
	return edits, nil
}

// surelyFits rests on edits adding no more than their own length.
func (c *Codec[T]) surelyFits(from *Image[T], edits shape.Encoded, limit int) bool {
	if len(edits.Repairs) > 0 && c.Validate != nil {
		return false
	}
	grown := len(from.Plain) + len(edits.JSON)
	if len(from.Stored) == len(from.Plain) || c.CompressAbove == 0 {
		return grown <= limit
	}
	// Base64 adds a third, and the compressor may do a little worse.
	return grown <= pack.MaxExpanded && len(from.Stored)+2*len(edits.JSON) <= limit*9/10
}

func (c *Codec[T]) buildBridge(i *Image[T], pause func()) error {
	if i.bridged {
		return nil
	}
	encoded, err := c.encode(i.Value, pause)
	if err == nil && !bytes.Equal(encoded.JSON, i.Plain) {
		i.bridge, err = shape.Between(i.Plain, encoded.JSON, pause)
	}
	i.bridged = err == nil
	return err
}
