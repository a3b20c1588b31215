package pool

import "time"

// backoffHeap hands out jobs by due time, and in order of arrival within one instant. It exists
// because container/heap allocates on every push.
type backoffHeap struct {
	items  []backoff
	pushed uint64
}

type backoff struct {
	ticket Ticket
	due    time.Duration
	order  uint64
}

func (h *backoffHeap) less(i, j int) bool {
	a, b := &h.items[i], &h.items[j]
	return a.due < b.due || a.due == b.due && a.order < b.order
}

func (h *backoffHeap) push(due time.Duration, ticket Ticket) {
	h.pushed++
	h.items = append(h.items, backoff{ticket, due, h.pushed})
	for i := len(h.items) - 1; i > 0 && h.less(i, (i-1)/2); i = (i - 1) / 2 {
		h.items[i], h.items[(i-1)/2] = h.items[(i-1)/2], h.items[i]
	}
}

func (h *backoffHeap) pop() Ticket {
	top, last := h.items[0].ticket, len(h.items)-1
	h.items[0] = h.items[last]
	h.items = h.items[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && h.less(child+1, child) {
			child++
		}
		if !h.less(child, i) {
			break
		}
		h.items[i], h.items[child] = h.items[child], h.items[i]
	}
	return top
}
