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

	"github.com/hocket-dev/hocket/internal/serve/httpd"
)

const (
	smallFile   = 64 << 10
	sniffLength = 512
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

// file is what is known of one version of a file. Requests share it.
type file struct {
	version            version
	size               int64
	modified           time.Time
	etag, lastModified string
	header             http.Header
	content            []byte // of a big file, only the start
	// whole and unchanged are the answers 200 and 304.
	whole, unchanged *httpd.Prepared

	// localPath ends in a zero byte. It is nil unless the file is on a local disk.
	localPath []byte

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

func (f *file) isBig() bool { return f.size > smallFile }

// source is a file for one request. Only a big one is open.
type source struct {
	*file
	opened *os.File
}

func (s source) close() {
	if s.opened != nil {
		s.opened.Close()
	}
}

// open finds a file by its clean, rooted name, as it was when a request arrived or later.
func (h *Handler) open(name string, arrived time.Time) (source, error) {
	if !strings.HasPrefix(name, "/") || strings.Contains(name, "/.") {
		return source{}, fs.ErrNotExist
	}
	cached, err := h.lookUp(name, arrived)
	if err != nil || cached != nil && !cached.isBig() {
		return source{file: cached}, err
	}
	if cached != nil {
		if opened := h.reopen(name, cached.version); opened != nil {
			return source{cached, opened}, nil
		}
	}
	s, err := h.load(name)
	if err == nil && s.loaded.Sub(time.Unix(s.version.changed.Unix())).Abs() > settleTime {
		h.store(name, s.file)
	}
	return s, err
}

// reopen spares a known file the walk along its path: wherever the name leads now, it returns
// nothing but the very file that was found inside.
func (h *Handler) reopen(name string, known version) *os.File {
	fd, err := unix.Open(h.root+name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || versionOf(&stat) != known {
		unix.Close(fd)
		return nil
	}
	return os.NewFile(uintptr(fd), name)
}

func (h *Handler) load(name string) (source, error) {
	loaded := time.Now()
	opened, err := h.openInside(name)
	if err != nil {
		return source{}, err
	}
	f, err := describe(opened, name, loaded)
	if err == nil && isLocal(int(opened.Fd())) {
		f.localPath = []byte(h.root + name + "\x00")
	}
	if err != nil || !f.isBig() {
		opened.Close()
		opened = nil
	}
	return source{f, opened}, err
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

func describe(opened *os.File, name string, loaded time.Time) (*file, error) {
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
	f := &file{version: versionOf(&stat), size: stat.Size, modified: time.Unix(stat.Mtim.Unix()), loaded: loaded}
	wanted := f.size
	if f.isBig() {
		wanted = sniffLength
	}
	f.content = make([]byte, wanted)
	n, err := opened.ReadAt(f.content, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	f.content = f.content[:n]
	if !f.isBig() {
		f.size = int64(n)
	}
	f.etag = fmt.Sprintf(`"%x-%x%s"`, f.modified.UnixNano(), f.size, encodingSuffix(name))
	f.lastModified = f.modified.UTC().Format(http.TimeFormat)
	f.header = http.Header{
		"Accept-Ranges": {"bytes"},
		// Without this, browsers guess how long a file stays fresh, and miss an edit.
		"Cache-Control": {"no-cache"},
		"Content-Type":  {typeOf(name, f.content)},
		"Etag":          {f.etag},
		"Last-Modified": {f.lastModified},
		"Vary":          {"Accept-Encoding"},
	}
	f.whole = httpd.Prepare(http.StatusOK, f.header, f.content)
	f.unchanged = httpd.Prepare(http.StatusNotModified, http.Header{
		"Cache-Control": f.header["Cache-Control"], "Etag": f.header["Etag"], "Vary": f.header["Vary"],
	}, nil)
	return f, nil
}
