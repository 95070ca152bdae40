package shape

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/delta"
	"github.com/keepblox-go/keepblox/internal/pack"
	"github.com/keepblox-go/keepblox/internal/repair"
)

// place is what a value's encoding depends on besides the value.
type place struct {
	kept      *kept
	templated bool // reached through struct fields alone, so a template could fill it
	untyped   bool // inside an any, so it will be loaded without its type
	noNulls   bool // templated, and a null might not survive in storage
}

func (p place) field(i int) place { return place{p.kept.field(i), p.templated, p.untyped, p.noNulls} }
func (p place) item() place       { return place{untyped: p.untyped} }

// encoder writes JSON. After an error, what it writes is worthless.
type encoder struct {
	walker
	out     []byte
	limit   int            // on len(out)
	members []namedEntry   // a stack: those of each map being written
	changed []changedEntry // likewise, of each map being compared
	path    trail
	inside  ancestors
	err     *Problem

	everyField bool // no field is left out for being zero

	repairs []Problem     // the first maxRepairs
	faults  int           // repairs, including those not listed
	holes   []repair.Hole // the bad values, for which placeholders were written
	losses  []loss        // one for each hole
	drops   []loss        // what was left out without a placeholder

	// These are set only while tracking, and have one item for each edit.
	spans []delta.Span
	paths editedPaths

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
	e.paths.keep(0)
	*e = encoder{
		walker: e.walker, out: e.out[:0], members: e.members[:0], changed: e.changed[:0],
		path: e.path[:0], inside: e.inside[:0], spans: e.spans[:0], paths: e.paths,
	}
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
	out := make([]byte, 0, capacity)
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

// value writes v, or a placeholder if v is bad.
func (e *encoder) value(n *node, v reflect.Value, at place) {
	e.spend(valueCost)
	switch n.form {
	case asLayout:
		e.container(n, v, at)
	case asBool:
		e.out = strconv.AppendBool(e.out, v.Bool())
	case asInt:
		e.out = strconv.AppendInt(e.out, v.Int(), 10)
	case asUint:
		e.out = strconv.AppendUint(e.out, v.Uint(), 10)
	case asFloat:
		e.float(v.Float(), 8*n.size, at)
	case asString:
		e.string(v.String())
	case asNumber:
		e.number(v.String())
	case asBuffer:
		e.buffer(v.Bytes(), at)
	case asTime:
		t, _ := reflect.TypeAssert[time.Time](v)
		e.time(t)
	case asMessage:
		e.message(n.message, messageAt(v), at)
	case asNothing:
		e.bad(n.refusal)
	default:
		e.marshaled(n, v, at)
	}
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

func (e *encoder) float(f float64, bits int, at place) {
	if !isFinite(f) {
		e.bad(strconv.FormatFloat(f, 'g', -1, 64) + " cannot be stored")
		return
	}
	e.spend(floatCost)
	start := len(e.out)
	e.out = appendFloat(e.out, f, bits)
	if at.untyped && !bytes.ContainsAny(e.out[start:], ".e") {
		e.out = append(e.out, ".0"...)
	}
}

func (e *encoder) string(s string) {
	const slice = 32 << 10
	var err error
	if len(s) <= slice {
		e.spend(2 * len(s))
		e.out, err = jsontext.AppendQuote(e.out, s)
	} else {
		e.out = append(e.out, '"')
		for s != "" && e.fits(len(s)) {
			end := runeBoundary(s, slice)
			start := len(e.out)
			quoted, bad := jsontext.AppendQuote(e.out, s[:end])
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
	if b == nil && !at.noNulls {
		e.null()
	} else if e.fits(len(b) / 3 * 4) {
		e.spend(len(b))
		e.out = pack.AppendBuffer(e.out, b, e.rest)
	}
}

func (e *encoder) null() { e.out = append(e.out, "null"...) }
