package shuffle

import (
	"context"
	"fmt"
	"io"
	"sync"
)

const extentSize = 256 << 10

// File is the storage under a [FileStore]. An *os.File is one.
type File interface {
	io.ReaderAt
	io.WriterAt
}

// FileStore is a [Store] inside one file, which it divides into extents and reuses. So a job needs
// one descriptor however many runs it merges, and if that file is unlinked, nothing can outlive
// the process.
type FileStore struct {
	file File

	mu    sync.Mutex
	blobs map[string]*fileBlob
	free  []int64
	end   int64
}

// NewFileStore returns a store that overwrites file from its start.
func NewFileStore(file File) *FileStore {
	return &FileStore{file: file, blobs: map[string]*fileBlob{}}
}

type fileBlob struct {
	store   *FileStore
	extents []int64
	size    int64
	// holders counts the blob's name, its writer and its readers. An attempt that has been
	// overtaken may still be reading a blob that has lost its name.
	holders int
}

// Create implements [Store].
func (s *FileStore) Create(_ context.Context, name string) (io.WriteCloser, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.blobs[name] = &fileBlob{store: s, holders: 2}
	return s.blobs[name], nil
}

// Open implements [Store].
func (s *FileStore) Open(_ context.Context, name string, offset, size int64) (io.ReadCloser, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	blob := s.blobs[name]
	if blob == nil {
		return nil, missing(name)
	}
	blob.holders++
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(blob, offset, size), blob}, nil
}

// Remove implements [Store].
func (s *FileStore) Remove(_ context.Context, name string) {
	s.mu.Lock()
	blob := s.blobs[name]
	delete(s.blobs, name)
	s.mu.Unlock()
	if blob != nil {
		blob.Close()
	}
}

func (s *FileStore) allocate() (extent int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.free) - 1; last >= 0 {
		extent, s.free = s.free[last], s.free[:last]
		return extent
	}
	s.end += extentSize
	return s.end - extentSize
}

func (b *fileBlob) Write(data []byte) (int, error) {
	for b.size+int64(len(data)) > int64(len(b.extents))*extentSize {
		b.extents = append(b.extents, b.store.allocate())
	}
	n, err := b.transfer(b.store.file.WriteAt, data, b.size)
	b.size += int64(n)
	return n, err
}

func (b *fileBlob) ReadAt(data []byte, offset int64) (int, error) {
	return b.transfer(b.store.file.ReadAt, data, offset)
}

func (b *fileBlob) Close() error {
	b.store.mu.Lock()
	defer b.store.mu.Unlock()
	b.holders--
	if b.holders == 0 {
		b.store.free = append(b.store.free, b.extents...)
	}
	return nil
}

// transfer reads or writes the blob at offset, extent by extent.
func (b *fileBlob) transfer(move func([]byte, int64) (int, error), data []byte, offset int64) (done int, err error) {
	for done < len(data) {
		extent, within := b.extents[offset/extentSize], offset%extentSize
		part := data[done:min(len(data), done+int(extentSize-within))]
		if n, err := move(part, extent+within); n < len(part) {
			return done + n, fmt.Errorf("temporary data: %w", err)
		}
		done += len(part)
		offset += int64(len(part))
	}
	return done, nil
}
