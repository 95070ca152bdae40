package delta

import (
	"bytes"
	"errors"
	"slices"

	"github.com/keepblox-go/keepblox/internal/outline"
)

// maxDepth is the nesting that the JSON library reads.
const maxDepth = 10000

// value is raw text until an edit reaches into it. The zero value is absent.
type value struct {
	raw   outline.Value
	table *table
}

// table is a list or an object. Between two edits it may be both, because the
// original turns one into the other a key at a time.
type table struct {
	items    gapList
	members  []member
	byName   map[string]int // nil until there have been many searches
	searches int
	// sorted is how many members were read, if they were in the order of their names, and otherwise 0.
	sorted int
}

type member struct {
	name outline.Value
	text []byte // the name, unquoted
	value
}

func (v *value) open() (*table, error) {
	if v == nil || v.raw.Kind() != '{' && v.raw.Kind() != '[' {
		return nil, errors.New("its path does not run through lists and objects")
	}
	if v.table != nil {
		return v.table, nil
	}
	v.table = &table{}
	if v.raw.Kind() == '[' {
		items := make([]value, 0, v.raw.Len()+1)
		for _, item := range v.raw.Items() {
			items = append(items, value{raw: item})
		}
		v.table.items.head = items
		return v.table, nil
	}
	v.table.members = make([]member, 0, v.raw.Len())
	for name, item := range v.raw.Members() {
		v.table.addMember(name, value{raw: item})
	}
	if slices.IsSortedFunc(v.table.members, byName) {
		v.table.sorted = len(v.table.members)
	}
	return v.table, nil
}

// find returns the place that one step of a path names, or nil if there is none yet.
func (t *table) find(step outline.Value) (*value, error) {
	if step.Kind() == '"' {
		if i := t.indexOf(step.Unquoted()); i >= 0 {
			return &t.members[i].value, nil
		}
		return nil, nil
	}
	index, ok := whole(step)
	if !ok || index < 1 {
		return nil, errors.New("its path holds something other than names and indices from 1")
	}
	if index > t.items.len() {
		return nil, nil
	}
	return t.items.at(index - 1), nil
}

// add fills a place that find did not find.
func (t *table) add(step outline.Value, v value, holes *int) error {
	if step.Kind() == '"' {
		t.addMember(step, v)
		return nil
	}
	index, _ := whole(step)
	*holes -= index - 1 - t.items.len()
	if *holes < 0 {
		return errors.New("its index is far past the end of the list")
	}
	for t.items.len() < index-1 {
		t.items.insert(t.items.len(), value{})
	}
	t.items.insert(index-1, v)
	return nil
}

func (t *table) addMember(name outline.Value, v value) {
	text := name.Unquoted()
	if t.byName != nil {
		t.byName[string(text)] = len(t.members)
	}
	t.members = append(t.members, member{name, text, v})
}

func byName(a, b member) int { return bytes.Compare(a.text, b.text) }

// indexOf returns the place of a member, or -1. An index costs far more to build than a search, so one is
// built only for a table that is searched often.
func (t *table) indexOf(name []byte) int {
	if i, found := slices.BinarySearchFunc(t.members[:t.sorted], member{text: name}, byName); found {
		return i
	}
	const fewSearches = 16
	t.searches++
	if t.searches > fewSearches && t.byName == nil {
		t.byName = map[string]int{}
		for i := t.sorted; i < len(t.members); i++ {
			t.byName[string(t.members[i].text)] = i
		}
	}
	if t.byName != nil {
		if i, found := t.byName[string(name)]; found {
			return i
		}
		return -1
	}
	for i := t.sorted; i < len(t.members); i++ {
		if bytes.Equal(t.members[i].text, name) {
			return i
		}
	}
	return -1
}

func (v *value) appendTo(out []byte, depth int) ([]byte, error) {
	t := v.table
	switch {
	case !v.raw.Exists():
		return append(out, "null"...), nil
	case t == nil:
		if text := v.raw.Text(); depth+len(text)/2 > maxDepth && depth+v.raw.Depth() > maxDepth {
			return nil, errTooDeep
		}
		return append(out, v.raw.Text()...), nil
	case depth >= maxDepth:
		return nil, errTooDeep
	}
	t.items.trim()
	// A map is encoded in the order of its keys. Keeping that order lets a load see at a glance that the data is
	// spelt as it would encode it.
	if t.sorted > 0 && t.sorted < len(t.members) {
		slices.SortStableFunc(t.members, byName)
	}
	t.members = slices.DeleteFunc(t.members, func(m member) bool { return !m.raw.Exists() })
	if t.items.len() > 0 && len(t.members) > 0 {
		return nil, errors.New("the edits leave a table with both items and names")
	}
	brackets := "{}"
	if t.items.len() > 0 || len(t.members) == 0 && v.raw.Kind() == '[' {
		brackets = "[]"
	}
	out = append(out, brackets[0])
	for i := range t.items.len() + len(t.members) {
		if i > 0 {
			out = append(out, ',')
		}
		var err error
		if len(t.members) > 0 {
			out = append(append(out, t.members[i].name.Text()...), ':')
			out, err = t.members[i].appendTo(out, depth+1)
		} else {
			out, err = t.items.at(i).appendTo(out, depth+1)
		}
		if err != nil {
			return nil, err
		}
	}
	return append(out, brackets[1]), nil
}

var errTooDeep = errors.New("the edits nest the data too deeply")

// gapList is a list that is split where it was last changed, so that splices
// in ascending or descending order cost one pass in all.
type gapList struct {
	head []value
	tail []value // reversed
}

func (l *gapList) len() int { return len(l.head) + len(l.tail) }

func (l *gapList) at(i int) *value {
	if i < len(l.head) {
		return &l.head[i]
	}
	return &l.tail[l.len()-1-i]
}

func (l *gapList) splitAt(i int) {
	for len(l.head) > i {
		last := len(l.head) - 1
		l.head, l.tail = l.head[:last], append(l.tail, l.head[last])
	}
	for len(l.head) < i {
		last := len(l.tail) - 1
		l.tail, l.head = l.tail[:last], append(l.head, l.tail[last])
	}
}

func (l *gapList) insert(i int, v value) {
	l.splitAt(i)
	l.head = append(l.head, v)
}

func (l *gapList) remove(i, count int) {
	l.splitAt(i)
	l.tail = l.tail[:len(l.tail)-count]
}

// trim drops the cleared items at the end.
func (l *gapList) trim() {
	for l.len() > 0 && !l.at(l.len()-1).raw.Exists() {
		l.remove(l.len()-1, 1)
	}
}
