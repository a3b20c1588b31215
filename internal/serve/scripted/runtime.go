package scripted

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/system/host"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/module"
)

// drainCheck is how often a stopping server asks whether any work is left that is worth waiting for.
const drainCheck = 20 * time.Millisecond

var (
	errClosed = errors.New("the server is stopping")
	errEnded  = errors.New("its runtime has ended")
)

// runtime is one copy of the program, with the goroutine that runs it.
type runtime struct {
	app     *App
	program *session.Program
	// handler belongs to the runtime's goroutine. Others reach it through host.Post.
	handler *module.Handler
	host    *timedHost
	// ctx ends when the runtime has, or is given up.
	ctx context.Context
	end context.CancelFunc
	// requests counts those that workers are waiting for.
	requests  atomic.Int64
	replacing sync.Mutex

	mu      sync.Mutex
	retired bool
	// replaced is closed when retired is set.
	replaced chan struct{}
}

func (a *App) startRuntime(program *session.Program) (*runtime, error) {
	r := &runtime{app: a, program: program, host: &timedHost{Host: host.New()}, replaced: make(chan struct{})}
	options := taskfile.Options{
		Seed: rand.Uint64(), Params: a.Params, Epoch: r.host.Epoch(), Stdout: a.Stdout, Stderr: a.Stderr,
		Env: a.Env, Real: r.host.Outside(),
	}
	options.Real.Host, options.Real.Database = r.host, a.Database
	if a.Seed != nil {
		options.Seed = *a.Seed + a.started.Add(1) - 1
	}
	r.ctx, r.end = context.WithCancel(context.Background())
	r.handler = module.StartHandler(program.Program, options)
	r.handler.Warn, r.host.withdraw = a.Warn, r.handler.VM.ClearInterrupt
	if a.Runtimes > 1 {
		r.handler.RefuseSharing()
	}
	if err := r.register(); err != nil {
		r.close()
		return nil, err
	}
	r.host.ExpectPosts()
	go func() {
		if err := r.handler.Serve(); err != nil {
			a.Warn(fmt.Errorf("%w\nThe program starts again, and its variables with it", err))
		}
		r.close()
	}()
	return r, nil
}

func (r *runtime) register() error {
	a := r.app
	a.mu.Lock()
	defer a.mu.Unlock()
	if failure := r.handler.Failure(); failure != nil {
		return failure
	}
	if a.closed {
		return errClosed
	}
	if a.running == nil {
		a.running = map[*runtime]bool{}
	}
	a.running[r] = true
	return nil
}

func (r *runtime) close() {
	r.host.Close() // first, since a transaction is rolled back only once its statement has stopped
	r.handler.Close()
	r.app.mu.Lock()
	delete(r.app.running, r)
	r.app.mu.Unlock()
	r.end()
}

// offer has the runtime's goroutine call begin, unless it takes no more requests.
func (r *runtime) offer(begin func()) (taken bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.retired {
		r.requests.Add(1)
		r.host.Post(begin)
	}
	return !r.retired
}

// retire lets the requests under way finish, and gives what they leave running a handler's time-out.
func (r *runtime) retire() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.retired {
		return
	}
	r.retired = true
	close(r.replaced)
	r.host.Post(r.handler.Retire)
	if r.app.Timeout == 0 {
		return
	}
	go func() {
		for r.requests.Load() > 0 && r.pause(drainCheck) {
		}
		if r.pause(r.app.Timeout) {
			r.stop()
		}
	}()
}

func (r *runtime) drain() {
	r.retire()
	for wait := r.app.Grace; r.pause(wait); wait = drainCheck {
		r.host.Post(func() {
			if !r.handler.Owes() && !r.host.Calling() {
				r.stop()
			}
		})
	}
}

// pause waits, and reports whether the runtime is still there.
func (r *runtime) pause(wait time.Duration) bool {
	select {
	case <-r.ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}

// stop ends the runtime with no clean-up but that of its processes and transactions.
func (r *runtime) stop() {
	failure := &kernel.Failure{Kind: kernel.Interrupted, Message: errClosed.Error()}
	r.host.Post(func() { r.handler.Kernel.Fail(failure) })
	r.handler.Interrupt(failure.Kind, failure.Message)
	go r.giveUpIfStuck(r.host.turnBegan.Load(), "a retired version")
}

// watchTurn interrupts the turn that is running, if that goes on for a handler's whole time-out. It is
// called when a request is overdue and the runtime does not answer, though another may be at fault.
func (r *runtime) watchTurn(request string) {
	began := r.host.turnBegan.Load()
	if began <= 0 || !r.pause(time.Duration(began)+r.app.Timeout-time.Since(r.host.Epoch())) {
		return
	}
	interrupted := r.host.interrupt(began, func() {
		r.handler.Interrupt(kernel.Limit, "this code has run for all of --timeout and does not yield; give its loop an end, or wait inside it")
	})
	if interrupted {
		r.giveUpIfStuck(-began, request)
	}
}

// giveUpIfStuck leaves a runtime behind that is still in the same turn a grace after its interruption.
func (r *runtime) giveUpIfStuck(turn int64, who string) {
	grace := max(r.app.Grace, turnPatience)
	if turn == 0 || !r.pause(grace) || r.host.turnBegan.Load() != turn {
		return
	}
	r.app.Warn(fmt.Errorf("%s: the handler did not stop within %v of being told, as when a regular expression backtracks; "+
		"the program starts again, and its variables with it", who, grace))
	r.host.Post(func() { r.handler.Kernel.Fail(&kernel.Failure{Kind: kernel.Interrupted}) }) // should it ever come back
	r.end()
	if r.app.OnStuck != nil {
		r.app.OnStuck()
	}
}

// timedHost lets other goroutines see how long a turn has lasted, and interrupt just that one.
type timedHost struct {
	*host.Host
	// turnBegan is the host's time at the start of the turn, negated once that is interrupted. It is 0 while the kernel waits.
	turnBegan atomic.Int64
	// interrupting is held while an interruption is made.
	interrupting sync.Mutex
	// withdraw undoes one that has come too late for its turn.
	withdraw func()
}

func (h *timedHost) Poll() time.Duration {
	now := h.Host.Poll()
	h.mark(max(int64(now), 1))
	return now
}

func (h *timedHost) Wait(until time.Duration) bool {
	h.mark(0)
	return h.Host.Wait(until)
}

func (h *timedHost) mark(began int64) {
	if h.turnBegan.Swap(began) < 0 {
		h.interrupting.Lock()
		defer h.interrupting.Unlock()
		h.withdraw()
	}
}

func (h *timedHost) interrupt(began int64, interrupt func()) bool {
	h.interrupting.Lock()
	defer h.interrupting.Unlock()
	same := h.turnBegan.CompareAndSwap(began, -began)
	if same {
		interrupt()
	}
	return same
}
