package task

import "slices"

// Queue is a first-in, first-out list that gives its memory back as it empties.
type Queue[T any] struct {
	items []T
	head  int
}

const keptCapacity = 16

// Len is the number of items.
func (q *Queue[T]) Len() int { return len(q.items) - q.head }

// Push adds an item at the back.
func (q *Queue[T]) Push(item T) {
	if len(q.items) == cap(q.items) && q.head > len(q.items)/2 {
		kept := copy(q.items, q.items[q.head:])
		clear(q.items[kept:])
		q.items, q.head = q.items[:kept], 0
	}
	q.items = append(q.items, item)
}

// PushFront adds an item before all others.
func (q *Queue[T]) PushFront(item T) { q.items = slices.Insert(q.items, q.head, item) }

// Peek returns the front item.
func (q *Queue[T]) Peek() T { return q.items[q.head] }

// Pop removes the front item.
func (q *Queue[T]) Pop() T {
	var zero T
	item := q.items[q.head]
	q.items[q.head] = zero
	q.head++
	if q.head == len(q.items) {
		q.items, q.head = q.items[:0], 0
		if cap(q.items) > keptCapacity {
			q.items = nil
		}
	}
	return item
}
