package shape

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// names finds the field that a stored member belongs to. Besides a field's exact
// name, it knows the other spellings that encoding/json or protojson would read.
type names struct {
	list   []string
	exact  map[string]int
	other  map[string]int // by the folded spelling
	groups []group
}

// group is a flattened struct or a catch-all map that encoding/json, which
// ignores the tag option, stores as a member of its own.
type group struct {
	name       string
	first, end int // the range of its fields
	depth      int // the number of groups around it
	catchAll   bool
}

// add appends a field. alias, if not "", is a second name for it.
func (t *names) add(name, alias string) {
	if t.exact == nil {
		t.exact, t.other = map[string]int{}, map[string]int{}
	}
	index := len(t.list)
	t.list = append(t.list, name)
	t.exact[name] = index
	for _, spelling := range []string{name, alias} {
		if _, taken := t.other[fold(spelling)]; !taken && spelling != "" {
			t.other[fold(spelling)] = index
		}
	}
}

func (t *names) has(name string) bool {
	_, ok := t.exact[name]
	return ok
}

// clash returns a name that would be ambiguous between the flat form of a struct
// and the form that encoding/json writes, or "".
func (t *names) clash() string {
	folded := map[string]bool{}
	for _, g := range t.groups {
		if t.has(g.name) || folded[fold(g.name)] {
			return g.name
		}
		folded[fold(g.name)] = true
	}
	if !slices.ContainsFunc(t.groups, func(g group) bool { return !g.catchAll }) {
		return ""
	}
	for _, name := range t.list {
		if folded[fold(name)] {
			return name
		}
		folded[fold(name)] = true
	}
	return ""
}

// fold is equal for two names if and only if strings.EqualFold is true of them.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		least := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, name)
}

// find returns the field or the group that a name is another spelling of. within
// is the group whose object the name is in, or nil.
func (t *names) find(name string, canBeGroup bool, within *group) (field int, g *group) {
	groupWhere := func(matches func(g *group) bool) *group {
		for i := range t.groups {
			if g := &t.groups[i]; canBeGroup && g.depth >= within.inner() &&
				within.spans(g.first, g.end) && matches(g) {
				return g
			}
		}
		return nil
	}
	if g := groupWhere(func(g *group) bool { return g.name == name }); g != nil {
		return noField, g
	}
	if i, ok := t.other[fold(name)]; ok && within.spans(i, i+1) {
		return i, nil
	}
	for i := range t.list {
		if within != nil && within.spans(i, i+1) && strings.EqualFold(t.list[i], name) {
			return i, nil
		}
	}
	return noField, groupWhere(func(g *group) bool { return !g.catchAll && strings.EqualFold(g.name, name) })
}

const noField = -1

// spans reports whether a range of fields lies in the group. A nil group is the whole struct.
func (g *group) spans(first, end int) bool { return g == nil || g.first <= first && end <= g.end }

// inner is the depth of the groups that lie directly in g.
func (g *group) inner() int {
	if g == nil {
		return 0
	}
	return g.depth + 1
}

// memberReader takes the members of one struct or message. Each read method reads one
// value, with the member's name at the end of the decoder's path.
type memberReader interface {
	readField(d *decoder, index int)
	readUnknown(d *decoder, name string)
	// retract undoes a readField that failed, if a catch-all can take the member instead.
	retract(index int) bool
}

// objectReader matches the members of an object to fields.
type objectReader struct {
	memberReader
	names  *names
	seen   []bool // by field
	within *group // whose object is being read, or nil
}

// reusable is a free list, for state that each object needs while it is read.
type reusable[T any] []*T

func (r *reusable[T]) take() *T {
	last := len(*r) - 1
	if last < 0 {
		return new(T)
	}
	taken := (*r)[last]
	*r = (*r)[:last]
	return taken
}

func (r *reusable[T]) giveBack(state *T) { *r = append(*r, state) }

// allFalse returns count flags, in old's memory if that is large enough.
func allFalse(old []bool, count int) []bool { return append(old[:0], make([]bool, count)...) }

