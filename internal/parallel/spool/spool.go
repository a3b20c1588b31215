// Package spool holds output until it can be printed: a little in memory, the rest on disk.
package spool

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
)

const (
	blockSize = 256 << 10
	// So much stays in memory, for one spool and for all of a store.
	spoolMemory = 256 << 10
	storeMemory = 8 << 20
)

// Store is the room that spools share. However many there are, they use one file, which has no
// name and so is never left behind. The zero Store is ready, and safe for concurrent use.
type Store struct {
	// Dir is where the file goes; by default $TMPDIR.
	Dir string

	inMemory atomic.Int64
	mutex    sync.Mutex
	file     *os.File
	size     int64
	free     []int64
}

// Close frees the file.
func (s *Store) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.file != nil {
		s.file.Close()
	}
}

// allocate returns the offset of a block.
func (s *Store) allocate() (int64, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if last := len(s.free) - 1; last >= 0 {
		block := s.free[last]
		s.free = s.free[:last]
		return block, nil
	}
	if s.file == nil {
		file, err := os.CreateTemp(s.Dir, "hocket-output-")
		if err != nil {
			return 0, err
		}
		s.file = file
		if err := os.Remove(file.Name()); err != nil {
			return 0, err
		}
	}
	s.size += blockSize
	return s.size - blockSize, nil
}

func (s *Store) explain(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	dir := s.Dir
	if dir == "" {
		dir = os.TempDir()
	}
	return fmt.Errorf("cannot keep the output of jobs in %s: %w; make room, choose another folder with --tmpdir, or use --line-buffer", dir, err)
}

// Spool is a sequence of bytes in a Store. It is not safe for concurrent use.
type Spool struct {
	Store *Store

	head    []byte
	blocks  []int64
	spilled int64
}

// Write adds data at the end.
func (s *Spool) Write(data []byte) (int, error) {
	if s.spilled == 0 && len(s.head)+len(data) <= spoolMemory && s.Store.inMemory.Load() < storeMemory {
		s.Store.inMemory.Add(int64(len(data)))
		s.head = append(s.head, data...)
		return len(data), nil
	}
	written := 0
	for written < len(data) {
		if s.spilled == int64(len(s.blocks))*blockSize {
			block, err := s.Store.allocate()
			if err != nil {
				return written, s.Store.explain(err)
			}
			s.blocks = append(s.blocks, block)
		}
		used := s.spilled % blockSize
		piece := data[written:min(len(data), written+int(blockSize-used))]
		if _, err := s.Store.file.WriteAt(piece, s.blocks[len(s.blocks)-1]+used); err != nil {
			return written, s.Store.explain(err)
		}
		written += len(piece)
		s.spilled += int64(len(piece))
	}
	return written, nil
}

var buffers = sync.Pool{New: func() any { return new([blockSize]byte) }}

// Drain writes everything to w, and leaves the spool empty even if that fails.
func (s *Spool) Drain(w io.Writer) error {
	defer s.Reset()
	if len(s.head) > 0 {
		if _, err := w.Write(s.head); err != nil {
			return err
		}
	}
	if s.spilled == 0 {
		return nil
	}
	buffer := buffers.Get().(*[blockSize]byte)
	defer buffers.Put(buffer)
	for i, block := range s.blocks {
		piece := buffer[:min(blockSize, s.spilled-int64(i)*blockSize)]
		if _, err := s.Store.file.ReadAt(piece, block); err != nil {
			return s.Store.explain(err)
		}
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

// Reset empties the spool, and gives its room back.
func (s *Spool) Reset() {
	s.Store.inMemory.Add(-int64(len(s.head)))
	if len(s.blocks) > 0 {
		s.Store.mutex.Lock()
		s.Store.free = append(s.Store.free, s.blocks...)
		s.Store.mutex.Unlock()
	}
	*s = Spool{Store: s.Store}
}
