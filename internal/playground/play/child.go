package play

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/cgi"
	"os"
	"sync"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/playground/api"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// Answer serves the one request of a child process. The program in it may import files, by path,
// from imports and from nowhere else. That is nil if the server was given no file.
func Answer(imports map[string][]byte) error {
	options := compile.Options{NotFound: "the page was started without a file; save this one, and name it to `hocket play`"}
	if imports != nil {
		options.NotFound = "there is no such file or package, or the task file on disk does not import it yet; the page can import only what that does"
		options.Read = func(path string) ([]byte, error) {
			if imports[path] == nil {
				return nil, errors.New("only what the file on disk imports can be read; save the import there first")
			}
			return imports[path], nil
		}
	}
	return cgi.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lines := &wholeLines{ResponseWriter: w}
		realm.Watch(lines.abort)
		api.Handler().ServeHTTP(lines, api.WithImports(r, options))
		_, _ = w.Write(lines.partial)
	}))
}

// wholeLines holds back a line until it is complete, so that the watchdog can always add its own.
type wholeLines struct {
	http.ResponseWriter
	lock    sync.Mutex
	partial []byte
}

func (w *wholeLines) Write(data []byte) (int, error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	end := bytes.LastIndexByte(data, '\n') + 1
	if end > 0 {
		if _, err := w.ResponseWriter.Write(append(w.partial, data[:end]...)); err != nil {
			return 0, err
		}
		w.partial = w.partial[:0]
	}
	w.partial = append(w.partial, data[end:]...)
	return len(data), nil
}

func (w *wholeLines) Flush() {
	w.lock.Lock()
	defer w.lock.Unlock()
	_ = http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *wholeLines) abort(failure *kernel.Failure) {
	w.lock.Lock()
	_ = json.NewEncoder(w.ResponseWriter).Encode(map[string]any{"result": api.Describe(taskfile.Result{Failure: failure})})
	_ = http.NewResponseController(w.ResponseWriter).Flush()
	os.Exit(0)
}
