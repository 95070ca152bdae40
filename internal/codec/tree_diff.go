package codec

import (
	"fmt"
	"strconv"

	"github.com/keepblox-go/keepblox/internal/align"
	"github.com/keepblox-go/keepblox/internal/delta"
	"github.com/keepblox-go/keepblox/internal/shape"
)

// treeEdits returns log followed by the edits between two trees. There are none if equalTrees would call the two
// equal. It reports false if they would set a value that cannot be stored.
func treeEdits(log delta.Log, from, to tree, loose bool, p *pace) (_ delta.Log, ok bool) {
	d := treeDiffer{loose: loose, pace: p, out: []byte{'['}}
	d.diff(from, to)
	if d.failed || len(d.out) == 1 {
		return log, !d.failed
	}
	d.out[len(d.out)-1] = ']'
	return log.With(d.out, d.spans), true
}

type treeDiffer struct {
	loose  bool
	pace   *pace
	path   []byte // as JSON, with a comma before each step
	out    []byte // with a comma after each edit
	spans  []delta.Span
	failed bool
}

func (d *treeDiffer) equal(a, b tree) bool { return equalTrees(a, b, d.loose, d.pace) }

func (d *treeDiffer) diff(from, to tree) {
	a, b := branchOf(from), branchOf(to)
	switch {
	case a == noBranch || b == noBranch || a.isList != b.isList:
		if !d.equal(from, to) {
			d.edit("", to)
		}
	case a.isList:
		d.lists(a, b)
	default:
		d.objects(a, b)
	}
}

func (d *treeDiffer) objects(a, b *branch) {
	parent := len(d.path)
	enter := func(name string) { d.path = d.appendJSON(append(d.path[:parent], ','), name) }
	for i, j := 0, 0; i < len(a.names) || j < len(b.names); {
		switch {
		case j == len(b.names) || i < len(a.names) && a.names[i] < b.names[j]:
			enter(a.names[i])
			d.edit("")
			i++
		case i == len(a.names) || a.names[i] != b.names[j]:
			enter(b.names[j])
			d.edit("", b.parts[j])
			j++
		default:
			if !d.equal(a.parts[i], b.parts[j]) {
				enter(b.names[j])
				d.diff(a.parts[i], b.parts[j])
			}
			i, j = i+1, j+1
		}
	}
	d.path = d.path[:parent]
}

func (d *treeDiffer) lists(a, b *branch) {
	match := func(i, j, limit int) (count int) {
		for count < limit && d.equal(a.parts[i+count], b.parts[j+count]) {
			count++
		}
		return count
	}
	parent := len(d.path)
	for _, h := range (align.Lists{Older: len(a.parts), Newer: len(b.parts), Match: match}).Hunks(nil) {
		start, edits, paired := len(d.out), len(d.spans), min(h.Removed, h.Added)
		for i := range paired {
			d.path = strconv.AppendInt(append(d.path, ','), int64(h.To+i+1), 10)
			d.diff(a.parts[h.From+i], b.parts[h.To+i])
			d.path = d.path[:parent]
		}
		if h.Removed != h.Added {
			d.splice(h.To+paired, h.Removed-paired, b.parts[h.To+paired:h.To+h.Added])
		}
		// Items that have changed in many places may be shorter to send whole.
		const worthTrying = 160 // bytes of edits
		added, size := b.parts[h.To:h.To+h.Added], len(d.out)-start
		if paired > 0 && size > worthTrying && roomAfter(&branch{parts: added}, size-len(d.path)) > 0 {
			d.out, d.spans = d.out[:start], d.spans[:edits]
			d.splice(h.To, h.Removed, added)
		}
	}
}

// roomAfter returns about how many bytes of room the JSON of a tree would leave. It stops once there are none.
func roomAfter(t tree, room int) int {
	const scalarBytes, punctuation = 6, 3
	switch t := t.(type) {
	case string:
		return room - len(t) - punctuation
	case *branch:
		for i := 0; i < len(t.parts) && room > 0; i++ {
			if t.names != nil {
				room -= len(t.names[i]) + punctuation
			}
			room = roomAfter(t.parts[i], room)
		}
		return room - punctuation
	}
	return room - scalarBytes
}

func (d *treeDiffer) splice(at, removed int, added []tree) {
	place := fmt.Sprintf(`,"a":%d,"n":%d`, at+1, removed)
	if len(added) == 0 {
		d.edit(place)
	} else {
		d.edit(place, &branch{isList: true, parts: added})
	}
}

// edit writes an edit at the current path, with some more members as JSON and at most one value.
func (d *treeDiffer) edit(members string, value ...tree) {
	start := len(d.out)
	d.out = append(d.out, `{"k":[`...)
	if len(d.path) > 0 {
		d.out = append(d.out, d.path[1:]...)
	}
	d.out = append(d.out, ']')
	pathEnd := len(d.out)
	d.out = append(d.out, members...)
	for _, v := range value {
		d.out = d.appendJSON(append(d.out, `,"v":`...), parsedFrom(v))
	}
	d.out = append(d.out, "},"...)
	d.spans = append(d.spans, delta.Span{Start: int32(start), PathEnd: int32(pathEnd), End: int32(len(d.out) - 1)})
}

func (d *treeDiffer) appendJSON(out []byte, v any) []byte {
	d.pace.step()
	text, err := shape.Format(v, d.pace.pause)
	d.failed = d.failed || err != nil
	return append(out, text...)
}
