// Package scripted answers HTTP requests with a task file's handle function, or its application.
//
// A runtime has a goroutine of its own, on the real host. The server's workers hand it their requests
// and wait, so requests share the module's variables and overlap wherever they wait, as under Node.
// A failure, or code that has to be interrupted, costs only its own request.
package scripted

import (
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hocket-dev/hocket/internal/serve/folder"
	"github.com/hocket-dev/hocket/internal/serve/supervisor"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// App is a task file that is being served. Set its fields before [App.Load], and close it in the end.
type App struct {
	Params map[string]any
	Env    map[string]string
	// Runtimes is how many copies of the program run; 1 if zero.
	Runtimes int
	// Seed, if set, seeds the first runtime. Each later one gets the next number, or all would draw the same values.
	Seed *uint64
	// Database, if set, answers query.
	Database taskfile.Database
	// Static, if set, answers the requests for its files.
	Static *folder.Handler
	// Board, if set, shows the requests that handlers are running. It may be set after Load.
	Board *supervisor.Board
	// Timeout and Grace are the server's.
	Timeout, Grace time.Duration
	// Stdout and Stderr are written to concurrently, a line at a time.
	Stdout, Stderr io.Writer
	// Warn hears why a request failed. The client does not.
	Warn func(error)
	// OnStuck, if set, is called when a runtime is given up and left running.
	OnStuck func()

	started atomic.Uint64
	// current take new requests. The slice is replaced, under mu, and never changed.
	current atomic.Pointer[[]*runtime]
	mu      sync.Mutex
	running map[*runtime]bool // retired ones too
	closed  bool
}

// Load checks a program and runs its top level. If that succeeds, it answers every request that starts
// from then on. A mistake in the file is a [*kernel.Failure].
func (a *App) Load(program *session.Program) error {
	if failure := program.CheckHandler(); failure != nil && a.Runtimes > 1 {
		return failure
	}
	var fresh []*runtime
	for range max(a.Runtimes, 1) {
		r, err := a.startRuntime(program)
		if err != nil {
			retire(fresh)
			return err
		}
		fresh = append(fresh, r)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if old := a.current.Swap(&fresh); old != nil {
		retire(*old)
	}
	return nil
}

func retire(runtimes []*runtime) {
	for _, r := range runtimes {
		r.retire()
	}
}

// IsApplication says whether what was last loaded has fetch, and no handle.
func (a *App) IsApplication() bool { return (*a.current.Load())[0].handler.IsApplication() }

// NewHandler makes the handler of one worker. It must be closed.
func (a *App) NewHandler() http.Handler {
	return &worker{app: a, row: a.Board.Row(), wake: make(chan struct{}, 1)}
}

// leastBusy gives the runtime for the next request. It starts one in place of any that has broken down.
func (a *App) leastBusy() (*runtime, error) {
	var best *runtime
	for _, r := range *a.current.Load() {
		if r.ctx.Err() != nil {
			return a.replace(r)
		}
		if best == nil || r.requests.Load() < best.requests.Load() {
			best = r
		}
	}
	return best, nil
}

func (a *App) replace(broken *runtime) (*runtime, error) {
	broken.replacing.Lock()
	defer broken.replacing.Unlock()
	if !slices.Contains(*a.current.Load(), broken) {
		return a.leastBusy()
	}
	fresh, err := a.startRuntime(broken.program)
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	current := slices.Clone(*a.current.Load())
	if i := slices.Index(current, broken); i >= 0 {
		current[i] = fresh
		a.current.Store(&current)
	} else {
		fresh.retire() // a reload has come first
	}
	return fresh, nil
}

// Drain waits for the work that requests have left running, once the server has stopped. Queries, fetches,
// processes and what waitUntil was given have a handler's time-out, and timers only the grace.
func (a *App) Drain() {
	var all sync.WaitGroup
	for _, r := range a.stopLoading() {
		all.Go(r.drain)
	}
	all.Wait()
}

// Close stops whatever still runs.
func (a *App) Close() error {
	var all sync.WaitGroup
	for _, r := range a.stopLoading() {
		all.Go(func() {
			r.stop()
			ctx, cancel := context.WithTimeout(r.ctx, a.Grace)
			defer cancel()
			<-ctx.Done()
		})
	}
	all.Wait()
	return nil
}

func (a *App) stopLoading() []*runtime {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closed = true
	return slices.Collect(maps.Keys(a.running))
}
