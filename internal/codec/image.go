package codec

import (
	"bytes"

	"github.com/keepblox-go/keepblox/internal/delta"
	"github.com/keepblox-go/keepblox/internal/pack"
	"github.com/keepblox-go/keepblox/internal/shape"
	"github.com/keepblox-go/keepblox/wire"
)

// Image is data as it is stored, together with the typed value that it was encoded from or loaded as. A snapshot
// is a list of edits against the stored data. Comparing two typed values is far cheaper than encoding one, so
// the edits are found by comparing the image's value with the newer one.
//
// That relies on nothing changing the typed value while the image is used for edits. An image also caches what
// it works out, so only one task at a time may make edits against it.
type Image[T any] struct {
	Value[T]
	Plain   []byte
	Stored  []byte // Plain, or its compressed form
	Repairs []Repair
	loss    *Repair // the repair that a Down caused, if any
	// Lossy is set if the typed value holds a bad value, so that Plain has something else there.
	Lossy bool

	// A load migrates the data, fills it from the template and may spell it differently, so the typed value need
	// not encode to Plain. loadEdits turn Plain into that encoding, and go before the edits between typed
	// values.
	loadEdits    []byte
	hasLoadEdits bool
	fingerprint  string
	parsed       object // Plain as parsed, once olderEdits has needed it
}

// Over returns an image of other stored data with the same typed value. The two need not match: the edits
// between them are found when they are first needed.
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

// Delta is Edits with the fingerprint of the data that they are made against.
func (c *Codec[T]) Delta(from *Image[T], next Value[T], limit int, pause func()) (wire.Delta, Edits[T], error) {
	edits, err := c.Edits(from, next, limit, pause)
	if err == nil && from.fingerprint == "" {
		from.fingerprint, err = delta.Fingerprint(from.Plain, pause)
	}
	return wire.Delta{BaseHash: from.fingerprint, Edits: edits.JSON}, edits, err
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

// quickEdits finds edits without producing the stored form of next. It reports false if it cannot, as when a
// value needs a repair, and the caller must then compare two full encodings.
func (c *Codec[T]) quickEdits(from *Image[T], next Value[T], pause func()) (edits []byte, ok bool) {
	if c.writesOlder() {
		return c.olderEdits(from, next, pause)
	}
	c.findLoadEdits(from, pause)
	if from.Unknown != next.Unknown || from.Lossy || from.source != nil || next.source != nil {
		return nil, false
	}
	edits, ok = c.plan.Diff(from.Data, next.Data, next.Unknown, pause)
	return delta.Join(from.loadEdits, edits), ok
}

func (c *Codec[T]) between(from, to []byte, pause func()) ([]byte, error) {
	if c.DropsNulls {
		return shape.Between(from, to, pause)
	}
	return shape.BetweenExactly(from, to, pause)
}

// CheckChange checks a change from before to after as EncodeChange would, usually at about the cost of a copy. It
// estimates the new size from last, an earlier image, so the caller must take out of limit whatever the data may
// have grown between last and before.
func (c *Codec[T]) CheckChange(last *Image[T], before, after Value[T], limit int) error {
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

// surelyFits reports whether the image's data is within limit after the edits, without applying them. Edits hold
// every value that they add, so they grow the data by no more than their own length. False means only that the
// caller must encode the data to know.
func (c *Codec[T]) surelyFits(from *Image[T], edits []byte, limit int) bool {
	grown := len(from.Plain) + len(edits)
	if len(from.Stored) == len(from.Plain) || c.CompressAbove == 0 {
		if c.Spaced {
			grown += grown / 2
		}
		return grown <= limit
	}
	// Base64 adds a third, and the compressor may do a little worse.
	return grown <= pack.MaxExpanded && len(from.Stored)+2*len(edits) <= limit*9/10
}

// findLoadEdits sets the image's loadEdits and Lossy, the first time that it is called.
func (c *Codec[T]) findLoadEdits(i *Image[T], pause func()) {
	if i.hasLoadEdits {
		return
	}
	encoded, err := c.encodeNewest(i.Value, pause)
	if err == nil && !bytes.Equal(encoded.JSON, i.Plain) {
		i.loadEdits, err = c.between(i.Plain, encoded.JSON, pause)
	}
	// Data can load and yet fail to encode, as when it nests too deeply. Its typed value then says nothing sure
	// about Plain, so the image counts as lossy, which turns off the comparison of typed values.
	i.hasLoadEdits, i.Lossy = true, err != nil || encoded.Lossy
}
