package broker

// A transaction stores up to mostInBatch rows, and takes no more once it has fullBatch bytes.
// PostgreSQL counts the upload of a statement as idle time, and ends a transaction that has been
// idle for a lease. So a batch must cross a slow link well within that.
const (
	MostInBatch = 250
	fullBatch   = 128 << 10
)

// Batch returns a batch of first, and of what can be taken from a channel without blocking.
// Only one goroutine may receive from it.
func Batch[T any](first T, more <-chan T, size func(T) int) []T {
	batch := []T{first}
	for bytes := size(first); len(more) > 0 && len(batch) < MostInBatch && bytes < fullBatch; {
		next := <-more
		batch, bytes = append(batch, next), bytes+size(next)
	}
	return batch
}
