package codec

import (
	"bytes"

	"github.com/keepblox-go/keepblox/internal/delta"
	"github.com/keepblox-go/keepblox/internal/pack"
	"github.com/keepblox-go/keepblox/internal/shape"
	"github.com/keepblox-go/keepblox/wire"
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
	// Lossy is set if the typed value holds a bad value, so that Plain has something else there.
	Lossy bool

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

// Edits turn an image's stored data into a newer state.
type Edits[T any] struct {
	JSON    []byte
	Repairs []Repair
	Lossy   bool         // the newer state holds a bad value
	Good    *LastGood[T] // the newer state
}

// Patch is Edits with the fingerprint of the data that they are made against.
func (c *Codec[T]) Patch(from *Image[T], next Value[T], limit int, pause func()) (wire.Patch, Edits[T], error) {
	edits, err := c.Edits(from, next, limit, pause)
	if err == nil && from.fingerprint == "" {
		from.fingerprint, err = delta.Fingerprint(from.Plain, pause)
	}
	return wire.Patch{Base: from.fingerprint, Edits: edits.JSON}, edits, err
}

// Edits returns the edits that turn the image's stored data into next. It makes
// every check that EncodeLossy makes, so what they give can be stored and loaded.
func (c *Codec[T]) Edits(from *Image[T], next Value[T], limit int, pause func()) (Edits[T], error) {
	if edits, ok := c.quickEdits(from, next, pause); ok && c.surelyFits(from, edits, limit) {
		good := &LastGood[T]{plain: from.Plain, edits: edits, version: c.WriteVersion}
		return Edits[T]{JSON: edits, Good: good}, c.Valid(next.Data)
	}
	image, err := c.EncodeLossy(next, limit, pause)
	if err != nil {
		return Edits[T]{}, err
	}
	edits, err := c.between(from.Plain, image.Plain, pause)
	return Edits[T]{edits, image.Repairs, image.Lossy, image.Good}, err
}

// quickEdits finds edits without storing next in full. It gives up if a value needs a repair.
func (c *Codec[T]) quickEdits(from *Image[T], next Value[T], pause func()) (edits []byte, ok bool) {
	if c.writesOlder() {
		return c.olderEdits(from, next, pause)
	}
	c.buildBridge(from, pause)
	if from.Unknown != next.Unknown || from.Lossy || from.source != nil || next.source != nil {
		return nil, false
	}
	edits, ok = c.plan.Diff(from.Data, next.Data, next.Unknown, pause)
	return delta.Join(from.bridge, edits), ok
}

func (c *Codec[T]) between(from, to []byte, pause func()) ([]byte, error) {
	if c.DropsNulls {
		return shape.Between(from, to, pause)
	}
	return shape.BetweenExactly(from, to, pause)
}

// Admit checks a change from before to after as EncodeChange would, at about the
// cost of a copy. It trusts that before is no larger than last.
func (c *Codec[T]) Admit(last *Image[T], before, after Value[T], limit int) error {
	edits, ok := c.plan.Diff(before.Data, after.Data, after.Unknown, nil)
	if !ok || !c.surelyFits(last, edits, limit) {
		_, err := c.EncodeChange(before, after, limit, nil)
		return err
	}
	if err := c.Valid(after.Data); err != nil {
		return err
	}
	return c.Reversible(after, nil)
}

// surelyFits rests on edits adding no more than their own length.
func (c *Codec[T]) surelyFits(from *Image[T], edits []byte, limit int) bool {
	grown := len(from.Plain) + len(edits)
	if len(from.Stored) == len(from.Plain) || c.CompressAbove == 0 {
		return grown <= limit
	}
	// Base64 adds a third, and the compressor may do a little worse.
	return grown <= pack.MaxExpanded && len(from.Stored)+2*len(edits) <= limit*9/10
}

func (c *Codec[T]) buildBridge(i *Image[T], pause func()) {
	if i.bridged {
		return
	}
	encoded, err := c.encodeNewest(i.Value, pause)
	if err == nil && !bytes.Equal(encoded.JSON, i.Plain) {
		i.bridge, err = c.between(i.Plain, encoded.JSON, pause)
	}
	// Loaded data may be past what can be saved. Then the typed value is no guide to Plain either.
	i.bridged, i.Lossy = true, err != nil || encoded.Lossy
}
