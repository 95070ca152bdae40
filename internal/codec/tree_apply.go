package codec

import (
	"slices"

	"github.com/keepblox-go/keepblox/internal/shape"
)

// withEdits returns a tree after the edits that a Diff has found. It reports false if one of them does not fit.
func withEdits(root tree, edits []byte, p *pace) (_ tree, ok bool) {
	parsed, err := shape.Parse(edits, p.pause)
	if err != nil {
		return nil, false
	}
	list, _ := parsed.([]any)
	e := treeEditor{pace: p, copies: map[*branch]bool{}}
	for _, item := range list {
		edit, _ := item.(object)
		path, _ := edit["k"].([]any)
		root, ok = e.apply(root, path, edit)
		if !ok {
			return nil, false
		}
	}
	return root, true
}

// treeEditor makes edits in copies of the branches that they touch. It copies each only once.
type treeEditor struct {
	pace   *pace
	copies map[*branch]bool
}

func (e treeEditor) editable(b *branch) *branch {
	if !e.copies[b] {
		b = &branch{b.isList, b.names, slices.Clone(b.parts), b.seenIn}
		e.copies[b] = true
	}
	return b
}

// apply returns t after an edit, whose path from t on is given.
func (e treeEditor) apply(t tree, path []any, edit object) (_ tree, ok bool) {
	e.pace.step()
	value, hasValue := edit["v"]
	_, isSplice := edit["a"]
	if len(path) == 0 && !isSplice {
		return treeOf(value, t, e.pace), hasValue
	}
	b, isBranch := t.(*branch)
	if !isBranch {
		return nil, false
	}
	b = e.editable(b)
	if len(path) == 0 {
		return b, e.splice(b, edit)
	}
	i, ok := 0, false
	switch step := path[0].(type) {
	case int64:
		i, ok = int(step)-1, b.isList && step >= 1 && step <= int64(len(b.parts))
	case string:
		i, ok = slices.BinarySearch(b.names, step)
		if !b.isList && len(path) == 1 && !isSplice && ok != hasValue {
			e.addOrRemove(b, i, step, edit)
			return b, true
		}
	}
	if ok {
		b.parts[i], ok = e.apply(b.parts[i], path[1:], edit)
	}
	return b, ok
}

// addOrRemove adds a member at index i if the edit has a value, and otherwise removes the one that is there.
func (e treeEditor) addOrRemove(b *branch, i int, name string, edit object) {
	if value, adds := edit["v"]; adds {
		b.names = slices.Concat(b.names[:i], []string{name}, b.names[i:]) // other branches share the names
		b.parts = slices.Insert(b.parts, i, treeOf(value, nil, e.pace))
	} else {
		b.names = slices.Concat(b.names[:i], b.names[i+1:])
		b.parts = slices.Delete(b.parts, i, i+1)
	}
}

func (e treeEditor) splice(b *branch, edit object) (ok bool) {
	at, _ := edit["a"].(int64)
	count, _ := edit["n"].(int64)
	start, end := int(at-1), int(at-1+count)
	if !b.isList || start < 0 || end < start || end > len(b.parts) {
		return false
	}
	items, _ := edit["v"].([]any)
	neighbour := b.item(start - 1)
	for i, item := range items {
		items[i] = treeOf(item, neighbour, e.pace)
		neighbour = items[i]
	}
	b.parts = slices.Replace(b.parts, start, end, items...)
	return true
}
