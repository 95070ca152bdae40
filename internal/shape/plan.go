// Package shape copies, encodes, decodes, compares and restores a game's data, with a plan built once per type.
// docs/data.md states the rules.
//
// It guarantees that equal data encodes to equal bytes, that a value which cannot be stored does not keep the
// rest from being stored, and that cyclic data cannot overflow the stack. It relies on its caller to keep a
// value from changing while it is read, and on a type's own marshalers or Clone method to copy its private
// state.
//
// These terms recur:
//
//   - A bad value cannot be stored, such as NaN. A repair is what is done about one, or about invalid text.
//   - Unknown or kept fields are stored members that the Go type lacks. They are written back unchanged.
//   - A catch-all is a map field that takes the members for which its struct has no other field.
//   - An open type can nest without bound, because it reaches an interface or a recursive type.
//   - An opaque type has marshalers and private state, so only its own methods can copy it.
//   - A table is a list or an object. Luau has one type for both, so to it [] and {} are the same.
//
// All of it works by reflection. The copy and the diff also take shortcuts by
// comparing memory, in the files memory*.go. What is particular to protobuf
// messages is in the files proto*.go.
package shape

import (
	"fmt"
	"reflect"

	"github.com/keepblox-go/keepblox/internal/pack"
	"github.com/keepblox-go/keepblox/internal/repair"
)

const (
	// MaxDepth is how deeply lists and objects may nest in what is stored.
	MaxDepth = 256
	// maxRepairs is the most repairs that one result lists.
	maxRepairs = 100

	// maxReadDepth is the JSON library's limit. Data between the two limits
	// can be loaded and flattened.
	maxReadDepth = 10000
)

// Plan copies, encodes, decodes and compares values of type T. For has checked the type, so what remains to go
// wrong lies in particular values, and in what their interfaces hold. A plan never changes, and is safe for
// concurrent use. The values that it is given are not locked.
type Plan[T any] struct {
	root           *node
	sharedWithLuau bool

	slowToCompare, hasUnstored bool // of any part; see Track
}

// For returns the plan for a profile's data, which is stored as a JSON object
// or list. The error is a *Problem that names the first part of T that would
// not survive a round trip.
func For[T any]() (*Plan[T], error) {
	n := nodeFor(reflect.TypeFor[T]())
	if err := (&checker{tags: true}).check(n, rootPath); err != nil {
		return nil, err
	}
	isTable := n.form == asLayout && n.layout != pointer && n.layout != dynamic
	if !isTable && n.form != asJSON && n.form != asMessage && !n.pointsToMessage() {
		return nil, &Problem{rootPath,
			"the data must be a struct, a map, a slice, an array or a protobuf message, not " + n.typ.String()}
	}
	isUnstored := func(n *node) bool { return n.scope == unstored && n.layout != lock }
	return &Plan[T]{
		root:          n,
		slowToCompare: n.reachesAny(map[*node]bool{}, (*node).slowToCompare),
		hasUnstored:   n.reachesAny(map[*node]bool{}, isUnstored),
	}, nil
}

func (n *node) pointsToMessage() bool { return n.layout == pointer && n.elem.message != nil }

func valueAt[T any](p *T) reflect.Value { return reflect.ValueOf(p).Elem() }

// stored returns the root of what is stored: *v or, if that points to a message, the message.
func (p *Plan[T]) stored(v *T) (*node, reflect.Value) {
	n, root := p.root, valueAt(v)
	switch {
	case !n.pointsToMessage():
		return n, root
	case root.IsNil():
		return n.elem, n.elem.alloc()
	}
	return n.elem, root.Elem()
}

func (p *Plan[T]) rootPlace(kept UnknownFields) place {
	return place{kept: kept.root, templated: true, noNulls: p.sharedWithLuau}
}

// SharedWithLuau returns a plan for records that Luau reads and writes too. Luau drops nulls, and a load fills
// an absent field from the template. So wherever that could happen, the plan stores a nil slice or map as an
// empty one. Luau also tells names apart by case, so the plan refuses a stored name that only resembles a
// field's.
func (p *Plan[T]) SharedWithLuau() *Plan[T] {
	shared := *p
	shared.sharedWithLuau = true
	return &shared
}

// Refills returns the path of a field that the template sets and that is
// stored as null when it is nil, or "" if there is none.
func (p *Plan[T]) Refills(template *T) string {
	n, root := p.stored(template)
	return refills(n, root, rootPath)
}

func refills(n *node, template reflect.Value, path string) string {
	switch {
	case n.form == asMessage:
		return n.message.refills(messageAt(template), path)
	case n.layout == pointer || n.layout == dynamic || n.form == asJSON && n.nilable():
		if path != rootPath && !template.IsNil() {
			return path
		}
	case n.layout == record && n.form == asLayout:
		for _, f := range n.fields {
			field, path := f.in(template), path+nameStep(f.name)
			if !field.IsValid() {
				continue
			}
			if f.indirect > 0 {
				return path
			}
			if found := refills(f.node, field, path); found != "" {
				return found
			}
		}
	}
	return ""
}

// Copy makes *dst a deep copy of *src, reusing its memory. *dst must be zero, or
// the unchanged result of earlier calls that was not a Graph.
//
// The copy is faithful: it keeps bad values, cycles, unstored fields, and nil
// versus empty. It shares only what is immutable or is not data: functions,
// channels, and objects that could never be stored, such as connections.
func (p *Plan[T]) Copy(dst, src *T) Copied {
	return copyValue(p.root, valueAt(dst), valueAt(src), false)
}

// Checkpoint saves *v so that it can be restored in place.
func (p *Plan[T]) Checkpoint(v *T) *Checkpoint { return newCheckpoint(p.root, valueAt(v), false) }

