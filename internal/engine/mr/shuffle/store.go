// Package shuffle sorts and groups more key/value pairs than fit in memory.
//
// A [Buffer] or a [Folder] gathers pairs by key. When full, it hands them, partitioned and sorted,
// to a [Spill], which writes one [Run] for each partition to a [Store]. A [Merger] reads runs back
// as [Groups]. Throughout, the values of a key keep the order in which they came, and no step
// holds all the values of a key at once.
package shuffle

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"sync"
)

// Store keeps named byte streams, called blobs. It must be safe for concurrent use. A blob is
// written once, and read only after its writer has been closed. Names consist of lower-case
// letters, digits and hyphens.
type Store interface {
	Create(ctx context.Context, name string) (io.WriteCloser, error)
	// Open reads size bytes of a blob, from offset.
	Open(ctx context.Context, name string, offset, size int64) (io.ReadCloser, error)
	// Remove frees a blob that will not be read again. Failing to is no error: the store's owner
	// disposes of all that is left when the job ends.
	Remove(ctx context.Context, name string)
}

// MemoryStore is a [Store] in memory. The zero value is ready for use.
type MemoryStore struct{ blobs sync.Map }

type memoryBlob struct{ bytes.Buffer }

func (*memoryBlob) Close() error { return nil }

// Create implements [Store].
func (s *MemoryStore) Create(_ context.Context, name string) (io.WriteCloser, error) {
	blob := new(memoryBlob)
	s.blobs.Store(name, blob)
	return blob, nil
}

// Open implements [Store].
func (s *MemoryStore) Open(_ context.Context, name string, offset, size int64) (io.ReadCloser, error) {
	blob, ok := s.blobs.Load(name)
	if !ok {
		return nil, missing(name)
	}
	return io.NopCloser(bytes.NewReader(blob.(*memoryBlob).Bytes()[offset : offset+size])), nil
}

// Remove implements [Store].
func (s *MemoryStore) Remove(_ context.Context, name string) { s.blobs.Delete(name) }

func missing(name string) error { return fmt.Errorf("blob %s: %w", name, fs.ErrNotExist) }
