package folder

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hocket-dev/hocket/internal/httpd"
)

const (
	smallFile   = 64 << 10
	sniffLength = 512
	cacheSize   = 32 << 20
	// entryCost stands for all of an entry but its name and content.
	entryCost = 1536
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

// file is either small, with its content, or big and opened for one request.
type file struct {
	version  version
	size     int64
	modified time.Time
	header   http.Header
	opened   *os.File
	content  []byte // of a big file, only the start
	whole    *httpd.Prepared

	loaded time.Time
	// These are how long after loading the file was last seen unchanged, and seen to lack each of its
	// compressed siblings; or 0.
	checked atomic.Int64
	lacked  [len(encodings)]atomic.Int64
}

// seenSince reports whether the look that was made at an age of the file came after a moment.
func (f *file) seenSince(age *atomic.Int64, moment time.Time) bool {
	return max(moment.Sub(f.loaded), 0) < time.Duration(age.Load())
}

func (f *file) close() {
	if f.opened != nil {
		f.opened.Close()
	}
}

// open finds a file by its clean, rooted name, as it was when a request arrived or later. Under
// load, one look at the disk thus serves all the requests that were waiting.
func (h *Handler) open(name string, arrived time.Time) (*file, error) {
	if !strings.HasPrefix(name, "/") || strings.Contains(name, "/.") {
		return nil, fs.ErrNotExist
	}
	h.mu.RLock()
	cached := h.cache[name]
	h.mu.RUnlock()
	var age time.Duration
	if cached != nil {
		if cached.seenSince(&cached.checked, arrived) {
			return cached, nil
		}
		age = time.Since(cached.loaded)
	}
	var stat unix.Stat_t
	err := unix.Stat(h.root+name, &stat)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err == nil && cached != nil && cached.version == versionOf(&stat) && age < cacheTime {
		cached.checked.Store(int64(age))
		return cached, nil
	}
	f, err := h.load(name)
	if err != nil {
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
	f.size = stat.Size
	wanted := f.size
	if f.size > smallFile {
		f.opened, wanted = opened, sniffLength
	}
	f.content = make([]byte, wanted)
	n, err := opened.ReadAt(f.content, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if f.content = f.content[:n]; f.opened == nil {
		f.size = int64(n)
	}
	f.header = http.Header{
		"Accept-Ranges": {"bytes"},
		// Without this, browsers guess how long a file stays fresh, and miss an edit.
		"Cache-Control": {"no-cache"},
		"Content-Type":  {typeOf(name, f.content)},
		"Etag":          {fmt.Sprintf(`"%x-%x"`, f.modified.UnixNano(), f.size)},
		"Last-Modified": {f.modified.UTC().Format(http.TimeFormat)},
		"Vary":          {"Accept-Encoding"},
	}
	f.whole = httpd.Prepare(f.header, f.content)
	return f, nil
}
