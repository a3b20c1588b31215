package broker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const folderPrefix = "hocket-run-"

// NewFolder makes the [Run.Folder] of a run, inside a folder that all workers see at the same path.
// It is its owner's alone, unless the shared folder hands down its group, by the set-group-ID bit.
func NewFolder(shared string) (string, error) {
	path, err := filepath.Abs(filepath.Join(shared, folderPrefix+strings.ToLower(rand.Text()[:12])))
	if err == nil {
		err = cmp.Or(os.MkdirAll(shared, 0o777), os.Mkdir(path, 0o700))
	}
	if err == nil && handsDownGroup(shared) {
		err = os.Chmod(path, 0o770|fs.ModeSetgid)
	}
	if err != nil {
		return "", fmt.Errorf("cannot use --store: %w", err)
	}
	return path, nil
}

func handsDownGroup(folder string) bool {
	info, err := os.Stat(folder)
	return err == nil && info.Mode()&fs.ModeSetgid != 0 && info.Mode()&0o020 != 0
}

// folder keeps each blob as a file.
type folder string

func (f folder) open(name string, flags int) (*os.File, error) {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return nil, fmt.Errorf("%w; the folder of --store must be at the same path on every machine", err)
	}
	defer root.Close()
	return root.OpenFile(name, flags, 0o600)
}

// syncedFile is on the disk once it is closed, before any result refers to it.
type syncedFile struct{ *os.File }

func (f syncedFile) Close() error { return cmp.Or(f.Sync(), f.File.Close()) }

func (f folder) Create(_ context.Context, name string) (io.WriteCloser, error) {
	file, err := f.open(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return nil, err
	}
	if handsDownGroup(string(f)) {
		_ = file.Chmod(0o660) // some file systems have no modes; a reader would report any other cause
	}
	return syncedFile{file}, nil
}

func (f folder) Open(_ context.Context, name string, offset, size int64) (io.ReadCloser, error) {
	file, err := f.open(name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || info.Size() < offset+size {
		file.Close()
		return nil, cmp.Or(err, fmt.Errorf("%s has been cut short", file.Name()))
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, offset, size), file}, nil
}

func (f folder) Remove(_ context.Context, name string) {
	os.Remove(filepath.Join(string(f), filepath.Base(name)))
}

// Keep with no names also removes the folder. Its path comes from the database, so Keep touches
// none that [NewFolder] could not have made.
func (f folder) Keep(ctx context.Context, names []string) error {
	if !strings.HasPrefix(filepath.Base(string(f)), folderPrefix) {
		return fmt.Errorf("%s is not the folder of a run", f)
	}
	if len(names) == 0 {
		return os.RemoveAll(string(f))
	}
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		if !slices.Contains(names, entry.Name()) {
			f.Remove(ctx, entry.Name())
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
