package pool

import (
	"container/heap"
	"time"
)

// backoffHeap hands out jobs by due time, and in order of arrival within one instant. Its items do
// not pass through Push and Pop, where putting one in an interface would allocate.
type backoffHeap struct {
	items  []backoff
	pushed uint64
}

type backoff struct {
	ticket Ticket
	due    time.Duration
	order  uint64
}

func (h *backoffHeap) Len() int      { return len(h.items) }
func (h *backoffHeap) Swap(i, j int) { h.items[i], h.items[j] = h.items[j], h.items[i] }
func (h *backoffHeap) Push(any)      {}
func (h *backoffHeap) Pop() any      { return nil }

func (h *backoffHeap) Less(i, j int) bool {
	a, b := &h.items[i], &h.items[j]
	return a.due < b.due || a.due == b.due && a.order < b.order
}

func (h *backoffHeap) push(due time.Duration, ticket Ticket) {
	h.pushed++
	h.items = append(h.items, backoff{ticket, due, h.pushed})
	heap.Push(h, nil)
}

func (h *backoffHeap) pop() Ticket {
	top := h.items[0].ticket
	heap.Pop(h)
	h.items = h.items[:len(h.items)-1]
	return top
}
