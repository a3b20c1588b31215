package module

import (
	"errors"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// Handler answers requests with what a file exports. They share its runtime, and overlap wherever they
// wait. Like any run it belongs to one goroutine: during [Handler.Serve], call it through the host.
type Handler struct {
	*Run
	// Warn hears of the failures that belong to no request under way.
	Warn func(error)
	// One of these is set.
	handle goja.Callable
	app    *application
	// keeper keeps the run alive, until the handler is retired and has no request left.
	keeper  *kernel.Task
	retired bool
	// exchanges counts the requests under way, and promised what they have given to waitUntil.
	exchanges, promised int
}

// StartHandler runs the program's top level, without its tasks. The options must be real.
// [Runtime.Failure] tells whether that failed. Either way, the handler must be closed.
func StartHandler(p *compile.Program, options taskfile.Options) *Handler {
	options.IgnoreTasks = true
	h := &Handler{Run: Start(p, options)}
	if h.Failure() == nil {
		if _, err := h.Try(h.findExport); err != nil {
			h.FailWith(err, "the top level")
		}
	}
	h.handler, h.OnUncaught = h, h.blame
	h.Kernel.KeepTimers()
	h.keeper = h.Kernel.Spawn(kernel.Nothing, kernel.TaskOptions{Name: "the server", Wait: &kernel.Wait{For: "requests"}})
	return h
}

func (h *Handler) findExport() goja.Value {
	h.handle, _ = goja.AssertFunction(h.Exported("handle"))
	if h.handle == nil {
		h.app = h.asApplication(h.Exported("default"))
	}
	if h.handle == nil && h.app == nil {
		h.Fail(taskfile.Usage, nil, h.Program.Name()+" exports no handle function, and no default with fetch; "+
			"add `export default { fetch: (request) => new Response(\"hello\") }`")
	}
	return nil
}

// IsApplication says whether the file has a default export with fetch, and no handle.
func (h *Handler) IsApplication() bool { return h.app != nil }

// RefuseSharing fails a request that uses a top-level cell, lock, channel or pool. It is for a handler
// that is one of several.
func (h *Handler) RefuseSharing() {
	h.OnTopLevelUse = func(class, name string) {
		h.Mistake(h.Here(), taskfile.NotShared(strings.ToLower(class), name))
	}
}

// Serve gives turns until the handler has been retired and its work is over, or the run is failed as
// [kernel.Interrupted]. Any other failure costs only the request at fault. It returns an error if the
// runtime is of no more use.
func (h *Handler) Serve() error {
	for h.runSoundly() {
		failure := h.Failure()
		if failure == nil || failure.Kind == kernel.Interrupted {
			return nil
		}
		culprit := h.Recover()
		h.blame(failure, culprit)
		if culprit != nil && !culprit.Ended() {
			culprit.Abandon()
		}
		h.Kernel.Sweep(func(t *kernel.Task) bool { return t.ID() == failure.Task }) // or it would be reported again
	}
	return h.Failure()
}

// runSoundly reports false after a panic in the engine.
func (h *Handler) runSoundly() (sound bool) {
	defer h.RecoverFault()
	_ = h.Kernel.Run() // the kernel keeps the failure
	return true
}

// Retire lets [Handler.Serve] return once the requests under way, and what they have started, are over.
func (h *Handler) Retire() {
	h.retired = true
	if h.exchanges == 0 {
		h.keeper.Cancel()
	}
}

// Owes says whether a request, or what one has given to waitUntil, is still under way.
func (h *Handler) Owes() bool { return h.exchanges+h.promised > 0 }

// blame fails the request that a task works for, if that has yet to be answered.
func (h *Handler) blame(failure *kernel.Failure, t *kernel.Task) {
	if e := exchangeOf(t); e != nil && !e.over {
		e.fail(failure)
	} else {
		h.Warn(failure)
	}
}

// sweep reports what the requests that are over have left undone, and frees it.
func (h *Handler) sweep() {
	over := func(t *kernel.Task) bool { return exchangeOf(t) == nil || exchangeOf(t).over }
	for _, failure := range h.Kernel.Sweep(over) {
		h.Warn(failure)
	}
	for _, problem := range h.SweepUnused() {
		h.Warn(&kernel.Failure{Kind: kernel.Uncaught, Message: problem.Message, Place: problem.Place})
	}
}

// waitUntil keeps a retired handler alive for some work, and reports its failure.
func (h *Handler) waitUntil(work goja.Value) {
	h.promised++
	h.Kernel.Spawn(h.WaitFor(work), kernel.TaskOptions{Name: "waitUntil", OnEnd: func(t *kernel.Task) {
		h.promised--
		if _, err := t.Result(); err != nil && !t.Cancelled() {
			h.Warn(uncaught(err))
		}
	}})
}

func uncaught(err error) *kernel.Failure {
	failure := &kernel.Failure{Kind: kernel.Uncaught, Message: err.Error(), Cause: err}
	if placed, ok := errors.AsType[kernel.Placed](err); ok {
		failure.Place = placed.Place()
	}
	return failure
}
