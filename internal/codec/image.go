package codec

import (
	"bytes"
	"cmp"
	"sync/atomic"

	"github.com/keepblox-go/keepblox/internal/delta"
	"github.com/keepblox-go/keepblox/internal/pack"
	"github.com/keepblox-go/keepblox/internal/shape"
	"github.com/keepblox-go/keepblox/wire"
)

// Image is data as it is stored, together with a typed value of it. A write or a snapshot is a list of edits
// against the stored data. Comparing two typed values is far cheaper than encoding one, so the edits are found
// by comparing the image's value with the newer one.
//
// That relies on nothing but [Live.Track] changing the typed value. An image also caches what it works out, so
// only one task at a time may make edits against it.
type Image[T any] struct {
	Value[T]
	Text *Text
	// Plain and Stored are those of Text, or nil if the image was made of edits or has been shrunk.
	Plain, Stored []byte
	// Edits, in an image that was made of them, lead from the text of the image before. Nil means none.
	Edits   []byte
	edited  bool
	Repairs []Repair
	loss    *Repair // the repair that a Down caused, if any
	// Lossy is set if the typed value holds a bad value, so that the text has something else there.
	Lossy bool

	// The typed value need not encode to the text. A load migrates the data, fills it from the template and
	// may spell it differently, and Track moves the value on. lead turns the text into that encoding, and goes
	// before the edits between typed values.
	lead        delta.Log
	hasLead     bool
	fingerprint string

	// These serve a store that writes an older version, and olderEdits sets them. There the typed value is of
	// another version than the text, so lead only counts what Track has changed.
	parsed   tree // the text after toParsed
	toParsed delta.Log
	mirror   atomic.Pointer[mirror[T]]
}

func newImage[T any](v Value[T], plain, stored []byte) *Image[T] {
	return &Image[T]{Value: v, Text: newText(plain, stored), Plain: plain, Stored: stored}
}

// Over returns an image of other stored data with the same typed value. The two need not match: the edits
// between them are found when they are first needed.
func (i *Image[T]) Over(stored []byte) (*Image[T], error) {
	plain, err := pack.Expand(stored)
	return newImage(i.Value, plain, stored), err
}

// Whole reports whether the image was made by a load or a whole encoding, and not of edits.
func (i *Image[T]) Whole() bool { return !i.edited }

// Repeats reports whether the image is certain to hold the same data as the one before it.
func (i *Image[T]) Repeats(before *Image[T]) bool {
	if i.edited || i.Text.Size() != before.Text.Size() {
		return i.Text == before.Text
	}
	is, isErr := i.Text.Plain()
	was, wasErr := before.Text.Plain()
	return isErr == nil && wasErr == nil && bytes.Equal(is, was)
}

// Shrink makes a whole image hold its text compressed. That suits a session which sends edits, as it seldom
// needs the text. Nothing else may be using the image.
func (c *Codec[T]) Shrink(i *Image[T], pause func()) {
	const worthwhile = 4 << 10
	if len(i.Plain) < worthwhile || i.Lossy {
		return
	}
	text := &Text{whole: i.Text.whole.compressed(pause)}
	if i.Good.text == i.Text {
		i.Good = &LastGood[T]{text: text, version: i.Good.version}
	}
	i.Text, i.Plain, i.Stored = text, nil, nil
}

// Edited returns an image of next that is made of edits against from, and which then owns next. It returns
// nil if those would be over room bytes, or if only a whole encoding can check the data. It does not validate.
func (c *Codec[T]) Edited(from *Image[T], next Value[T], limit, room int, pause func()) *Image[T] {
	edits, parsed, ok := c.quickEdits(from, next, pause)
	if !ok || len(edits) > room || !c.surelyFits(from, edits, limit) {
		return nil
	}
	text := from.Text.with(edits)
	if compress := c.CompressAbove > 0 && text.Size() > c.CompressAbove; compress != text.packed() {
		return nil // edits leave the data in the form that it has
	}
	next.Good = &LastGood[T]{text: text, version: c.WriteVersion}
	image := &Image[T]{Value: next, Text: text, Edits: edits, edited: true, hasLead: true, parsed: parsed}
	image.mirror.Store(from.mirror.Load())
	return image
}

// Edits turn an image's stored data into a newer state.
type Edits[T any] struct {
	JSON    []byte
	Repairs []Repair
	Lossy   bool         // the newer state holds a bad value
	Good    *LastGood[T] // the newer state
}

// Delta is Edits with a name for the data that they are made against. If base is empty, that is its fingerprint.
func (c *Codec[T]) Delta(
	from *Image[T], base string, next Value[T], limit int, pause func(),
) (wire.Delta, Edits[T], error) {
	edits, err := c.Edits(from, next, limit, pause)
	if err == nil && base == "" && from.fingerprint == "" {
		from.fingerprint, err = delta.Fingerprint(from.Plain, pause)
	}
	return wire.Delta{Base: cmp.Or(base, from.fingerprint), Edits: edits.JSON}, edits, err
}

