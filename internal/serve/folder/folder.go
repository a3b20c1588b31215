// Package folder serves the files of a folder over HTTP.
//
// Nothing outside the folder can be reached, and nothing whose path has a part that starts with a
// dot, be it by name or through a link.
package folder

import (
	"bytes"
	"errors"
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

	"github.com/hocket-dev/hocket/internal/serve/httpd"
)

const indexPage = "index.html"

var (
	errFolder  = errors.New("is a folder")
	conditions = []string{"Range", "If-None-Match", "If-Modified-Since", "If-Match", "If-Unmodified-Since"}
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
	name, isIndex := path.Clean(r.URL.Path), strings.HasSuffix(r.URL.Path, "/")
	if isIndex {
		name = path.Join(name, indexPage)
	}
	arrived := httpd.Arrived(w)
	original, err := h.open(name, arrived)
	if errors.Is(err, errFolder) && !isIndex {
		// The name is clean, so it cannot start with two slashes and lead to another host.
		target := url.URL{Path: strings.TrimSuffix(name, "/") + "/", RawQuery: r.URL.RawQuery}
		http.Redirect(w, r, target.String(), http.StatusMovedPermanently)
		return
	}
	if err != nil {
		refuse(w, statusOf(err))
		return
	}
	defer original.close()
	if compressed, encoding := h.precompressed(name, original.file, r.Header["Accept-Encoding"], arrived); encoding != "" {
		defer compressed.close()
		maps.Copy(w.Header(), compressed.header)
		w.Header()["Content-Type"] = original.header["Content-Type"]
		w.Header().Set("Content-Encoding", encoding)
		send(w, r, compressed)
	} else if original.opened != nil || isConditional(r) {
		maps.Copy(w.Header(), original.header)
		send(w, r, original)
	} else {
		original.whole.Send(w)
	}
}

// send is the general way, which knows ranges and conditions.
func send(w http.ResponseWriter, r *http.Request, f source) {
	var content io.ReadSeeker = bytes.NewReader(f.content)
	if f.opened != nil {
		content = f.opened
		// Several ranges cannot go by sendfile, so a slow reader of them would hold a worker.
		if strings.Contains(r.Header.Get("Range"), ",") {
			r.Header.Del("Range")
		}
	}
	w.Header().Set("Content-Length", strconv.FormatInt(f.size, 10)) // ServeContent leaves it out for encoded content
	http.ServeContent(lengthless{w}, r, "", f.modified, content)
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
