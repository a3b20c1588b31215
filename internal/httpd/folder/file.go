package folder

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	smallFile   = 64 << 10
	sniffLength = 512
	cacheSize   = 32 << 20
	// entryCost stands for all of an entry but its name and content.
	entryCost = 512
	// Time stamps are coarse, so a second write may not change them. A file is cached only once
	// it has been left alone for settleTime, and then for cacheTime at most.
	settleTime = 20 * time.Millisecond
	cacheTime  = time.Second
)

// version tells one state of a file from another.
type version struct {
	device, inode     uint64
	size              int64
	modified, changed unix.Timespec
}

func versionOf(stat *unix.Stat_t) version {
	return version{uint64(stat.Dev), stat.Ino, stat.Size, stat.Mtim, stat.Ctim} //nolint:unconvert // Dev is narrower on macOS
}

// file is either small, with its content, or big and opened for one request. It never changes.
type file struct {
	version  version
	modified time.Time
	loaded   time.Time
	content  []byte // of a big file, only the start
	opened   *os.File

	contentType, etag, lastModified, length []string
}

func (f *file) close() {
	if f.opened != nil {
		f.opened.Close()
	}
}

// open finds a file by its clean, rooted name. A cached one is checked against the disk every time.
func (h *Handler) open(name string) (*file, error) {
	if !strings.HasPrefix(name, "/") || strings.Contains(name, "/.") {
		return nil, fs.ErrNotExist
	}
	var stat unix.Stat_t
	err := unix.Stat(h.root+name, &stat)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	h.mu.RLock()
	f := h.cache[name]
	h.mu.RUnlock()
	if err == nil && f != nil && f.version == versionOf(&stat) && time.Since(f.loaded) < cacheTime {
		return f, nil
	}
	if f, err = h.load(name); err != nil {
		return nil, err
	}
	if f.opened == nil && f.loaded.Sub(time.Unix(f.version.changed.Unix())).Abs() > settleTime {
		h.remember(name, f)
	}
	return f, nil
}

func (h *Handler) remember(name string, f *file) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.forget(name)
	h.cached += len(name) + len(f.content) + entryCost
	for victim := range h.cache { // in random order
		if h.cached <= cacheSize {
			break
		}
		h.forget(victim)
	}
	h.cache[strings.Clone(name)] = f
}

func (h *Handler) forget(name string) {
	if f := h.cache[name]; f != nil {
		h.cached -= len(name) + len(f.content) + entryCost
		delete(h.cache, name)
	}
}

func (h *Handler) load(name string) (*file, error) {
	loaded := time.Now()
	opened, err := h.openInside(name)
	if err != nil {
		return nil, err
	}
	f, err := describe(opened, name)
	if err != nil || f.opened == nil {
		opened.Close()
	}
	if err != nil {
		return nil, err
	}
	f.loaded = loaded
	return f, nil
}

// openInside follows links only as far as they stay visible and inside. It opens through os.Root,
// so a link that is swapped after the check still cannot lead out.
func (h *Handler) openInside(name string) (*os.File, error) {
	realRoot, err := filepath.EvalSymlinks(h.root)
	if err != nil {
		return nil, err
	}
	realPath, err := filepath.EvalSymlinks(realRoot + name)
	if err != nil {
		return nil, err
	}
	inner, err := filepath.Rel(realRoot, realPath)
	if err != nil || inner != "." && strings.Contains("/"+inner, "/.") { // which covers ".."
		return nil, fs.ErrNotExist
	}
	root, err := os.OpenRoot(realRoot)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(inner, os.O_RDONLY|unix.O_NONBLOCK, 0) // a FIFO would block
}

func describe(opened *os.File, name string) (*file, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(int(opened.Fd()), &stat); err != nil {
		return nil, err
	}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		return nil, errFolder
	default:
		return nil, fs.ErrNotExist
	}
	f := &file{version: versionOf(&stat), modified: time.Unix(stat.Mtim.Unix())}
	size, wanted := stat.Size, stat.Size
	if size > smallFile {
		f.opened, wanted = opened, sniffLength
	}
	f.content = make([]byte, wanted)
	n, err := opened.ReadAt(f.content, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if f.content = f.content[:n]; f.opened == nil {
		size = int64(n)
	}
	f.contentType = []string{typeOf(name, f.content)}
	f.etag = []string{fmt.Sprintf(`"%x-%x"`, f.modified.UnixNano(), size)}
	f.lastModified = []string{f.modified.UTC().Format(http.TimeFormat)}
	f.length = []string{strconv.FormatInt(size, 10)}
	return f, nil
}
