// Package scripted answers HTTP requests with a task file's handle function.
//
// Each worker has a runtime of its own, on the real host. A failure that ends a runtime, such as a
// failed assert or an endless loop, costs one request: the next gets a fresh one.
package scripted

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/serve/folder"
	"github.com/hocket-dev/hocket/internal/serve/supervisor"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/system/host"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/module"
)

// App is a task file that is being served.
type App struct {
	Params map[string]any
	Env    map[string]string
	// Seed, if set, seeds the first runtime. Each later one gets the next number, or all workers
	// would draw the same values.
	Seed *uint64
	// Database, if set, answers query.
	Database taskfile.Database
	// Static, if set, answers the requests for its files.
	Static *folder.Handler
	// Board, if set, shows the requests that handlers are running.
	Board *supervisor.Board
	// Grace is the server's: an overdue handler is ended within it.
	Grace time.Duration
	// Stdout and Stderr are written to concurrently, a line at a time.
	Stdout, Stderr io.Writer
	// Warn hears why a request failed. The client does not.
	Warn func(error)

	runtimes atomic.Uint64
	program  atomic.Pointer[session.Program]
	spare    atomic.Pointer[runtime]
}

// runtime is a handler with its host.
type runtime struct {
	*module.Handler
	program *session.Program
	host    *host.Host
	// The runtime is stopped when watched ends. A worker's requests share a context until one of them
	// is overdue, so that is arranged once, and not for each.
	watched context.Context
	unwatch func() (interrupted bool)
}

// Load checks a program and runs its top level, for the first worker. If that succeeds, it answers
// every request that starts from then on. A mistake in the file is a [*kernel.Failure].
func (a *App) Load(program *session.Program) error {
	if failure := program.CheckHandler(); failure != nil {
		return failure
	}
	first, err := a.newRuntime(program)
	if err == nil {
		a.spare.Swap(first).close()
		a.program.Store(program)
	}
	return err
}

// Close frees what no worker has taken over.
func (a *App) Close() error {
	a.spare.Swap(nil).close()
	return nil
}

// NewHandler makes the handler of one worker. It must be closed.
func (a *App) NewHandler() http.Handler { return &worker{app: a, row: a.Board.Row()} }

func (a *App) newRuntime(program *session.Program) (*runtime, error) {
	realHost := host.New()
	options := taskfile.Options{
		Seed: rand.Uint64(), Params: a.Params, Epoch: realHost.Epoch(), Stdout: a.Stdout, Stderr: a.Stderr,
		Env: a.Env, Real: realHost.Outside(),
	}
	options.Real.Database = a.Database
	if a.Seed != nil {
		options.Seed = *a.Seed + a.runtimes.Add(1) - 1
	}
	r := &runtime{Handler: module.StartHandler(program.Program, options), program: program, host: realHost}
	if failure := r.Failure(); failure != nil {
		r.close()
		return nil, failure
	}
	return r, nil
}

// stopWatching reports whether the runtime has been stopped in a way that leaves it of no more use.
func (r *runtime) stopWatching() (spoilt bool) {
	if r.watched != nil {
		// A stop also cancels the timers that packages keep, which do not expect that.
		spoilt = r.unwatch() || r.watched.Err() != nil && r.UsedLoop()
		r.watched = nil
	}
	return spoilt
}

func (r *runtime) close() {
	if r != nil {
		r.stopWatching()
		r.host.Close() // first, since a transaction is rolled back only once its statement has stopped
		r.Close()
	}
}

type worker struct {
	app     *App
	row     supervisor.Row
	runtime *runtime // nil after a failure
}

func (w *worker) ServeHTTP(writer http.ResponseWriter, request *http.Request) {
	if w.app.Static != nil && w.app.Static.Try(writer, request) {
		return
	}
	w.row.Show(request)
	responded, err := w.serve(writer, request)
	w.row.Clear()
	if err == nil || request.Context().Err() != nil && errors.Is(err, errCancelled) {
		return
	}
	w.app.Warn(fmt.Errorf("%s %s: %w", request.Method, request.URL.EscapedPath(), err))
	if !responded {
		http.Error(writer, "Internal Server Error: the handler failed", http.StatusInternalServerError)
	}
}

var errCancelled = &kernel.Error{Name: "Cancelled"}

func (w *worker) serve(writer http.ResponseWriter, request *http.Request) (responded bool, err error) {
	ctx := request.Context()
	if err := w.prepare(ctx); err != nil {
		return false, err
	}
	err = w.runtime.Handle(convertRequest(request), func(response *module.Response, busy bool) {
		responded = true
		writeResponse(writer, response, busy)
	})
	if w.runtime.Failure() != nil || ctx.Err() != nil && w.runtime.stopWatching() {
		w.Close()
	}
	return responded, err
}

// prepare sees that the worker has a sound runtime of the latest program, which stops when ctx ends.
func (w *worker) prepare(ctx context.Context) (err error) {
	program := w.app.program.Load()
	if r := w.runtime; r == nil || r.program != program || r.watched != ctx && r.stopWatching() {
		w.Close()
		w.runtime = w.app.spare.Swap(nil)
		if w.runtime == nil {
			w.runtime, err = w.app.newRuntime(program)
			if err != nil {
				return err
			}
		}
	}
	if r := w.runtime; r.watched == nil {
		r.watched, r.unwatch = ctx, session.StopWhen(ctx, r.Run, session.Stopping{Post: r.host.Post, GiveUp: w.app.giveUp})
	}
	return nil
}

func (w *worker) Close() error {
	w.runtime.close()
	w.runtime = nil
	return nil
}
