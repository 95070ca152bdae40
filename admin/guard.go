package admin

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/admin/internal/parts"
	"github.com/keepblox-go/keepblox/internal/outline"
	"github.com/keepblox-go/keepblox/wire"
)

// Where no type is recorded, or it says nothing, the old data stands in for it:
// a new value must be like its examples, which are the value that it replaces and
// those at the same place in the other items of a list or map.

// mostExamples limits the examples for one value, which keeps the check linear in the size of the data.
const mostExamples = 100

// places is a tree of paths, by their tokens. A nil one is a whole value, with all that is inside it.
type places map[string]places

func placesOf(paths []jsontext.Pointer) places {
	root := places{}
	for _, path := range paths {
		root = root.with(slices.Collect(path.Tokens()))
	}
	return root
}

func (p places) with(tokens []string) places {
	if p == nil || len(tokens) == 0 {
		return nil
	}
	inner, listed := p[tokens[0]]
	if !listed {
		inner = places{}
	}
	p[tokens[0]] = inner.with(tokens[1:])
	return p
}

// within returns the places inside one item or member, and whether there are any.
func (p places) within(token string) (places, bool) {
	inner, listed := p[token]
	return inner, listed || p == nil
}

// editedValue is one value after the edit, and what the old data tells about it.
type editedValue struct {
	path          jsontext.Pointer
	before, after outline.Value
	// peers are the old values at the same place in the other items of a list or map.
	peers []outline.Value
	// isStruct says that an object here is a struct, as the root and a list's items nearly always are.
	isStruct bool
	// only limits the guess to some places inside the value. The recorded type has judged the rest.
	only places
}

var kinds = map[jsontext.Kind]string{
	'0': "a number", '"': "a string", 't': "a boolean", 'f': "a boolean", '{': "an object", '[': "a list", 'n': "null",
}

func kindOf(p outline.Value) string { return kinds[p.Kind()] }

// risk says why the value may not load, or returns "".
func (v editedValue) risk() string {
	if v.after.Kind() == 0 || parts.Same(v.before, v.after) {
		return ""
	}
	examples := append([]outline.Value{v.before}, v.peers...)
	examples = slices.DeleteFunc(examples, func(e outline.Value) bool { return e.Kind() == 0 })
	typed := slices.DeleteFunc(slices.Clone(examples), func(e outline.Value) bool { return e.Kind() == 'n' })
	alike := slices.DeleteFunc(slices.Clone(typed), func(e outline.Value) bool { return kindOf(e) != kindOf(v.after) })
	var why string
	switch kind := v.after.Kind(); {
	case v.only != nil && kind == '[':
		return v.itemRisk(alike)
	case v.only != nil:
		return v.memberRisk(alike)
	case kind == 'n' && len(typed) == len(examples):
		why = "would be null, which it is nowhere now"
	case kind == 'n' || len(examples) == 0:
	case len(typed) == 0:
		why = "is null now, which does not show its type"
	case len(alike) == 0 && isObject(typed[0]) && wire.IsTable(v.after.Text()) && v.after.IsEmpty():
	case len(alike) == 0:
		why = fmt.Sprintf("would be %s where the data has %s", kindOf(v.after), kindOf(typed[0]))
	case kind == '0':
		why = numberRisk(v.after, alike)
	case kind == '"' && !isTime(v.after) && all(alike, isTime):
		why = "would not be a time such as 2030-01-02T15:04:05Z, which it is now"
	case kind == '[':
		return v.itemRisk(alike)
	case kind == '{':
		return v.memberRisk(alike)
	}
	if why == "" {
		return ""
	}
	return fmt.Sprintf("%.200q %s", v.path, why)
}

// all reports whether every value passes a test.
func all(values []outline.Value, passes func(outline.Value) bool) bool {
	return !slices.ContainsFunc(values, func(v outline.Value) bool { return !passes(v) })
}

func isTime(text outline.Value) bool { return new(time.Time).UnmarshalText(text.Unquoted()) == nil }

