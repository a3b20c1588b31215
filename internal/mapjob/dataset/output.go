package dataset

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
)

// Print writes the pairs that produce gives to w, one a line.
func Print(w io.Writer, format mr.LineFormat, produce func(shuffle.Sink) error) error {
	buffered := bufio.NewWriterSize(w, 128<<10)
	err := produce(func(key, value []byte) error {
		_, err := buffered.Write(format(buffered.AvailableBuffer(), key, value))
		return err
	})
	if err != nil {
		return err
	}
	return buffered.Flush()
}

// Folder is the place for a job's parts. They are written under a hidden name beside it, and the
// whole is then renamed.
type Folder struct {
	name, path string
	replace    bool
}

var outputName = regexp.MustCompile(`^(part-\d{5,}|_SUCCESS)$`)

// NewFolder checks, before any work is done, that a folder can be made. It must be absent or
// empty or, with replace, hold nothing but the output of an earlier job.
func NewFolder(name string, replace bool) (*Folder, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	f := &Folder{name, path, replace}
	if _, err := f.occupied(); err != nil {
		return nil, err
	}
	staging, err := f.stage()
	if err != nil {
		return nil, err
	}
	return f, os.Remove(staging)
}

// occupied reports whether there is earlier output to replace.
func (f *Folder) occupied() (bool, error) {
	entries, err := os.ReadDir(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("cannot use %s as the output folder: %w", f.name, errors.Unwrap(err))
	}
	for _, entry := range entries {
		if entry.IsDir() || !outputName.MatchString(entry.Name()) {
			return false, fmt.Errorf("%s already exists, and holds %s, which no job wrote; name a new folder", f.name, entry.Name())
		}
	}
	if len(entries) > 0 && !f.replace {
		return false, fmt.Errorf("%s already exists; name a new folder, or pass --force to replace it", f.name)
	}
	return len(entries) > 0, nil
}

// stage makes a hidden folder in the nearest parent that exists.
func (f *Folder) stage() (string, error) {
	parent := filepath.Dir(f.path)
	for _, err := os.Stat(parent); errors.Is(err, fs.ErrNotExist); _, err = os.Stat(parent) {
		parent = filepath.Dir(parent)
	}
	staging := filepath.Join(parent, ".hocket-"+rand.Text())
	if err := os.Mkdir(staging, 0o777); err != nil {
		return "", fmt.Errorf("cannot create %s: %w", f.name, errors.Unwrap(err))
	}
	return staging, nil
}

// Write makes the folder, whole or not at all.
func (f *Folder) Write(ctx context.Context, store shuffle.Store, output mr.Output, format mr.LineFormat) error {
	staging, err := f.stage()
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	writers, writeCtx := errgroup.WithContext(ctx)
	writers.SetLimit(runtime.GOMAXPROCS(0))
	for part := range output.Parts {
		writers.Go(func() error {
			return writePart(filepath.Join(staging, fmt.Sprintf("part-%05d", part)), format, func(sink shuffle.Sink) error {
				return output.EachOfPart(writeCtx, store, part, sink)
			})
		})
	}
	err = cmp.Or(writers.Wait(), ctx.Err())
	if err == nil {
		err = os.WriteFile(filepath.Join(staging, "_SUCCESS"), nil, 0o666)
	}
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", f.name, onPath.Err)
	} else if err != nil {
		return err
	}
	return f.commit(staging)
}

func writePart(path string, format mr.LineFormat, produce func(shuffle.Sink) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err = Print(file, format, produce); err == nil {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}

func (f *Folder) commit(staging string) error {
	occupied, err := f.occupied()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o777); err != nil {
		return err
	}
	old := staging + "-old"
	if occupied {
		if err := os.Rename(f.path, old); err != nil {
			return err
		}
	}
	// Unlike os.Rename, the system call takes the place of an empty folder, and of no other.
	if err := syscall.Rename(staging, f.path); err != nil {
		err = fmt.Errorf("cannot create %s: %w", f.name, err)
		if occupied {
			return errors.Join(err, os.Rename(old, f.path))
		}
		return err
	}
	return os.RemoveAll(old)
}
