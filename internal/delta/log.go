package delta

import (
	"bytes"
	"slices"
)

// Span says where one edit lies in a list of them. Its path is all of it up to PathEnd.
type Span struct{ Start, PathEnd, End int32 }

func (s Span) path(list []byte) []byte { return list[s.Start:s.PathEnd] }

// setsScalar reports whether the edit sets a value that is neither a list nor an object.
func (s Span) setsScalar(list []byte) bool {
	value, isSet := bytes.CutPrefix(list[s.PathEnd:s.End], []byte(`,"v":`))
	return isSet && value[0] != '{' && value[0] != '['
}

// Log is a list of edits that grows by later ones, but not when those only set the same numbers again.
// It never changes, and the zero Log is empty.
type Log struct {
	JSON []byte // nil if there are no edits
	// last are the edits at the end of JSON that set scalars. No later edit depends on one of them, or has
	// moved its place, so it can be dropped when that place is set again.
	last []Span
}

// With returns the log followed by a compact list of edits, in which spans locates each.
func (l Log) With(edits []byte, spans []Span) Log {
	if len(spans) == 0 {
		return l
	}
	scalars := spans
	if other := slices.IndexFunc(spans, func(s Span) bool { return !s.setsScalar(edits) }); other >= 0 {
		scalars = spans[:other]
	}
	next := Log{JSON: make([]byte, 1, len(l.JSON)+len(edits)+1), last: make([]Span, 0, len(l.last)+len(spans))}
	next.JSON[0] = '['
	settled := len(l.JSON)
	if len(l.last) > 0 {
		settled = int(l.last[0].Start)
	}
	if settled > 1 {
		next.JSON = append(append(next.JSON, l.JSON[1:settled-1]...), ',')
	}
	for _, old := range l.last {
		path := old.path(l.JSON)
		if !slices.ContainsFunc(scalars, func(s Span) bool { return bytes.Equal(s.path(edits), path) }) {
			next.add(l.JSON, old)
		}
	}
	for _, s := range spans {
		next.add(edits, s)
	}
	next.JSON[len(next.JSON)-1] = ']'
	// Each of these is compared with each later edit, so only so many are kept.
	const maxLast = 64
	next.last = next.last[max(0, len(next.last)-maxLast):]
	return next
}

// add appends one edit of a list, and a comma.
func (l *Log) add(list []byte, s Span) {
	if shift := int32(len(l.JSON)) - s.Start; s.setsScalar(list) {
		l.last = append(l.last, Span{s.Start + shift, s.PathEnd + shift, s.End + shift})
	} else {
		l.last = l.last[:0]
	}
	l.JSON = append(append(l.JSON, list[s.Start:s.End]...), ',')
}
