package timeheap

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestItemsComeOutAsFromAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var heap Heap[int]
	var sorted []Item[int]
	for i := range 2000 {
		if heap.Len() == 0 || random.IntN(5) < 3 {
			at := time.Duration(random.IntN(20))
			heap.Push(at, i)
			sorted = append(sorted, Item[int]{At: at, Value: i})
			slices.SortStableFunc(sorted, func(a, b Item[int]) int { return cmp.Compare(a.At, b.At) })
			continue
		}
		if got := heap.Pop(); got.Value != sorted[0].Value {
			t.Fatalf("step %d gave %+v, want %+v", i, got, sorted[0])
		}
		sorted = sorted[1:]
	}
}
