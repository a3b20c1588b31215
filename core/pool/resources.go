package pool

import "context"

// Resources lends out a fixed set of items, such as connections, each to one borrower at a time.
// Borrowers are served in order of arrival. It is safe for concurrent use.
type Resources[T any] struct{ free chan T }

// NewResources lends out items. It panics if there is none.
func NewResources[T any](items ...T) *Resources[T] {
	if len(items) == 0 {
		panic("pool: NewResources needs at least one item")
	}
	r := &Resources[T]{make(chan T, len(items))}
	for _, item := range items {
		r.free <- item
	}
	return r
}

// With waits for an item, calls f with it, and takes it back however f ends, also by a panic. If
// ctx ends first, it returns the cause and takes nothing.
func (r *Resources[T]) With(ctx context.Context, f func(T) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	select {
	case item := <-r.free:
		defer func() { r.free <- item }()
		return f(item)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
