// Package shape copies, encodes, decodes and compares a game's data, with a
// plan built once per type. docs/data.md states the rules. It is not promised API.
package shape

import (
	"fmt"
	"reflect"

	"github.com/keepblox-go/keepblox/wire/pack"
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

// Plan handles values of type T. It is safe for concurrent use.
type Plan[T any] struct {
	root  *node
	solid bool
}

// WithoutNulls returns a plan for storage that drops nulls, as Luau does. It
// stores a nil slice or map as an empty one wherever a template could refill it.
func (p *Plan[T]) WithoutNulls() *Plan[T] { return &Plan[T]{root: p.root, solid: true} }

// Refills returns the path of a field that the template sets and that is
// stored as null when it is nil, or "" if there is none.
func (p *Plan[T]) Refills(template *T) string { return refills(p.root, refTo(template), rootPath) }

func refills(n *node, template ref, path string) string {
	switch {
	case n.layout == pointer || n.layout == dynamic || n.form == asJSON && n.nilable():
		if path != rootPath && !template.target().isNil() {
			return path
		}
	case n.layout == record && n.form == asLayout:
		for _, f := range n.fields {
			field, path := f.in(template), path+nameStep(f.name)
			if field.isNil() {
				continue
			}
			if len(f.via) > 0 {
				return path
			}
			if found := refills(f.node, field, path); found != "" {
				return found
			}
		}
	}
	return ""
}

// For returns the plan for a profile's data, which is stored as a JSON object
// or list. The error is a *Problem that names the first part of T that would
// not survive a round trip.
func For[T any]() (*Plan[T], error) {
	n := nodeFor(reflect.TypeFor[T]())
	if err := check(n, rootPath, map[*node]bool{}); err != nil {
		return nil, err
	}
	if n.form != asJSON && (n.form != asLayout || n.layout == pointer || n.layout == dynamic) {
		return nil, &Problem{rootPath, "the data must be a struct, a map, a slice or an array, not " + n.typ.String()}
	}
	return &Plan[T]{root: n}, nil
}

// Copy makes *dst a deep copy of *src, reusing its memory. *dst must be zero or
// the unchanged result of earlier calls.
//
// The copy is faithful: it keeps bad values, cycles, unstored fields, and nil
// versus empty. It shares only what is immutable or is not data: functions,
// channels, and objects that could never be stored, such as connections.
func (p *Plan[T]) Copy(dst, src *T) { copyValue(p.root, refTo(dst), refTo(src)) }

// Encoded is JSON, and the first maxRepairs repairs that were made in it.
type Encoded struct {
	JSON    []byte
	Repairs []Problem
}

// Encode returns *v and the kept fields as compact JSON. Equal data gives equal
// bytes. It repairs what it can in the output, and refuses the rest with a
// *Problem. It calls pause, which may be nil, after about every 0.2 ms of work.
func (p *Plan[T]) Encode(v *T, kept Kept, pause func()) (Encoded, error) {
	return encode(p.root, refTo(v), place{kept: kept.root, templated: true, solid: p.solid}, true, MaxDepth, pause)
}

func encode(n *node, r ref, at place, table bool, maxDepth int, pause func()) (Encoded, error) {
	e := newEncoder(pause, maxDepth)
	defer e.release()
	e.inside = append(e.inside, rootVisit(n, r))
	if table {
		e.present(n, r, at)
	} else if !e.value(n, r, at) {
		e.null()
	}
	switch {
	case !e.fits(0) || !table:
	case e.out[0] != '{' && e.out[0] != '[':
		e.refuse("the data must be stored as an object or a list")
	case n.mayLookPacked(r) && pack.Packed(e.out):
		e.refuse("the data would be mistaken for the compressed form; do not use the key " + packedKey)
	}
	if e.err != nil {
		return Encoded{}, e.err
	}
	return Encoded{e.result(), e.repairs}, nil
}

const packedKey = "__KeepBlox"

// mayLookPacked reports whether the game's root value could hold packedKey.
func (n *node) mayLookPacked(r ref) bool {
	if n.form == asLayout && n.layout == record {
		_, named := n.byName[packedKey]
		rest := n.restIn(r)
		return named || !rest.isNil() && n.rest.node.mayLookPacked(rest)
	}
	if n.form == asLayout && n.layout == mapping && n.keys == asString {
		return n.value(r).MapIndex(reflect.ValueOf(packedKey).Convert(n.key.typ)).IsValid()
	}
	return n.form == asJSON
}

// Decode returns a fresh value, and the stored fields that T lacks. The
// template, which may be nil, fills the struct fields that are absent. The
// error is a *Problem.
func (p *Plan[T]) Decode(data []byte, template *T) (*T, Kept, error) {
	v, d := new(T), decoder{}
	k, err := d.root(data, p.root, refTo(v), refTo(template), true)
	if err != nil {
		return nil, Kept{}, err
	}
	return v, k, nil
}

// DecodeInto reads any value without a template, and refuses unknown fields. It
// replaces all that the pointer v points to, or on an error nothing.
func DecodeInto(data []byte, v any) error {
	to := reflect.ValueOf(v)
	if to.Kind() != reflect.Pointer || to.IsNil() {
		return &Problem{rootPath, fmt.Sprintf("decoding needs a pointer that is not nil, and got %T", v)}
	}
	n := nodeFor(to.Type().Elem())
	if err := check(n, rootPath, map[*node]bool{}); err != nil {
		return err
	}
	fresh, d := n.alloc(), decoder{strict: true}
	if _, err := d.root(data, n, fresh, ref{}, false); err != nil {
		return err
	}
	to.Elem().Set(n.value(fresh))
	return nil
}

// Diff returns the edits that turn Encode(base, kept) into JSON with the
// meaning of Encode(next, kept): nil if nothing stored differs. Given a base
// that Encode accepts, it refuses what Encode(next) would, except for its total
// size. Repairs covers at least the parts that changed.
func (p *Plan[T]) Diff(base, next *T, kept Kept, pause func()) (Encoded, error) {
	n, a, b, at := p.root, refTo(base), refTo(next), place{kept: kept.root, templated: true, solid: p.solid}
	if n.isNilTable(a) == n.isNilTable(b) && !n.mayLookPacked(b) {
		d := differ{newEncoder(pause, MaxDepth)}
		edits, ok := d.edits(n, a, b, at)
		if d.release(); ok {
			return Encoded{JSON: edits}, nil
		}
	}
	to, err := encode(n, b, at, true, MaxDepth, pause)
	if err != nil {
		return Encoded{}, err
	}
	from, err := encode(n, a, at, true, maxReadDepth, pause)
	if err != nil {
		return Encoded{}, err
	}
	edits, err := between(from.JSON, to.JSON, false, pause)
	if err != nil {
		return Encoded{}, err
	}
	return Encoded{edits, to.Repairs}, nil
}
