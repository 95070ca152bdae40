// Package codec turns a store's typed data into what is stored, and back. It applies the store's migrations, the
// game's validation, compression and the size limit. Every write of typed data goes through it, whether to a
// record or to a snapshot.
//
// It guarantees that data which it encodes has passed the game's validation and fits the size limit, and that a
// load keeps the stored fields which the Go type lacks. It relies on package shape to copy and encode Go values,
// and on the game's migrations and Validate to give the same result for the same data. It does no I/O.
//
// Three terms recur:
//
//   - A bad value is one that cannot be stored, such as NaN. What it was when last good is stored instead.
//   - A durable call is one that is acknowledged only once its change is stored, such as a purchase. Its caller
//     can still be told no, so it is checked more strictly than ordinary play.
//   - A pause function is called between short stretches of long work, so that other tasks can run. It may be
//     nil.
package codec

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/pack"
	"github.com/keepblox-go/keepblox/internal/shape"
	"github.com/keepblox-go/keepblox/wire"
)

// Options are a store's rules for its data.
type Options[T any] struct {
	Template      *T
	Steps         Steps
	WriteVersion  int
	Validate      func(*T) error
	CompressAbove int
	DropsNulls    bool // Luau may rewrite what is stored
	Spaced        bool // limits count a space after each colon and comma
}

// Codec applies one store's rules to values of type T. It does not change after New, so it is safe for
// concurrent use. It does not lock the values that it is given: nothing may change a value while a method reads
// it.
type Codec[T any] struct {
	Options[T]
	plan  *shape.Plan[T]
	blank []byte
}

// Repair names a value that could not be stored as it is, and so was altered or left out.
type Repair = shape.Problem

// New returns a codec, after checking that T can be stored, that the migrations are complete, and that the
// template can be stored without a repair. It keeps its own copy of the template.
func New[T any](o Options[T]) (*Codec[T], error) {
	plan, err := shape.For[T]()
	if err != nil {
		return nil, fmt.Errorf("%w: the type cannot be stored: %w", errs.ErrSchema, err)
	}
	if err := o.Steps.check(o.WriteVersion); err != nil {
		return nil, err
	}
	if o.DropsNulls {
		plan = plan.SharedWithLuau()
	}
	c := &Codec[T]{Options: o, plan: plan}
	template := c.Copy(Value[T]{Data: o.Template}, Value[T]{})
	c.Template = template.Data
	if err := c.checkStorable(template); err != nil {
		return nil, fmt.Errorf("the template: %w", err)
	}
	if err := c.checkDownSteps(); err != nil {
		return nil, fmt.Errorf("the template: %w", err)
	}
	blank, err := c.Encode(template, wire.MaxData, nil)
	if err != nil {
		return nil, fmt.Errorf("the template: %w", err)
	}
	c.blank = blank.Stored
	if o.DropsNulls {
		err = c.checkNulls()
	}
	return c, err
}

// checkStorable refuses a value that would need a repair.
func (c *Codec[T]) checkStorable(v Value[T]) error {
	draft, err := c.draft(v, nil)
	if err == nil && len(draft.Repairs) > 0 {
		return fmt.Errorf("%w: %w", errs.ErrSchema, &draft.Repairs[0])
	}
	return err
}

// checkNulls is for back ends that drop nulls. There a field that the game set to nil loads as absent, and an
// absent field is filled from the template. A player would get back what they had given up, so checkNulls
// refuses a template that sets such a field.
func (c *Codec[T]) checkNulls() error {
	if path := c.plan.Refills(c.Template); path != "" {
		return fmt.Errorf("%w: the template sets %s, and this back end cannot tell nil there from a new field; "+
			"leave it nil in the template, or give it a type that is never nil", errs.ErrSchema, path)
	}
	return nil
}

// Writing returns a codec that stores data at another schema version. It must not be asked for Blank.
func (c *Codec[T]) Writing(version int) (*Codec[T], error) {
	if version == c.WriteVersion {
		return c, nil
	}
	other := &Codec[T]{Options: c.Options, plan: c.plan}
	other.WriteVersion = version
	return other, c.Steps.check(version)
}

