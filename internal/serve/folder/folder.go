// Package folder serves the files of a folder over HTTP.
//
// Nothing outside the folder can be reached, and nothing whose path has a part that starts with a
// dot, be it by name or through a link.
package folder

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hocket-dev/hocket/internal/serve/httpd"
)

const indexPage = "index.html"

var (
	errFolder  = errors.New("is a folder")
	conditions = []string{"Range", "If-Range", "If-None-Match", "If-Modified-Since", "If-Match", "If-Unmodified-Since"}
)

// Handler serves one folder. It is safe for concurrent use.
type Handler struct {
	root string

	mu     sync.RWMutex
	cache  map[string]*file
	cached int // bytes
}

// New serves root. It goes by the name, so the folder may be rebuilt or swapped meanwhile.
func New(root string) (*Handler, error) {
	root, err := filepath.Abs(root)
	return &Handler{root: root, cache: map[string]*file{}}, err
}

// Exposes reports whether a request could reach the file at a path, now or once it is made.
func (h *Handler) Exposes(path string) bool {
	path, _ = filepath.Abs(path) // if there is no working folder, there is no such file
	root, _ := filepath.EvalSymlinks(h.root)
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		real, _ = filepath.EvalSymlinks(filepath.Dir(path))
		real = filepath.Join(real, filepath.Base(path))
	}
	inner, err := filepath.Rel(root, real)
	return err == nil && !strings.Contains("/"+inner, "/.") // which covers ".."
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD, OPTIONS")
		if r.Method == http.MethodOptions {
			w.WriteHeader(http.StatusNoContent)
		} else {
			refuse(w, http.StatusMethodNotAllowed)
		}
		return
	}
	if err := h.serve(w, r); errors.Is(err, errFolder) && !strings.HasSuffix(r.URL.Path, "/") {
		addSlash(w, r)
	} else if err != nil {
		refuse(w, statusOf(err))
	}
}

// Try answers a GET or HEAD for a file that the folder has, and reports whether it did. Any other
// request is left as it is, for a handler behind the folder.
func (h *Handler) Try(w http.ResponseWriter, r *http.Request) bool {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return false
	}
	err := h.serve(w, r)
	if errors.Is(err, errFolder) && !strings.HasSuffix(r.URL.Path, "/") {
		var index source
		index, err = h.open(path.Join(r.URL.Path, indexPage), httpd.Arrived(w))
		if err == nil {
			index.close()
			addSlash(w, r)
		}
	}
	if err != nil && statusOf(err) != http.StatusNotFound {
		refuse(w, statusOf(err))
		return true
	}
	return err == nil
}

func addSlash(w http.ResponseWriter, r *http.Request) {
	// The name is clean, so it cannot start with two slashes and lead to another host.
	target := url.URL{Path: strings.TrimSuffix(path.Clean(r.URL.Path), "/") + "/", RawQuery: r.URL.RawQuery}
	http.Redirect(w, r, target.String(), http.StatusMovedPermanently)
}

// serve sends the file that is asked for. If it returns an error, it has sent nothing.
func (h *Handler) serve(w http.ResponseWriter, r *http.Request) error {
	name := path.Clean(r.URL.Path)
	if strings.HasSuffix(r.URL.Path, "/") {
		name = path.Join(name, indexPage)
	}
	arrived := httpd.Arrived(w)
	original, err := h.open(name, arrived)
	if err != nil {
		return err
	}
	defer original.close()
	chosen := original
	compressed, encoding := h.precompressed(name, original.file, r.Header["Accept-Encoding"], arrived)
	if encoding != "" {
		defer compressed.close()
		chosen = compressed
	}
	postdated := chosen.modified.After(arrived)
	switch {
	case !postdated && chosen.isUnchangedFor(r.Header):
		chosen.unchanged.Send(w)
	case !postdated && encoding == "" && chosen.opened == nil && !isConditional(r):
		chosen.whole.Send(w)
	default:
		maps.Copy(w.Header(), chosen.header)
		if encoding != "" {
			w.Header()["Content-Type"] = original.header["Content-Type"]
			w.Header().Set("Content-Encoding", encoding)
		}
		send(w, r, chosen)
	}
	return nil
}

