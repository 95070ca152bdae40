package codec

import (
	"maps"
	"reflect"

	"github.com/keepblox-go/keepblox/internal/shape"
)

// workspace is the data that the migrations are run on, in place, time after time.
//
// A step must get what parsing would give it: only the types of shape.Parse, and each map and list in one place.
// But the step before may have put in anything, such as one map twice, or a map that the game goes on using. So a
// workspace knows which maps and lists it has made, and replaces any other with a copy.
type workspace struct {
	data object
	// holds is what data holds. It is nil if that is not known, as after a step that failed.
	holds tree
	// own has the containers that the workspace has made, by their addresses.
	own map[uintptr]*container

	// These describe the latest walk.
	walk    int
	visited int
	failed  bool
	pace    *pace
}

// container is a map or a list that a workspace has made.
type container struct {
	value   any
	address uintptr
	length  int     // of a list
	walk    int     // the last that found it
	held    *branch // what it held then
}

// set makes the data hold a tree, which must be an object. It costs what differs.
func (w *workspace) set(want tree, p *pace) {
	w.pace = p
	if w.holds == nil {
		w.data, w.own = nil, map[uintptr]*container{}
	}
	have := w.holds
	w.holds = nil
	w.data = w.changed(w.data, have, want).(object)
	w.holds = want
}

// changed returns a value that holds want. It reuses what it can of v, which holds have.
func (w *workspace) changed(v any, have, want tree) any {
	w.pace.step()
	from, to := branchOf(have), branchOf(want)
	switch {
	case to == noBranch:
		return want
	case from == to:
		return v
	case to.isList:
		return w.changedList(v, from, to)
	}
	data, isObject := v.(object)
	if !isObject || data == nil {
		data, from = make(object, len(to.names)), noBranch
		to.seenIn = w.adopt(data, 0, to)
	}
	i := 0
	for j, name := range to.names {
		for ; i < len(from.names) && from.names[i] < name; i++ {
			delete(data, from.names[i])
		}
		if i == len(from.names) || from.names[i] != name {
			data[name] = w.changed(nil, nil, to.parts[j])
			continue
		}
		if !shape.Identical(from.parts[i], to.parts[j]) {
			data[name] = w.changed(data[name], from.parts[i], to.parts[j])
		}
		i++
	}
	for _, name := range from.names[i:] {
		delete(data, name)
	}
	return data
}

func (w *workspace) changedList(v any, from, to *branch) any {
	old, _ := v.([]any)
	if !from.isList || len(old) != len(from.parts) {
		old = nil
	}
	list := old
	if len(old) != len(to.parts) || old == nil {
		list = make([]any, len(to.parts))
		v = list
		if len(list) > 0 { // an empty one has no address
			to.seenIn = w.adopt(v, len(list), to)
		}
	}
	// The items after an insertion or a removal have only moved.
	i, j := len(old), len(list)
	for ; i > 0 && j > 0 && shape.Identical(from.parts[i-1], to.parts[j-1]); i, j = i-1, j-1 {
		list[j-1] = old[i-1]
	}
	for k := range j {
		if k < i {
			list[k] = w.changed(old[k], from.parts[k], to.parts[k])
		} else {
			list[k] = w.changed(nil, nil, to.parts[k])
		}
	}
	return v
}

// adopt notes a map or a list that the workspace has just made.
func (w *workspace) adopt(v any, length int, held *branch) *container {
	c := &container{value: v, address: reflect.ValueOf(v).Pointer(), length: length, held: held}
	w.own[c.address] = c
	return c
}

// run calls steps on the data and returns what it then holds, sharing what it can with expected. It reports
// false if they fail, or leave something that cannot be stored.
func (w *workspace) run(steps func(object) error, expected tree) (result tree, ok bool) {
	w.holds = nil
	if steps(w.data) != nil {
		return nil, false
	}
	w.walk, w.visited, w.failed = w.walk+1, 0, false
	result, _ = w.record(w.data, expected, 0) // the steps cannot replace the root
	if w.failed {
		return nil, false
	}
	w.holds = result
	w.dropUnvisited()
	return result, true
}

// dropUnvisited frees the containers that are no longer in the data. Branches may still point to them.
func (w *workspace) dropUnvisited() {
	if len(w.own) == w.visited {
		return
	}
	maps.DeleteFunc(w.own, func(_ uintptr, c *container) bool {
		if c.walk != w.walk {
			*c = container{}
		}
		return c.value == nil
	})
}
