package codec

import (
	"maps"
	"slices"

	"github.com/keepblox-go/keepblox/internal/shape"
)

// A tree is parsed JSON that never changes. It is a scalar, as shape.Parse gives one, or a *branch. Trees share
// the branches in which they do not differ, so one more costs little memory, and two are quickly compared.
type tree = any

// branch is an object or a list in a tree.
type branch struct {
	isList bool
	names  []string // an object's, in order
	parts  []tree
	// seenIn is the container in which a workspace last found this branch. It is only a hint, which no one else
	// uses, and is the one field that changes.
	seenIn *container
}

// noBranch stands in where a tree has no branch to compare with.
var noBranch = new(branch)

func branchOf(t tree) *branch {
	if b, isBranch := t.(*branch); isBranch {
		return b
	}
	return noBranch
}

// member returns the part of an object that has a name, or nil.
func (b *branch) member(name string) tree {
	if i, found := slices.BinarySearch(b.names, name); found {
		return b.parts[i]
	}
	return nil
}

// item returns the part of a list that has an index, or nil.
func (b *branch) item(i int) tree {
	if b.isList && i >= 0 && i < len(b.parts) {
		return b.parts[i]
	}
	return nil
}

// namesOf returns the names of an object in order. They are like's own slice, if it has the same.
func namesOf(data object, like *branch) []string {
	lacks := func(name string) bool {
		_, found := data[name]
		return !found
	}
	if len(data) == len(like.names) && !slices.ContainsFunc(like.names, lacks) {
		return like.names
	}
	names := slices.AppendSeq(make([]string, 0, len(data)), maps.Keys(data))
	slices.Sort(names)
	return names
}

// treeOf returns a parsed value as a tree, which shares what it can with like.
func treeOf(parsed any, like tree, p *pace) tree {
	p.step()
	model, made := branchOf(like), branch{}
	switch v := parsed.(type) {
	case object:
		made.names, made.parts = namesOf(v, model), make([]tree, len(v))
		for i, name := range made.names {
			made.parts[i] = treeOf(v[name], model.member(name), p)
		}
	case []any:
		made.isList, made.parts = true, make([]tree, len(v))
		for i, item := range v {
			itemModel := model.item(i)
			if itemModel == nil && i > 0 {
				itemModel = made.parts[i-1] // the items of a list usually have the same names
			}
			made.parts[i] = treeOf(item, itemModel, p)
		}
	default:
		if shape.Identical(parsed, like) {
			return like
		}
		return parsed
	}
	sameKind := model != noBranch && made.isList == model.isList && slices.Equal(made.names, model.names)
	if sameKind && slices.EqualFunc(made.parts, model.parts, shape.Identical) {
		return model
	}
	return new(made)
}

// parsedFrom is the reverse of treeOf.
func parsedFrom(t tree) any {
	b, isBranch := t.(*branch)
	if !isBranch {
		return t
	}
	if b.isList {
		list := make([]any, len(b.parts))
		for i, part := range b.parts {
			list[i] = parsedFrom(part)
		}
		return list
	}
	data := make(object, len(b.parts))
	for i, name := range b.names {
		data[name] = parsedFrom(b.parts[i])
	}
	return data
}

// equalTrees compares two trees. If loose is set, it does not tell 1 from 1.0 or [] from {}.
func equalTrees(a, b tree, loose bool, p *pace) bool {
	if shape.Identical(a, b) {
		return true
	}
	p.step()
	x, y := branchOf(a), branchOf(b)
	switch {
	case x == noBranch || y == noBranch:
		return loose && shape.EqualScalars(a, b)
	case x.isList != y.isList:
		return loose && len(x.parts) == 0 && len(y.parts) == 0
	}
	equal := func(a, b tree) bool { return equalTrees(a, b, loose, p) }
	return slices.Equal(x.names, y.names) && slices.EqualFunc(x.parts, y.parts, equal)
}

// pace calls a pause function after each stretch of a walk.
type pace struct {
	pause func()
	steps int
}

func (p *pace) step() {
	const stretch = 2048 // values, which take about as long as the stretches of package shape
	p.steps++
	if p.steps%stretch == 0 && p.pause != nil {
		p.pause()
	}
}