// Edits returns the edits that turn the image's stored data into next. It makes
// every check that EncodeLossy makes, so what they give can be stored and loaded.
func (c *Codec[T]) Edits(from *Image[T], next Value[T], limit int, pause func()) (Edits[T], error) {
	if edits, _, ok := c.quickEdits(from, next, pause); ok && c.surelyFits(from, edits, limit) {
		good := &LastGood[T]{text: from.Text, edits: edits, version: c.WriteVersion}
		return Edits[T]{JSON: edits, Good: good}, c.Valid(next.Data)
	}
	image, err := c.EncodeLossy(next, limit, pause)
	if err != nil {
		return Edits[T]{}, err
	}
	plain, err := from.Text.Plain()
	if err != nil {
		return Edits[T]{}, err
	}
	edits, err := c.between(plain, image.Plain, pause)
	return Edits[T]{edits, image.Repairs, image.Lossy, image.Good}, err
}

// quickEdits finds edits without producing the stored form of next. It reports false if it cannot, as when a
// value needs a repair, and the caller must then compare two full encodings. parsed is what the edits lead to,
// if the store writes an older version.
func (c *Codec[T]) quickEdits(from *Image[T], next Value[T], pause func()) (edits []byte, parsed tree, ok bool) {
	c.findLead(from, pause)
	if c.writesOlder() {
		return c.olderEdits(from, next, pause)
	}
	if from.Unknown != next.Unknown || from.Lossy || from.source != nil || next.source != nil {
		return nil, nil, false
	}
	if next.Data == from.Data { // it is the result of Track
		return from.lead.JSON, nil, true
	}
	edits, ok = c.plan.Diff(from.Data, next.Data, next.Unknown, pause)
	return delta.Join(from.lead.JSON, edits), nil, ok
}

// ExactEdits returns the edits between two values, if they turn the stored data from into exactly the stored
// data to. Otherwise it returns nil, as when a load has migrated or filled in the first value.
func (c *Codec[T]) ExactEdits(before, after Value[T], from, to []byte, pause func()) []byte {
	edits, ok := c.plan.Diff(before.Data, after.Data, after.Unknown, pause)
	if !ok || len(edits) > len(to)/2 {
		return nil
	}
	if result, err := wire.EditedData(from, edits, pause); err != nil || !bytes.Equal(result, to) {
		return nil
	}
	return edits
}

func (c *Codec[T]) between(from, to []byte, pause func()) ([]byte, error) {
	if c.DropsNulls {
		return shape.Between(from, to, pause)
	}
	return shape.BetweenExactly(from, to, pause)
}

// CheckChange checks the result of a durable call as EncodeChange would, usually at about the cost of a copy.
// It compares after with near. That is the data before the call, or last's value if last is Comparable, or
// after itself if last has just tracked it. It estimates the new size from last, so the caller must take out of
// limit whatever the data may have grown between last and near.
func (c *Codec[T]) CheckChange(last *Image[T], near Value[T], before Before[T], after Value[T], limit int) error {
	var edits []byte
	ok := near.Data == after.Data
	if !ok {
		edits, ok = c.plan.Diff(near.Data, after.Data, after.Unknown, nil)
	}
	// With any other near, a check on another task may be using the image's lead.
	if near.Data == last.Data || near.Data == after.Data {
		edits = delta.Join(last.lead.JSON, edits)
	}
	if !ok || !c.surelyFits(last, edits, limit) {
		_, err := c.EncodeChange(before, after, limit, nil)
		return err
	}
	if err := c.Valid(after.Data); err != nil {
		return err
	}
	if m := last.mirror.Load(); m != nil && m.olderForm(after, nil) != nil {
		return nil
	}
	return c.Reversible(after, nil)
}

// surelyFits reports whether the image's data is within limit after the edits, without applying them. False
// means only that the caller must encode the data to know.
func (c *Codec[T]) surelyFits(from *Image[T], edits []byte, limit int) bool {
	grown := from.Text.Size() + len(edits)
	if !from.Text.packed() || c.CompressAbove == 0 {
		if c.Spaced {
			grown += grown / 2
		}
		return grown <= limit
	}
	return grown <= pack.MaxExpanded && from.Text.StoredSize()+2*len(edits) <= limit*9/10
}

// findLead sets the image's lead and Lossy, the first time that it is called.
func (c *Codec[T]) findLead(i *Image[T], pause func()) {
	if i.hasLead {
		return
	}
	encoded, err := c.encodeNewest(i.Value, pause)
	if c.writesOlder() { // olderEdits compares with the text itself
		i.hasLead, i.Lossy = true, err != nil || encoded.Lossy
		return
	}
	var plain []byte
	if err == nil {
		plain, err = i.Text.Plain()
	}
	if err == nil && !bytes.Equal(encoded.JSON, plain) {
		i.lead.JSON, err = c.between(plain, encoded.JSON, pause)
	}
	// Data can load and yet fail to encode, as when it nests too deeply. Its typed value then says nothing sure
	// about Plain, so the image counts as lossy, which turns off the comparison of typed values.
	i.hasLead, i.Lossy = true, err != nil || encoded.Lossy
}
