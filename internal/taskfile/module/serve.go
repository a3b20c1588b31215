package module

import (
	"errors"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// Handler answers requests with what a file exports, one at a time, in a runtime of its own.
type Handler struct {
	*Run
	// answer gives the operation whose result is a request's [*Response].
	answer func(*Request) *kernel.Op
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
	h.Kernel.KeepTimers()
	h.OnTopLevelUse = func(class, name string) {
		h.Mistake(h.Here(), taskfile.NotShared(strings.ToLower(class), name))
	}
	return h
}

func (h *Handler) findExport() goja.Value {
	if handle, ok := goja.AssertFunction(h.Exported("handle")); ok {
		h.answer = func(request *Request) *kernel.Op {
			return kernel.AndThen(h.Invoke(handle, h.requestValue(request)), h.handleResponse)
		}
	} else if app := h.asApplication(h.Exported("default")); app != nil {
		h.answer = func(request *Request) *kernel.Op {
			return app.answer(request.Address, func() goja.Value { return h.standardRequest(request) })
		}
	} else {
		h.Fail(taskfile.Usage, nil, h.Program.Name()+" exports no handle function, and no default with fetch; "+
			"add `export default { fetch: (request) => new Response(\"hello\") }`")
	}
	return nil
}

// Handle runs one request, and every task that it starts. It calls respond as soon as handle has
// returned; busy says that other tasks go on. It does not call it if handle fails or is cancelled.
// After an error, [Runtime.Failure] tells whether the handler is of any more use.
func (h *Handler) Handle(request *Request, respond func(response *Response, busy bool)) (err error) {
	defer func() {
		if failure := h.Failure(); failure != nil {
			err = failure
		}
	}()
	defer h.RecoverFault()
	body := h.answer(request)
	if handle := body; h.Kernel.Alive() > 0 { // timers that came due while the worker was idle go first
		body = kernel.AndThen(kernel.Sleep(0), func(*kernel.Task, any) *kernel.Op { return handle })
	}
	h.Kernel.Spawn(body, kernel.TaskOptions{Name: "handle", OnEnd: func(t *kernel.Task) {
		var response *Response
		response, err = h.resultOf(t)
		if err == nil {
			respond(response, h.Kernel.Busy())
		}
	}})
	h.Kernel.RunAndClear()
	h.blameForgotten()
	for h.Unused.First != nil { // what cancelled tasks left
		h.Unused.First.Use()
	}
	return err
}

func (h *Handler) resultOf(t *kernel.Task) (*Response, error) {
	result, err := t.Result()
	if o := h.ForgottenBy(t); err == nil && o != nil {
		o.Blame()
	}
	if failure := h.Failure(); failure != nil {
		return nil, failure
	}
	if err == nil {
		return result.(*Response), nil
	}
	failure := &kernel.Failure{Kind: kernel.Uncaught, Message: err.Error(), Cause: err}
	if placed, ok := errors.AsType[kernel.Placed](err); ok {
		failure.Place = placed.Place()
	}
	return nil, failure
}
