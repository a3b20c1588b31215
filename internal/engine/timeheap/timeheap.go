// Package timeheap is a priority queue of values by time. Unlike container/heap it allocates nothing
// for an item and makes no indirect calls, which matters where millions of requests pass through.
package timeheap

import "time"

// Item is a value with its time.
type Item[T any] struct {
	At    time.Duration
	Value T
	order uint64
}

func (a *Item[T]) before(b *Item[T]) bool { return a.At < b.At || a.At == b.At && a.order < b.order }

// Heap gives the earliest item first and, within one instant, the one that was pushed first.
type Heap[T any] struct {
	items  []Item[T]
	pushed uint64
}

// Len is the number of items.
func (h *Heap[T]) Len() int { return len(h.items) }

// First is the item that Pop would take. The heap must not be empty.
func (h *Heap[T]) First() Item[T] { return h.items[0] }

// Push adds a value.
func (h *Heap[T]) Push(at time.Duration, value T) {
	h.pushed++
	item := Item[T]{at, value, h.pushed}
	h.items = append(h.items, item)
	i := len(h.items) - 1
	for i > 0 && at < h.items[(i-1)/2].At {
		h.items[i] = h.items[(i-1)/2]
		i = (i - 1) / 2
	}
	h.items[i] = item
}

// Pop takes the first item. The heap must not be empty.
func (h *Heap[T]) Pop() Item[T] {
	items, last := h.items, len(h.items)-1
	first, moved, i := items[0], items[last], 0
	for child := 1; child < last; child = 2*i + 1 {
		if child+1 < last && items[child+1].before(&items[child]) {
			child++
		}
		if moved.before(&items[child]) {
			break
		}
		items[i] = items[child]
		i = child
	}
	items[i] = moved
	h.items = items[:last]
	return first
}
