package console

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/admin/internal/parts"
	"github.com/keepblox-go/keepblox/internal/outline"
	"github.com/keepblox-go/keepblox/wire"
)

// A browser takes about a second to parse 4 MB without rounding a number. So an
// answer's first line holds a stub for each large list or object of a player's,
// whose contents follow on further lines, and the page parses those that it shows.
// web/value.js is the other half.
const (
	foldAbove = 512 // bytes; less than any object that the page must show in ranges
	lineItems = 20
)

// foldMark is a member's name that no player's data has.
var foldMark = rand.Text()

// folder holds an answer's lines after the first.
type folder struct{ lines [][]byte }

func folded[R any](result R) ([]byte, error) {
	var f folder
	first, err := json.Marshal(result, parts.Tolerant, json.WithMarshalers(json.JoinMarshalers(
		json.MarshalFunc(func(p outline.Value) ([]byte, error) { return f.append(nil, p), nil }),
		json.MarshalFunc(func(text jsontext.Value) ([]byte, error) {
			if len(text) <= foldAbove {
				return text, nil
			}
			return f.append(nil, parts.Of(text)), nil
		}),
	)))
	return bytes.Join(append([][]byte{first}, f.lines...), []byte("\n")), err
}

// append writes a value, or its stub. Each run of a stub's children takes two
// lines: a list of their values, and for an object a list of their names.
func (f *folder) append(text []byte, p outline.Value) []byte {
	if len(p.Text()) <= foldAbove || !wire.IsTable(p.Text()) {
		return append(text, parts.OneLine(p.Text())...)
	}
	children, list, line := p.Children(), p.Kind() == '[', len(f.lines)
	if !list {
		sortByName(children)
	}
	text = fmt.Appendf(text, `{%q:{"list":%t,"length":%d,"bytes":%d,"line":%d}}`,
		foldMark, list, len(children), len(p.Text()), line+1)
	f.lines = append(f.lines, make([][]byte, 2*((len(children)+lineItems-1)/lineItems))...)
	var values, names []byte
	for run := range slices.Chunk(children, lineItems) {
		values, names = values[:0], names[:0]
		for _, child := range run {
			values = f.append(append(values, ','), child)
			if !list {
				names = append(append(names, ','), child.Name().Text()...)
			}
		}
		f.lines[line], f.lines[line+1] = bracketed(values), bracketed(names)
		line += 2
	}
	return text
}

// bracketed makes a list of items that each follow a comma.
func bracketed(items []byte) []byte {
	if len(items) == 0 {
		return nil
	}
	return slices.Concat([]byte("["), items[1:], []byte("]"))
}

// sortByName sorts an object's members. A map may have 300,000 names, and integers sort far faster
// than names do. So it sorts one integer for each member, made of five bytes from where the names
// start to differ and then the member's position, and compares whole names only to break ties.
func sortByName(members []outline.Value) {
	byName := func(a, b outline.Value) int { return bytes.Compare(a.Name().Unquoted(), b.Name().Unquoted()) }
	if slices.IsSortedFunc(members, byName) {
		return
	}
	shared := members[0].Name().Unquoted()
	for _, member := range members {
		name, n := member.Name().Unquoted(), 0
		for n < min(len(name), len(shared)) && name[n] == shared[n] {
			n++
		}
		shared = shared[:n]
	}
	const positions = 1 << 24 // more than fit in a profile
	ranks, unsorted := make([]uint64, len(members)), slices.Clone(members)
	for i, member := range members {
		var start [8]byte
		copy(start[:5], member.Name().Unquoted()[len(shared):])
		ranks[i] = binary.BigEndian.Uint64(start[:]) + uint64(i)
	}
	slices.Sort(ranks)
	tied := 0
	for i, rank := range ranks {
		members[i] = unsorted[rank%positions]
		if i+1 == len(ranks) || ranks[i+1]/positions != rank/positions {
			slices.SortFunc(members[tied:i+1], byName)
			tied = i + 1
		}
	}
}
