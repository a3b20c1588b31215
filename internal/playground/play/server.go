// Package play serves the playground from the command line.
//
// Each call of the API runs in a child process, by CGI. A runaway regular expression or allocation
// can only be stopped by ending its process, and that must not be the server's.
package play

import (
	"io/fs"
	"net"
	"net/http"
	"net/http/cgi"
	"runtime"
	"strings"
)

// Config describes a playground.
type Config struct {
	Site fs.FS
	// Policy is the page's content security policy.
	Policy string
	// Child is the command that calls [Answer].
	Child []string
	// File, unless empty, is the task file or trace to open. The page follows it as it changes.
	File string
	// Folder is where File is.
	Folder Folder
	// Host is a name that the server may be called by, besides localhost and its addresses.
	Host string
}

// Handler serves the page and its API, to that page alone.
func Handler(config Config) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(config.Site))
	given := &disk{path: config.File, Folder: config.Folder}
	mux.HandleFunc("GET /api/file", given.serveFile)
	mux.HandleFunc("GET /api/trace", given.serveTrace)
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