// Blank is a new player's data as stored.
func (c *Codec[T]) Blank() []byte { return c.blank }

// Readable returns ErrNewerSchema if data of this schema version was written by a release with more migrations.
func (c *Codec[T]) Readable(version int64) error {
	if version > int64(len(c.Steps)) {
		return fmt.Errorf("%w: it is at schema version %d and this server knows up to %d; "+
			"deploy the newer release here", errs.ErrNewerSchema, version, len(c.Steps))
	}
	return nil
}

// Open reads a record's data: it expands, migrates, fills and validates it.
func (c *Codec[T]) Open(r wire.Record) (*Image[T], error) {
	version := r.Meta.Own.SchemaVersion
	if err := c.Readable(version); err != nil {
		return nil, err
	}
	plain, err := pack.Expand(r.Data)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errs.ErrSchema, err)
	}
	value, err := c.read(plain, int(version))
	if err != nil {
		return nil, err
	}
	image := newImage(value, plain, r.Data)
	image.Good = &LastGood[T]{text: image.Text, version: int(version)}
	return image, nil
}

// read decodes and validates uncompressed data of the given schema version.
func (c *Codec[T]) read(plain []byte, version int) (Value[T], error) {
	loaded, err := c.decode(plain, version)
	if err != nil {
		return Value[T]{}, err
	}
	return valueOf(loaded), c.Valid(loaded.Data)
}

func valueOf[T any](loaded shape.Decoded[T]) Value[T] {
	return Value[T]{Data: loaded.Data, Unknown: loaded.Unknown}
}

func (c *Codec[T]) decode(plain []byte, version int) (shape.Decoded[T], error) {
	newest, mustFit, err := c.Steps.upgraded(plain, version)
	if err != nil {
		return shape.Decoded[T]{}, err
	}
	return c.decodeNewest(newest, mustFit)
}

func (c *Codec[T]) decodeNewest(text []byte, mustFit func(path []string) bool) (shape.Decoded[T], error) {
	loaded, err := c.plan.Decode(text, shape.DecodeOptions[T]{Template: c.Template, MustFit: mustFit})
	if _, unfit := errors.AsType[*shape.Unfit](err); unfit {
		return loaded, misspeltTarget(err)
	}
	if err != nil {
		return loaded, fmt.Errorf("%w: %w", errs.ErrSchema, err)
	}
	return loaded, nil
}

// Valid applies the game's own rules.
func (c *Codec[T]) Valid(data *T) error {
	if c.Validate == nil {
		return nil
	}
	if err := c.Validate(data); err != nil {
		return fmt.Errorf("%w: %w", errs.ErrSchema, err)
	}
	return nil
}

// Three methods check and encode a value. Each also refuses all that the one above it does:
//
//	Method        Used for                 Refuses
//	EncodeLossy   ordinary play            invalid or oversize data
//	Encode        a fixture or a template  data that a Down would damage
//	EncodeChange  a durable call's result  a bad value that the call brought in
//
// EncodeOpened is EncodeChange for a caller that has kept no copy of the data from before the change. CheckChange
// makes the checks of EncodeChange and returns no encoding.

// Encode checks and encodes data, which the image then owns. It refuses data
// that takes more than limit bytes as stored, or that a Down would damage.
func (c *Codec[T]) Encode(v Value[T], limit int, pause func()) (*Image[T], error) {
	image, err := c.EncodeLossy(v, limit, pause)
	if err == nil && image.loss != nil {
		return nil, fmt.Errorf("%w: %w", errs.ErrMigration, image.loss)
	}
	return image, err
}

// Before returns the data as it was before a durable call. It is seldom needed, and may be dear.
type Before[T any] func() (Value[T], error)

// Known is the Before of a caller that has a copy.
func Known[T any](before Value[T]) Before[T] {
	return func() (Value[T], error) { return before, nil }
}