// isUnchangedFor reports whether a request repeats, as a browser does, what it was told of this very file.
// The other ways to earn a 304 are left to [http.ServeContent].
func (f *file) isUnchangedFor(request http.Header) bool {
	given, own := request["If-None-Match"], f.etag
	if given == nil {
		given, own = request["If-Modified-Since"], f.lastModified
	}
	return len(given) == 1 && given[0] == own && request["If-Match"] == nil && request["If-Unmodified-Since"] == nil
}

// send is the general way, which knows ranges and conditions.
func send(w http.ResponseWriter, r *http.Request, f source) {
	var content io.ReadSeeker = bytes.NewReader(f.content)
	if f.opened != nil {
		content = f.opened
	}
	// ServeContent reads only a field's first line. Joined, a list is whole, and a repeated date is invalid and ignored.
	for _, name := range conditions {
		if lines := r.Header[name]; len(lines) > 1 {
			r.Header.Set(name, strings.Join(lines, ", "))
		}
	}
	if r.Method == http.MethodHead {
		r.Header.Del("Range") // ranges are defined only for GET
	} else if ranges := r.Header.Get("Range"); ranges != "" {
		// Several ranges cannot go by sendfile, so a slow reader of them would hold a worker. And
		// Content-Encoding would describe their multipart body, which is not encoded.
		several := f.opened == nil && w.Header().Get("Content-Encoding") == ""
		r.Header.Set("Range", usableRanges(ranges, f.size, several))
	}
	// A date in the future would let a client keep its copy through every change until then.
	modified := f.modified
	if now := time.Now(); modified.After(now) {
		modified = now
	}
	w.Header().Set("Content-Length", strconv.FormatInt(f.size, 10)) // ServeContent leaves it out for encoded content
	http.ServeContent(lengthless{w}, r, "", modified, content)
}

// usableRanges rewrites a Range header for [http.ServeContent], which refuses a unit that it should
// ignore, and takes "the last 0 bytes" for a range. It gives "" if the whole file is to be sent.
func usableRanges(header string, size int64, several bool) string {
	unit, list, _ := strings.Cut(header, "=")
	if !strings.EqualFold(unit, "bytes") || size == 0 || !several && strings.Contains(list, ",") {
		return ""
	}
	ranges := strings.Split(list, ",")
	for i, one := range ranges {
		suffix, isSuffix := strings.CutPrefix(strings.TrimSpace(one), "-")
		if length, err := strconv.Atoi(strings.TrimSpace(suffix)); isSuffix && err == nil && length == 0 {
			ranges[i] = fmt.Sprint(size, "-") // past the end
		}
	}
	return "bytes=" + strings.Join(ranges, ",")
}

// lengthless takes the file's length off the responses that do not carry the file.
type lengthless struct{ http.ResponseWriter }

func (w lengthless) WriteHeader(status int) {
	if status >= http.StatusMultipleChoices {
		w.Header().Del("Content-Length")
		w.Header().Del("Content-Encoding")
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w lengthless) ReadFrom(source io.Reader) (int64, error) {
	return io.Copy(w.ResponseWriter, source)
}

func isConditional(r *http.Request) bool {
	for _, name := range conditions {
		if r.Header[name] != nil {
			return true
		}
	}
	return false
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return http.StatusForbidden
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		return http.StatusServiceUnavailable
	case errors.Is(err, syscall.EIO):
		return http.StatusInternalServerError
	}
	return http.StatusNotFound
}

func refuse(w http.ResponseWriter, status int) {
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	http.Error(w, http.StatusText(status), status)
}
