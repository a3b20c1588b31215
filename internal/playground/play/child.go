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
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// Answer serves the one request of a child process. The program in it may import files, by path,
// from imports and from nowhere else.
func Answer(imports map[string][]byte) error {
	return cgi.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lines := &wholeLines{ResponseWriter: w}
		realm.Watch(lines.abort)
		if len(imports) > 0 {
			r = api.WithImports(r, func(path string) ([]byte, error) {
				if source := imports[path]; source != nil {
					return source, nil
				}
				return nil, errors.New("only what the file on disk imports can be read; save the import there first")
			})
		}
		api.Handler().ServeHTTP(lines, r)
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