// deferred is a member that belongs to a field only if no other member has that field's exact name.
type deferred struct {
	name  string
	value []byte
	field int
	group *group
}

// members reads up to the end of an object that is open.
func (d *decoder) members(r objectReader) {
	var later []deferred
	for next := 0; d.more(); d.path.pop() {
		name := d.content()
		i, known := next, next < len(r.names.list) && r.names.list[next] == string(name)
		if !known {
			i, known = r.names.exact[string(name)]
		}
		if known && r.within.spans(i, i+1) {
			d.path.pushName(r.names.list[i])
			next, d.mayRepeat = i+1, d.mayRepeat || r.seen[i]
			r.seen[i] = true
			r.readField(d, i)
			continue
		}
		member := deferred{name: string(name)}
		d.path.pushName(member.name)
		d.mayRepeat = true
		kind := d.in.PeekKind()
		member.field, member.group = r.names.find(member.name, kind == '{' || kind == 'n', r.within)
		if member.field == noField && member.group == nil {
			r.readUnknown(d, member.name)
			continue
		}
		value, _ := d.raw()
		member.value = bytes.Clone(value)
		later = append(later, member)
	}
	if later != nil {
		d.deferredMembers(r, later)
	}
}

func (d *decoder) deferredMembers(r objectReader, later []deferred) {
	exact := slices.Clone(r.seen)
	spelled := map[int]string{}
	for _, member := range later {
		d.path.pushName(member.name)
		switch i, g := member.field, member.group; {
		case g != nil && r.canHold(g, member.value):
			d.reread(member.value, func() { d.group(r, g) })
		case g != nil, exact[i]:
			d.reread(member.value, func() { r.readUnknown(d, member.name) })
		case spelled[i] != "":
			d.fail("both %s and %s could be the field %s; remove one in a migration",
				strconv.Quote(spelled[i]), strconv.Quote(member.name), strconv.Quote(r.names.list[i]))
		case d.sharedWithLuau:
			d.fail("%s is stored where the type has %s, and Luau, which shares the record, tells them apart; "+
				"give the field the stored name", strconv.Quote(member.name), strconv.Quote(r.names.list[i]))
		default:
			r.seen[i], spelled[i] = true, member.name
			d.otherSpelling(r, member)
		}
		d.path.pop()
	}
}

// otherSpelling reads a member into the field whose name it resembles. If its
// value does not fit there, it is a catch-all's entry that only looks alike.
func (d *decoder) otherSpelling(r objectReader, member deferred) {
	if d.err != nil {
		return
	}
	d.reread(member.value, func() { r.readField(d, member.field) })
	if d.err != nil && !d.unfit && !d.strict && r.retract(member.field) {
		d.err, r.seen[member.field] = nil, false
		d.reread(member.value, func() { r.readUnknown(d, member.name) })
	}
}

// canHold reports whether a member with a group's name can be that group. It
// cannot if the group is stored flat too, or if a catch-all would get a field's name.
func (r objectReader) canHold(g *group, value []byte) bool {
	if !g.catchAll {
		return !slices.Contains(r.seen[g.first:g.end], true)
	}
	var members map[string]jsontext.Value
	return json.Unmarshal(value, &members) == nil && !slices.ContainsFunc(r.names.list, func(name string) bool {
		return members[name] != nil
	})
}

// group reads an object or a null that stands for flattened members.
func (d *decoder) group(r objectReader, g *group) {
	isNull := d.in.PeekKind() == 'n'
	d.token()
	switch {
	case isNull:
		for i := g.first; i < g.end; i++ {
			r.seen[i] = true
			d.reread([]byte("null"), func() { r.readField(d, i) })
		}
	case g.catchAll:
		for ; d.more(); d.path.pop() {
			name := string(d.content())
			d.path.pushName(name)
			r.readUnknown(d, name)
		}
	default:
		r.within = g
		d.members(r)
	}
}