// numberRisk is risk for a number. JSON does not show a number's Go type, which could be any that all of the
// examples fit: a float, or an integer of 32 or 64 bits, signed or not. So the new number must fit all of those too.
func numberRisk(p outline.Value, examples []outline.Value) string {
	n := number(p.Text())
	var old []*big.Float
	for _, example := range examples {
		old = append(old, number(example.Text()))
	}
	within := func(least, most float64) func(*big.Float) bool {
		return func(n *big.Float) bool { return n.Cmp(big.NewFloat(least)) >= 0 && n.Cmp(big.NewFloat(most)) < 0 }
	}
	for _, rule := range []struct {
		fits    func(*big.Float) bool
		integer bool
		why     string
	}{
		{within(-math.MaxFloat32, math.MaxFloat32), false, "would be too large for a 32-bit float"},
		{(*big.Float).IsInt, true, "would be a fraction where the data has a whole number"},
		{within(0, math.Inf(1)), true, "would be negative, and may be unsigned"},
		{within(-1<<63, 1<<64), true, "would not fit 64 bits"},
		{within(-1<<63, 1<<63), true, "would not fit a signed 64-bit integer"},
		{within(-1<<31, 1<<32), true, "would not fit 32 bits, which it does now"},
		{within(-1<<31, 1<<31), true, "would not fit a signed 32-bit integer, which it does now"},
	} {
		disproves := func(e *big.Float) bool { return !rule.fits(e) || rule.integer && !e.IsInt() }
		if !rule.fits(n) && !slices.ContainsFunc(old, disproves) {
			return rule.why
		}
	}
	return ""
}

// childrenOf returns the first items or members of some tables.
func childrenOf(tables []outline.Value) (children []outline.Value) {
	for _, table := range tables {
		for child := range table.All() {
			children = append(children, child)
			if len(children) == mostExamples {
				return children
			}
		}
	}
	return children
}

func (v editedValue) beforeIfSameKind() outline.Value {
	if v.before.Kind() != v.after.Kind() {
		return outline.Value{}
	}
	return v.before
}

func (v editedValue) itemRisk(lists []outline.Value) string {
	peers := childrenOf(lists)
	for _, item := range changedItems(v.beforeIfSameKind(), v.after) {
		only, guessed := v.only.within(strconv.Itoa(item.index))
		if !guessed {
			continue
		}
		inner := editedValue{
			path:     v.path.AppendToken(strconv.Itoa(item.index)),
			only:     only,
			before:   item.before,
			after:    item.after,
			peers:    peers,
			isStruct: true,
		}
		if risk := inner.risk(); risk != "" {
			return risk
		}
	}
	return ""
}

func (v editedValue) memberRisk(objects []outline.Value) string {
	members := childrenOf(objects)
	mapLike := v.mapLike(objects, members)
	for _, member := range changedMembers(v.beforeIfSameKind(), v.after) {
		only, guessed := v.only.within(string(member.name()))
		inner := editedValue{
			path:   v.path.AppendToken(string(member.name())),
			only:   only,
			before: member.before,
			after:  member.after,
		}
		added := member.before.Kind() == 0
		switch {
		case !guessed || member.after.Kind() == 0:
			continue
		case mapLike && (added || wire.IsTable(member.after.Text())):
			inner.peers = members
		default:
			inner.peers = membersNamed(v.peers, member.name())
		}
		guessesName := added && v.only == nil
		if guessesName && !mapLike && len(inner.peers) == 0 {
			return fmt.Sprintf("%.200q is a new field, which may be misspelled or of the wrong type", inner.path)
		}
		if guessesName && len(members) > 0 && !hasIntegerName(member.after) && all(members, hasIntegerName) {
			return fmt.Sprintf("%.200q would be the first name there that is not an integer", inner.path)
		}
		if risk := inner.risk(); risk != "" {
			return risk
		}
	}
	return ""
}

// mapLike reports whether the objects may be maps, which take any name. A struct
// shows itself by members of several kinds, or by the same names in several objects.
func (v editedValue) mapLike(objects, members []outline.Value) bool {
	if len(members) == 0 {
		return !v.isStruct
	}
	if slices.ContainsFunc(members, func(m outline.Value) bool { return kindOf(m) != kindOf(members[0]) }) {
		return false
	}
	distinct := map[outline.Value]bool{}
	for _, object := range objects {
		distinct[object] = true
	}
	name := members[0].Name().Unquoted()
	return !v.isStruct && (len(distinct) == 1 || len(membersNamed(objects, name)) < len(objects))
}

// membersNamed returns each object's member of that name. It searches only the first mostExamples members.
func membersNamed(objects []outline.Value, name []byte) (found []outline.Value) {
	for _, object := range objects {
		if object.Kind() != '{' {
			continue
		}
		members := childrenOf([]outline.Value{object})
		i := slices.IndexFunc(members, func(m outline.Value) bool { return bytes.Equal(m.Name().Unquoted(), name) })
		if i >= 0 {
			found = append(found, members[i])
		}
	}
	return found
}

func hasIntegerName(member outline.Value) bool {
	_, err := strconv.ParseInt(string(member.Name().Unquoted()), 10, 64)
	return err == nil
}
