package shape

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/wire/pack"
)

// place is what a value's encoding depends on besides the value.
type place struct {
	kept      *kept
	templated bool // reached through struct fields alone, so a template could fill it
	untyped   bool // inside an any, so it will be loaded without its type
	solid     bool // templated, and a null might not survive in storage
}

func (p place) field(i int) place { return place{p.kept.field(i), p.templated, p.untyped, p.solid} }
func (p place) item() place       { return place{untyped: p.untyped} }

// encoder writes JSON. After an error, what it writes is worthless.
type encoder struct {
	walker
	out     []byte
	limit   int // on len(out)
	names   []byte
	path    trail
	inside  ancestors
	repairs []Problem
	faults  int // repairs, including those not listed
	err     *Problem

	written map[visit]written // large values of open types, which may come again
}

type written struct {
	start, end, depth int
	place
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

func newEncoder(pause func(), maxDepth int) *encoder {
	e := encoders.Get().(*encoder)
	e.pause, e.maxDepth, e.limit = pause, maxDepth, pack.MaxExpanded
	return e
}

func (e *encoder) release() {
	e.reset()
	clear(e.path[:cap(e.path)])
	*e = encoder{walker: e.walker, out: e.out[:0], names: e.names[:0], path: e.path[:0], inside: e.inside[:0]}
	encoders.Put(e)
}

// copyBytes is how much output is moved between two pauses.
const copyBytes = 256 << 10

func (e *encoder) result() []byte {
	if len(e.out) <= copyBytes {
		return bytes.Clone(e.out)
	}
	return e.moved(len(e.out))
}

// moved copies the output to new memory, a slice at a time.
func (e *encoder) moved(capacity int) []byte {
	out := uncleared(capacity)
	for part := range slices.Chunk(e.out, copyBytes) {
		e.rest()
		out = append(out, part...)
	}
	return out
}

func (e *encoder) refuse(reason string) {
	if e.err == nil {
		e.err = e.path.problem(reason)
	}
}

func (e *encoder) repair(reason string) {
	// What is left out takes no room, so the size limit alone would not end a
	// walk through a tangle of cycles.
	const maxFaults = 1_000_000
	if e.faults++; e.faults <= maxRepairs {
		e.repairs = append(e.repairs, *e.path.problem(reason))
	} else if e.faults > maxFaults {
		e.refuse(fmt.Sprintf("more than %d values need repair, such as this: %s", maxFaults, reason))
	}
}

var tooLarge = fmt.Sprintf("the data is over the limit of %d bytes before compression", pack.MaxExpanded)

// fits reports whether there is room for more bytes.
func (e *encoder) fits(more int) bool {
	if need := len(e.out) + more; need > e.limit || need > copyBytes && need+copyBytes > cap(e.out) {
		e.makeRoom(need)
	}
	return e.err == nil
}

// makeRoom grows large output before append would do so without a pause.
func (e *encoder) makeRoom(need int) {
	if need > e.limit {
		e.refuse(tooLarge)
	} else {
		e.out = e.moved(min(2*need, pack.MaxExpanded) + 2*copyBytes)
	}
}

// value writes the value at r, or writes nothing and returns false if a repair
// leaves it out.
func (e *encoder) value(n *node, r ref, at place) bool {
	e.spend(valueCost)
	switch n.form {
	case asLayout:
		return e.container(n, r, at)
	case asBool:
		e.out = strconv.AppendBool(e.out, *as[bool](r))
	case asInt:
		e.out = strconv.AppendInt(e.out, n.int(r), 10)
	case asUint:
		e.out = strconv.AppendUint(e.out, n.uint(r), 10)
	case asFloat:
		return e.float(n.float(r), 8*n.size, at)
	case asString:
		e.string(*as[string](r))
	case asBuffer:
		e.buffer(*as[[]byte](r), at)
	case asNothing:
		e.repair(n.refusal + "; it was left out")
		return false
	default:
		e.marshaled(n, r)
	}
	return true
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

func (e *encoder) float(f float64, bits int, at place) bool {
	if !isFinite(f) {
		e.repair(strconv.FormatFloat(f, 'g', -1, 64) + " cannot be stored; it was left out")
		return false
	}
	e.spend(floatCost)
	start := len(e.out)
	e.out = appendFloat(e.out, f, bits)
	if at.untyped && !bytes.ContainsAny(e.out[start:], ".e") {
		e.out = append(e.out, ".0"...)
	}
	return true
}

func (e *encoder) string(s string) {
	const slice = 32 << 10
	var err error
	if len(s) <= slice {
		e.spend(2 * len(s))
		e.out, err = jsontext.AppendQuote(e.out, bytesOf(s))
	} else {
		e.out = append(e.out, '"')
		for s != "" && e.fits(len(s)) {
			end := runeBoundary(s, slice)
			start := len(e.out)
			quoted, bad := jsontext.AppendQuote(e.out, bytesOf(s[:end]))
			if bad != nil {
				err = bad
			}
			e.out, s = append(quoted[:start], quoted[start+1:len(quoted)-1]...), s[end:]
			e.spend(4 * end)
		}
		e.out = append(e.out, '"')
	}
	if err != nil {
		e.repair(badText)
	}
}

const badText = "string is not valid UTF-8; its bad bytes were replaced"

// runeBoundary returns a position at or just before limit that splits no character.
func runeBoundary(s string, limit int) int {
	if len(s) <= limit {
		return len(s)
	}
	for end := limit; end > limit-utf8.UTFMax; end-- {
		if utf8.RuneStart(s[end]) {
			return end
		}
	}
	return limit
}

func (e *encoder) buffer(b []byte, at place) {
	if b == nil && !at.solid {
		e.null()
	} else if e.fits(len(b) / 3 * 4) {
		e.spend(len(b))
		e.out = pack.AppendBuffer(e.out, b, e.rest)
	}
}

func (e *encoder) null() { e.out = append(e.out, "null"...) }

func (e *encoder) container(n *node, r ref, at place) bool {
	switch {
	case at.solid && n.isNilTable(r):
		return e.contents(n, r, at)
	case n.nilable() && r.target().isNil():
		e.null()
		return true
	case n.layout == dynamic:
		n, r = unbox(r)
		return e.value(n, r, place{untyped: true})
	case !n.open || !n.nilable():
		return e.contents(n, r, at)
	}
	v := n.visit(r)
	if !e.enter(v) {
		return false
	}
	defer e.inside.leave()

	// A value that is shared many times over reaches the size limit by copying.
	const watchFrom, worthKeeping = 1 << 20, 16 << 10
	if w, ok := e.written[v]; ok && w.place == at && w.depth >= len(e.path) {
		if e.fits(w.end - w.start) {
			for part := range slices.Chunk(e.out[w.start:w.end], worthKeeping) {
				e.out = append(e.out, part...)
				e.spend(len(part) / 2)
			}
		}
		return true
	}
	start, faults := len(e.out), e.faults
	stored := e.contents(n, r, at)
	if len(e.out) > watchFrom && len(e.out)-start > worthKeeping && e.faults == faults {
		if e.written == nil {
			e.written = map[visit]written{}
		}
		e.written[v] = written{start, len(e.out), len(e.path), at}
	}
	return stored
}

// enter steps through a reference, unless it closes a cycle. If it returns
// true, e.inside.leave must follow.
func (e *encoder) enter(v visit) bool {
	e.spend(len(e.inside))
	switch {
	case e.acyclic:
		e.inside = append(e.inside, v)
		return true
	case len(e.inside) > 4*e.maxDepth: // pointers add no nesting
		e.refuseDepth()
		return false
	case e.inside.enter(v):
		return true
	}
	e.repair("the value contains itself; the reference that closes the loop was left out")
	return false
}

func (e *encoder) refuseDepth() {
	e.refuse(fmt.Sprintf("the data is nested deeper than the limit of %d levels", e.maxDepth))
}

// contents writes what a non-nil pointer, a list, a map or a struct holds.
func (e *encoder) contents(n *node, r ref, at place) bool {
	switch {
	case n.layout == pointer:
		return e.present(n.elem, r.target(), at)
	case len(e.path) >= e.maxDepth:
		e.refuseDepth()
	case n.layout == record:
		e.out = append(e.out, '{')
		e.record(n, r, at)
		e.close('}')
	case n.layout == mapping:
		e.out = append(e.out, '{')
		e.mapEntries(n, r, at, nil)
		e.close('}')
	default:
		e.items(n, n.items(r), 0, n.items(r).len, at)
	}
	return true
}

// present writes a nil map or slice as an empty one, for places where null
// would mean something else.
func (e *encoder) present(n *node, r ref, at place) bool {
	if n.isNilTable(r) {
		return e.contents(n, r, at)
	}
	return e.value(n, r, at)
}

func (n *node) isNilTable(r ref) bool {
	return n.form == asLayout && (n.layout == mapping || n.layout == slice) && r.target().isNil()
}

// close ends a list or an object, in which a comma follows every value.
func (e *encoder) close(bracket byte) {
	if last := len(e.out) - 1; e.out[last] == ',' {
		e.out[last] = bracket
	} else {
		e.out = append(e.out, bracket)
	}
}

func (e *encoder) items(n *node, l list, from, to int, at place) {
	e.out = append(e.out, '[')
	for i := from; i < to && e.fits(0); i++ {
		e.path.pushIndex(i)
		if e.value(n.elem, n.item(l, i), at.item()) {
			e.out = append(e.out, ',')
		} else if n.layout == array { // its positions have meaning
			e.out = append(e.out, "null,"...)
		}
		e.path.pop()
	}
	e.close(']')
}
