package shape

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/keepblox-go/keepblox/internal/delta"
)

// Track does the work of Diff and of Copy in one walk. It returns log followed by the edits from *copied to
// *live, and then makes those same changes in *copied, which must be a copy that is not a Graph. Parts that
// are not stored may stay as they were.
//
// It is for a caller that keeps the game waiting, so it does only what is about as quick as a copy. It changes
// nothing and reports false where Diff would, if the edits would be over limit bytes, or if it would have to
// call one of the game's marshalers.
//
// If result is not zero, the edits are right but *copied is not, and the caller must make a new copy.
func (p *Plan[T]) Track(
	copied, live *T, kept UnknownFields, log delta.Log, limit int,
) (_ delta.Log, result Copied, ok bool) {
	n, a := p.stored(copied)
	_, b := p.stored(live)
	if p.slowToCompare || !canDiff(n, a, b) {
		return log, Copied{}, false
	}
	d := differ{newEncoder(nil, MaxDepth)}
	defer d.release()
	d.tracking, d.limit = true, limit
	if !d.write(n, a, b, p.rootPlace(kept)) {
		return log, Copied{}, false
	}
	if len(d.spans) == 0 {
		return log, Copied{}, true
	}
	return log.With(d.out, d.spans), copyEdited(n, a, b, d.paths), true
}

// HasUnstored reports whether T has a field that is not stored, and that Track may so leave behind.
func (p *Plan[T]) HasUnstored() bool { return p.hasUnstored }

// slowToCompare reports whether comparing two values takes far longer than copying one.
func (n *node) slowToCompare() bool {
	return n.scope == stored && (n.layout == message || n.layout == opaque && n.copier.equal == nil)
}

// editedPaths are the paths of the edits that a differ has written, one after another.
type editedPaths struct {
	steps trail
	ends  []int // of each path in steps
}

func (p *editedPaths) add(path trail) {
	p.steps = append(p.steps, path...)
	p.ends = append(p.ends, len(p.steps))
}

func (p *editedPaths) at(i int) trail {
	if i == 0 {
		return p.steps[:p.ends[0]]
	}
	return p.steps[p.ends[i-1]:p.ends[i]]
}

// keep drops all but the first paths.
func (p *editedPaths) keep(count int) {
	end := 0
	if count > 0 {
		end = p.ends[count-1]
	}
	clear(p.steps[end:])
	p.steps, p.ends = p.steps[:end], p.ends[:count]
}

// copyEdited copies what lies at the paths from src to dst.
func copyEdited(n *node, dst, src reflect.Value, paths editedPaths) Copied {
	c := newCopier(n, src, false)
	var whole trail // the last place that was copied whole
	for i := range paths.ends {
		path := paths.at(i)
		if i > 0 && len(path) >= len(whole) && slices.Equal(path[:len(whole)], whole) {
			continue
		}
		whole = path[:len(path)-c.along(n, dst, src, path)]
	}
	return c.release()
}

// along follows a path into both values for as far as it easily can, and copies all that lies there. It
// returns how many steps were left.
func (c *copier) along(n *node, dst, src reflect.Value, path trail) (left int) {
	if len(path) > 0 && !c.lost {
		if left, stepped := c.step(n, dst, src, path); stepped {
			return left
		}
	}
	c.copy(n, dst, src)
	return len(path)
}

// step calls along for the part that a path leads into, unless the two values differ in more than their parts.
func (c *copier) step(n *node, dst, src reflect.Value, path trail) (left int, stepped bool) {
	next := path[0]
	switch {
	case n.layout == dynamic:
		return c.stepInAny(dst.Interface(), src.Interface(), path)
	case n.form != asLayout, n.isReference() && (dst.IsNil() || src.IsNil()):
	case n.layout == pointer:
		return c.along(n.elem, dst.Elem(), src.Elem(), path), true
	case n.layout == record:
		i := slices.IndexFunc(n.fields, func(f *field) bool { return f.name == next.name })
		if i >= 0 && n.fields[i].indirect == 0 {
			f := n.fields[i]
			return c.along(f.node, f.in(dst), f.in(src), path[1:]), true
		}
	case n.layout == mapping:
		return c.stepInMap(n, dst, src, path)
	case dst.Len() == src.Len() && next.index >= 0 && next.index < src.Len():
		return c.along(n.elem, dst.Index(next.index), src.Index(next.index), path[1:]), true
	}
	return 0, false
}

func (c *copier) stepInAny(dst, src any, path trail) (left int, stepped bool) {
	if src == nil || reflect.TypeOf(dst) != reflect.TypeOf(src) {
		return 0, false
	}
	held := anyNode.nodeOfHeld(src)
	if held != objectNode && held != listNode {
		return 0, false
	}
	return c.step(held, reflect.ValueOf(dst), reflect.ValueOf(src), path)
}

func (c *copier) stepInMap(n *node, dst, src reflect.Value, path trail) (left int, stepped bool) {
	key := c.scratch.take(n.key, 1).at(0)
	if n.elem.pinned || !setKey(n.keys, key, path[0].name) {
		return 0, false
	}
	is := src.MapIndex(key)
	if !is.IsValid() {
		dst.SetMapIndex(key, reflect.Value{})
		return len(path) - 1, true
	}
	own := c.scratch.take(n.elem, 1).at(0)
	own.SetZero()
	rest := path[1:]
	if was := dst.MapIndex(key); was.IsValid() {
		own.Set(was)
		left = c.along(n.elem, own, c.keep(n.elem, is), rest)
	} else {
		left = len(rest)
		c.copy(n.elem, own, c.keep(n.elem, is))
	}
	dst.SetMapIndex(key, own)
	return left, true
}

// setKey sets a key to the one that is stored under a name. It reports false for keys with marshalers.
func setKey(keys form, key reflect.Value, name string) bool {
	switch keys {
	case asString:
		key.SetString(name)
		return true
	case asInt:
		number, err := strconv.ParseInt(name, 10, 64)
		key.SetInt(number)
		return err == nil
	case asUint:
		number, err := strconv.ParseUint(name, 10, 64)
		key.SetUint(number)
		return err == nil
	}
	return false
}
