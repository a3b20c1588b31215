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
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
)

// Layout is how pairs are written as text.
type Layout struct {
	Header []byte
	Line   mr.LineFormat
}

// Print writes the header to w, and then the pairs that produce gives.
func (l Layout) Print(w io.Writer, produce func(shuffle.Sink) error) error {
	buffered := bufio.NewWriterSize(w, 128<<10)
	_, _ = buffered.Write(l.Header) // an error sticks
	err := produce(func(key, value []byte) error {
		_, err := buffered.Write(l.Line(buffered.AvailableBuffer(), key, value))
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
	// fixed: the folder cannot be renamed, as a mount point cannot, so the parts move into it.
	fixed bool
}

const (
	successName   = "_SUCCESS"
	stagingPrefix = ".hocket-"
)

var outputName = regexp.MustCompile(`^(part-\d{5,}|_SUCCESS)$`)

// NewFolder checks, before any work is done, that a folder can be made. It must be absent or
// empty or, with replace, hold nothing but the output of an earlier job, and none of the inputs.
func NewFolder(name string, replace bool, inputs ...File) (*Folder, error) {
	path, err := resolve(name)
	if err != nil {
		return nil, err
	}
	f := &Folder{name: name, path: path, replace: replace}
	f.fixed = f.isFixed()
	old, err := f.earlierOutput()
	if err := Protect(inputs, old...); err != nil {
		return nil, fmt.Errorf("%w; name another folder for -o", err)
	}
	if err != nil {
		return nil, err
	}
	staging, err := f.stage()
	if err != nil {
		return nil, err
	}
	return f, os.Remove(staging)
}

// resolve gives the absolute path of a file or folder, through links as far as it exists.
func resolve(name string) (string, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target, nil
	}
	parent, err := resolve(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// Holds reports whether a path lies in the folder.
func (f *Folder) Holds(name string) bool {
	path, err := resolve(name)
	return name != "" && err == nil && strings.HasPrefix(path+"/", f.path+"/")
}

// isFixed tries to move something out of the folder, which fails for every kind of mount, and where
// the parent is not ours. The current folder is fixed too: the user's shell would stay in the old one.
func (f *Folder) isFixed() bool {
	if here, _ := resolve("."); here == f.path {
		return true
	}
	name := stagingPrefix + rand.Text()
	inside, beside := filepath.Join(f.path, name), filepath.Join(filepath.Dir(f.path), name)
	if os.Mkdir(inside, 0o700) != nil {
		return false
	}
	defer os.Remove(inside)
	defer os.Remove(beside)
	return os.Rename(inside, beside) != nil
}

// earlierOutput gives the paths of what an earlier job left, and an error if the folder may not be used.
func (f *Folder) earlierOutput() (paths []string, err error) {
	entries, err := os.ReadDir(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot use %s as the output folder: %w", f.name, errors.Unwrap(err))
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case f.fixed && (name == "lost+found" || strings.HasPrefix(name, stagingPrefix)):
		case entry.IsDir() || !outputName.MatchString(name):
			return nil, fmt.Errorf("%s already exists, and holds %s, which no job wrote; name a new folder", f.name, name)
		default:
			paths = append(paths, filepath.Join(f.path, name))
		}
	}
	if len(paths) > 0 && !f.replace {
		err = fmt.Errorf("%s already exists; name a new folder, or pass --force to replace it", f.name)
	}
	return paths, err
}

// stage makes a hidden folder in the nearest parent that exists, or in a fixed folder itself.
func (f *Folder) stage() (string, error) {
	parent := filepath.Dir(f.path)
	if f.fixed {
		parent = f.path
	}
	for _, err := os.Stat(parent); errors.Is(err, fs.ErrNotExist); _, err = os.Stat(parent) {
		parent = filepath.Dir(parent)
	}
	staging := filepath.Join(parent, stagingPrefix+rand.Text())
	if err := os.Mkdir(staging, 0o777); err != nil {
		return "", fmt.Errorf("cannot create %s: %w", f.name, errors.Unwrap(err))
	}
	return staging, nil
}

// Write makes the folder, whole or not at all.
func (f *Folder) Write(ctx context.Context, store shuffle.Store, output mr.Output, layout Layout) error {
	staging, err := f.stage()
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	writers, writeCtx := errgroup.WithContext(ctx)
	writers.SetLimit(runtime.GOMAXPROCS(0))
	for part := range output.Parts {
		writers.Go(func() error {
			return writePart(filepath.Join(staging, fmt.Sprintf("part-%05d", part)), layout, func(sink shuffle.Sink) error {
				return output.EachOfPart(writeCtx, store, part, sink)
			})
		})
	}
	err = cmp.Or(writers.Wait(), ctx.Err())
	if err == nil {
		err = os.WriteFile(filepath.Join(staging, successName), nil, 0o666)
	}
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", f.name, onPath.Err)
	} else if err != nil {
		return err
	}
	return f.commit(staging)
}

func writePart(path string, layout Layout, produce func(shuffle.Sink) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	err = layout.Print(file, produce)
	if err == nil {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}

func (f *Folder) commit(staging string) error {
	earlier, err := f.earlierOutput()
	if err != nil {
		return err
	} else if f.fixed {
		return f.moveIn(staging, earlier)
	}
	occupied := len(earlier) > 0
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

// moveIn replaces the files one by one. _SUCCESS, whose name sorts first, goes first and comes last,
// so it is there only when the parts are whole.
func (f *Folder) moveIn(staging string, earlier []string) error {
	for _, path := range earlier {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(staging)
	if err != nil {
		return err
	}
	for _, entry := range slices.Backward(entries) {
		if err := os.Rename(filepath.Join(staging, entry.Name()), filepath.Join(f.path, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