// EncodeChange is Encode for the result of a durable call. It also refuses a bad
// value that the call has brought in.
func (c *Codec[T]) EncodeChange(before Before[T], after Value[T], limit int, pause func()) (*Image[T], error) {
	image, err := c.Encode(after, limit, pause)
	if err != nil || !image.Lossy {
		return image, err
	}
	was, err := before()
	if err == nil {
		err = c.RefuseNewLoss(was, after)
	}
	if err != nil {
		return nil, err
	}
	return image, nil
}

// EncodeOpened is EncodeChange for data that came from Open and was then changed in place. If the result holds a
// bad value, it decodes the stored data again to see whether that value was already there.
func (c *Codec[T]) EncodeOpened(after Value[T], limit int, pause func()) (*Image[T], error) {
	decodeAgain := func() (Value[T], error) {
		before, err := c.decode(after.Good.text.whole.plain, after.Good.version)
		return valueOf(before), err
	}
	return c.EncodeChange(decodeAgain, after, limit, pause)
}

// EncodeLossy encodes ordinary play. Play cannot be rolled back, and refusing one value would lose all the rest.
// So where Encode refuses a value that a Down would damage, EncodeLossy lists it as a repair and goes on.
func (c *Codec[T]) EncodeLossy(v Value[T], limit int, pause func()) (*Image[T], error) {
	if err := c.Valid(v.Data); err != nil {
		return nil, err
	}
	encoded, err := c.encodeNewest(v, pause)
	if err != nil {
		return nil, err
	}
	if len(encoded.Repairs) > 0 && c.Validate != nil {
		// A load validates the repaired data, so that must pass too.
		if _, err := c.read(encoded.JSON, len(c.Steps)); err != nil {
			return nil, fmt.Errorf("after repairing %s: %w", encoded.Repairs[0].Path, err)
		}
	}
	plain, loss, err := c.downgraded(encoded.JSON, c.WriteVersion, pause)
	if err != nil {
		return nil, err
	}
	if loss != nil {
		encoded.Repairs = append(encoded.Repairs, *loss)
	}
	stored := plain
	// A load expands whatever looks like the compressed form. Plain data that happens to look so is therefore
	// compressed too, whatever its size.
	if c.CompressAbove > 0 && len(plain) > c.CompressAbove || pack.Packed(plain) {
		stored = pack.Compress(plain, pause)
	}
	if size := pack.Size(stored, c.Spaced); size > limit || len(plain) > pack.MaxExpanded {
		return nil, tooLarge(plain, stored, size, limit)
	}
	image := newImage(v, plain, stored)
	image.Repairs, image.Lossy, image.loss, image.hasLead = encoded.Repairs, encoded.Lossy, loss, true
	image.Good = &LastGood[T]{text: image.Text, version: c.WriteVersion}
	if encoded.Lossy || !c.writesOlder() {
		image.Good.encoded = encoded.JSON
	}
	return image, nil
}

func tooLarge(plain, stored []byte, counted, limit int) error {
	form := ""
	if !bytes.Equal(plain, stored) {
		form = " when compressed"
	} else if counted != len(stored) {
		form = " as the back end counts it"
	}
	path, size := shape.Largest(plain)
	return oversize{path, fmt.Errorf(
		"%w: Data is %d bytes%s, over the %d byte limit (most of it: %s, %d bytes); shrink it",
		errs.ErrTooLarge, counted, form, limit, path, size)}
}

// oversize is an ErrTooLarge with the path of the largest part of the data.
type oversize struct {
	path string
	error
}

func (o oversize) Unwrap() error { return o.error }

// Topic returns a key by which repeated reports of one refusal can be recognised. The error's own text will not
// do, because it may hold a size or a stack that differs each time.
func Topic(refusal error) string {
	if over, ok := errors.AsType[oversize](refusal); ok {
		return over.path
	}
	topic, _, _ := strings.Cut(refusal.Error(), "\n") // a panic's stack follows
	return topic
}
