package shape

import "reflect"

// graphCopy is a copy whose parts refer to one another as those of its source do.
type graphCopy struct {
	source   *Checkpoint // which moves refers to; its user must release it
	moves    *relocation
	complete bool
}

// copyGraph copies src to the zero value dst, in time proportional to its memory.
func copyGraph(n *node, dst, src reflect.Value) graphCopy {
	saved := newCheckpoint(n, src, true)
	moves := &saved.moves
	moves.add(src.Addr(), dst.Addr())
	moves.cover(saved.blocks)
	complete := saved.writeTo(moves, forking)
	// If src lies inside a larger block that it refers to, it went there with that block.
	if moved := moves.translate(n.address, src.Addr()); moved.Pointer() != dst.Addr().Pointer() {
		dst.Set(moved.Elem())
	}
	return graphCopy{saved, moves, complete}
}

// Fork is a copy of a value that can be changed apart from it, and then take its
// place. Aliases work in the copy as they do in the value.
type Fork[T any] struct {
	// Data is the copy.
	Data *T
	// Partial is set if some value's own methods failed to copy it. It is zero in the copy.
	Partial bool

	root            *node
	moves           *relocation
	original, final *Checkpoint
}

// Fork copies *v. Release must follow.
func (p *Plan[T]) Fork(v *T) *Fork[T] {
	data := new(T)
	copied := copyGraph(p.root, valueAt(data), valueAt(v))
	return &Fork[T]{Data: data, Partial: !copied.complete, root: p.root, moves: copied.moves, original: copied.source}
}

// MayReachOriginal reports whether the copy can share something with the
// original, such as a pointer to private state, that leads back into the original.
func (f *Fork[T]) MayReachOriginal() bool { return f.root.sharesState }

// RestoreOriginal undoes the changes to the original since the fork.
func (f *Fork[T]) RestoreOriginal() { f.original.Restore() }

// Freeze notes the copy's present state for Commit. Later changes to it do not count.
func (f *Fork[T]) Freeze() {
	f.final = newCheckpoint(f.root, valueAt(f.Data), true)
	f.moves.reverse(&f.final.moves)
	f.moves = &f.final.moves
	f.moves.cover(f.final.blocks)
}

// Commit changes the original in place to the state at Freeze. What the copy
// took from the original is the original's memory again, and what it took from
// anywhere else is copied, so that two forks never come to share anything.
func (f *Fork[T]) Commit() { f.final.writeTo(f.moves, updating) }

// Release frees the fork's memory for the next one. It must not be used again.
func (f *Fork[T]) Release() {
	f.original.Release()
	if f.final != nil {
		f.final.Release()
	}
	*f = Fork[T]{}
}
