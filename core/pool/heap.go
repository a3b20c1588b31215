package pool

// heap hands out values by lowest key, and in order of arrival among equal keys. It exists because
// container/heap allocates on every push.
type heap[V any] struct {
	items  []heapItem[V]
	pushed uint64
}

type heapItem[V any] struct {
	value V
	key   int64
	order uint64
}

func (h *heap[V]) less(i, j int) bool {
	a, b := &h.items[i], &h.items[j]
	return a.key < b.key || a.key == b.key && a.order < b.order
}

func (h *heap[V]) push(key int64, value V) {
	h.pushed++
	h.items = append(h.items, heapItem[V]{value, key, h.pushed})
	for i := len(h.items) - 1; i > 0 && h.less(i, (i-1)/2); i = (i - 1) / 2 {
		h.items[i], h.items[(i-1)/2] = h.items[(i-1)/2], h.items[i]
	}
}

func (h *heap[V]) pop() V {
	top, last := h.items[0].value, len(h.items)-1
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
