package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
)

// Scratch is a store in a temporary file. The file has no name, so however the program ends, it
// leaves nothing behind.
type Scratch struct {
	*shuffle.FileStore
	file *os.File
}

// NewScratch makes a store in a folder: by default, the system's for temporary files.
func NewScratch(folder string) (*Scratch, error) {
	folder = cmp.Or(folder, os.TempDir())
	file, err := os.CreateTemp(folder, "hocket-")
	if err != nil {
		return nil, fmt.Errorf("cannot keep temporary data in %s: %w; name another folder with --tmpdir", folder, errors.Unwrap(err))
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, err
	}
	return &Scratch{shuffle.NewFileStore(scratchFile{file, folder}), file}, nil
}

// Close frees the file's space.
func (s *Scratch) Close() error { return s.file.Close() }

type scratchFile struct {
	*os.File
	folder string
}

func (f scratchFile) WriteAt(data []byte, offset int64) (int, error) {
	n, err := f.File.WriteAt(data, offset)
	if err != nil {
		err = mr.Permanent(fmt.Errorf("cannot write in %s: %w; make room there, or name another folder with --tmpdir", f.folder, errors.Unwrap(err)))
	}
	return n, err
}
