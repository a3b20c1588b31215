// Package play serves the playground from the command line.
//
// Each call of the API runs in a child process, by CGI. A runaway regular expression or allocation
// can only be stopped by ending its process, and that must not be the server's.
package play

import (
	"encoding/json"
	"io/fs"
	"net"
	"net/http"
	"net/http/cgi"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// Config describes a playground.
type Config struct {
	Site fs.FS
	// Policy is the page's content security policy.
	Policy string
	// Child is the command that calls [Answer].
	Child []string
	// File, unless empty, is the task file or trace to open. It is read again for each visit.
	File string
	// Host is a name that the server may be called by, besides localhost and its addresses.
	Host string
}

// Handler serves the page and its API, to that page alone.
func Handler(config Config) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(config.Site))
	mux.HandleFunc("GET /api/file", config.serveFile)
	mux.HandleFunc("GET /api/trace", config.serveTrace)
	mux.Handle("POST /api/", config.children())
	guarded := http.NewCrossOriginProtection().Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !config.knowsHost(r.Host) {
			http.Error(w, "the playground answers only to localhost and to its address", http.StatusForbidden)
			return
		}
		header := w.Header()
		header.Set("Content-Security-Policy", config.Policy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-cache")
		guarded.ServeHTTP(w, r)
	})
}

// knowsHost keeps out a site that points its own name at this machine, and so counts as the same origin.
func (c Config) knowsHost(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return net.ParseIP(strings.Trim(host, "[]")) != nil || strings.EqualFold(host, "localhost") || c.Host != "" && strings.EqualFold(host, c.Host)
}

func (c Config) serveFile(w http.ResponseWriter, _ *http.Request) {
	if c.File == "" {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if c.hasTrace() {
		_ = json.NewEncoder(w).Encode(map[string]any{"file": filepath.Base(c.File), "trace": true})
		return
	}
	source, err := os.ReadFile(c.File)
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	text, refusal := taskfile.Decode(filepath.Base(c.File), source)
	if refusal != nil {
		http.Error(w, refusal.Error(), http.StatusUnprocessableEntity)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]string{"file": filepath.Base(c.File), "source": text})
}

func (c Config) hasTrace() bool {
	file, err := os.Open(c.File)
	if err != nil {
		return false
	}
	defer file.Close()
	_, _, err = trace.Read(file)
	return err == nil
}

func (c Config) serveTrace(w http.ResponseWriter, r *http.Request) {
	if !c.hasTrace() {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	http.ServeFile(w, r, c.File)
}

// children ends a child once a write to the client fails, which its signs of life soon bring about.
func (c Config) children() http.Handler {
	child := &cgi.Handler{Path: c.Child[0], Args: c.Child[1:]}
	slots := make(chan struct{}, 2+runtime.GOMAXPROCS(0))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			_ = http.NewResponseController(w).EnableFullDuplex()
			child.ServeHTTP(flushing{w}, r)
		case <-r.Context().Done():
		}
	})
}

type flushing struct{ http.ResponseWriter }

func (f flushing) Write(data []byte) (int, error) {
	n, err := f.ResponseWriter.Write(data)
	if err == nil {
		err = http.NewResponseController(f.ResponseWriter).Flush()
	}
	return n, err
}
