package broker

import "testing"

func TestABatchIsBoundedByRowsAndBytes(t *testing.T) {
	for size, want := range map[int]int{1: MostInBatch, fullBatch / 4: 4, 2 * fullBatch: 1} {
		more := make(chan int, 2*MostInBatch)
		for len(more) < cap(more) {
			more <- size
		}
		if got := len(Batch(size, more, func(size int) int { return size })); got != want {
			t.Errorf("a batch has %d rows of %d bytes, want %d", got, size, want)
		}
	}
}