// Encode returns *v and the kept fields as compact JSON. Equal data gives equal
// bytes. It refuses data past a limit with a *Problem. It calls pause, which may
// be nil, after about every 0.2 ms of work.
func (p *Plan[T]) Encode(v *T, kept UnknownFields, pause func()) (Draft, error) {
	return p.encodeWith(newEncoder(pause, MaxDepth), v, kept)
}

// EncodeLoaded is Encode for data that was loaded, which may nest deeper than can be saved.
func (p *Plan[T]) EncodeLoaded(v *T, kept UnknownFields, pause func()) (Draft, error) {
	return p.encodeWith(newEncoder(pause, maxReadDepth), v, kept)
}

// encodeWith releases the encoder.
func (p *Plan[T]) encodeWith(e *encoder, v *T, kept UnknownFields) (Draft, error) {
	defer e.release()
	n, root := p.stored(v)
	e.inside = append(e.inside, rootVisit(n, root))
	e.present(n, root, p.rootPlace(kept))
	switch {
	case !e.fits(0):
	case e.holeAt(0) != nil: // the last good value would stand for all of the play
		e.refuse(e.losses[0].reason)
	case e.out[0] != '{' && e.out[0] != '[':
		e.refuse("the data must be stored as an object or a list")
	case n.mayLookPacked(root) && pack.Packed(e.out):
		e.refuse("the data would be mistaken for the compressed form; do not use the key " + packedKey)
	}
	return e.draft()
}

func (e *encoder) draft() (Draft, error) {
	if !e.fits(0) {
		return Draft{}, e.err
	}
	return Draft{e.repairs, repair.Text{JSON: e.result(), Holes: e.holes}, e.losses, e.drops}, nil
}

const packedKey = "__KeepBlox"

// mayLookPacked reports whether the game's root value could hold packedKey.
func (n *node) mayLookPacked(v reflect.Value) bool {
	switch {
	case n.form == asMessage:
		return n.message.mayHaveMember(messageAt(v), packedKey)
	case n.form == asLayout && n.layout == record:
		rest := n.restIn(v)
		return n.names.has(packedKey) || rest.IsValid() && n.rest.node.mayLookPacked(rest)
	case n.form == asLayout && n.layout == mapping && n.keys == asString:
		return v.MapIndex(reflect.ValueOf(packedKey).Convert(n.key.typ)).IsValid()
	}
	return n.form == asJSON
}

// DecodeOptions say how data is loaded. The zero value fills in nothing.
type DecodeOptions[T any] struct {
	// Template fills the struct fields that are absent.
	Template *T
	// MustFit reports whether the member at a path, whose indices count from 0, is
	// meant for a field. If the type has none for it, the error is an *Unfit.
	MustFit func(path []string) bool
}

// Unfit is the problem of a member that DecodeOptions.MustFit names.
type Unfit struct{ *Problem }

// Decoded is a fresh value, and what its type lacks.
type Decoded[T any] struct {
	Data    *T
	Unknown UnknownFields
	// Strays counts the stored fields and enum values that the type lacks.
	Strays int
}

// Decode reads stored data. The error is a *Problem or an *Unfit.
func (p *Plan[T]) Decode(data []byte, o DecodeOptions[T]) (Decoded[T], error) {
	loaded := Decoded[T]{Data: new(T)}
	d := decoder{sharedWithLuau: p.sharedWithLuau, mustFit: o.MustFit}
	at := slot{templated: true}
	if o.Template != nil {
		at.template = valueAt(o.Template)
	}
	err := d.read(data, func() {
		if kind := d.in.PeekKind(); kind != '{' && kind != '[' {
			d.mismatch(p.root.typ, kind)
			return
		}
		loaded.Unknown.root = d.value(p.root, valueAt(loaded.Data), at)
	})
	switch {
	case d.unfit:
		return Decoded[T]{}, &Unfit{d.err}
	case err != nil:
		return Decoded[T]{}, err
	}
	loaded.Strays = d.strays
	return loaded, nil
}

// DecodeInto reads any value without a template, and refuses unknown fields. It
// replaces all that the pointer v points to, or on an error nothing.
func DecodeInto(data []byte, v any) error {
	to := reflect.ValueOf(v)
	if to.Kind() != reflect.Pointer || to.IsNil() {
		return &Problem{rootPath, fmt.Sprintf("decoding needs a pointer that is not nil, and got %T", v)}
	}
	n := nodeFor(to.Type().Elem())
	if err := new(checker).check(n, rootPath); err != nil {
		return err
	}
	fresh, d := n.alloc(), decoder{strict: true}
	if err := d.read(data, func() { d.value(n, fresh, slot{}) }); err != nil {
		return err
	}
	move(n, to.Elem(), fresh)
	return nil
}

// Diff returns the edits that turn the encoding of base into JSON with the
// meaning of the encoding of next: nil if nothing stored differs. It gives up,
// and returns false, if a part that changed would need a repair or be refused.
// A bad value that both have goes unnoticed.
func (p *Plan[T]) Diff(base, next *T, kept UnknownFields, pause func()) (edits []byte, ok bool) {
	n, a := p.stored(base)
	_, b := p.stored(next)
	if !canDiff(n, a, b) {
		return nil, false
	}
	d := differ{newEncoder(pause, MaxDepth)}
	defer d.release()
	return d.edits(n, a, b, p.rootPlace(kept))
}

// canDiff reports whether edits can lead from one root value to another.
func canDiff(n *node, a, b reflect.Value) bool {
	return n.isNilTable(a) == n.isNilTable(b) && !n.mayLookPacked(b)
}
