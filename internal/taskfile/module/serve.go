package module

import (
	"errors"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// Handler runs a file's handle function, one request at a time, in a runtime of its own.
type Handler struct {
	*Run
	handle goja.Callable
}

// StartHandler runs the program's top level, without its tasks. The options must be real.
// [Runtime.Failure] tells whether that failed. Either way, the handler must be closed.
func StartHandler(p *compile.Program, options taskfile.Options) *Handler {
	options.IgnoreTasks = true
	h := &Handler{Run: Start(p, options)}
	if h.Failure() == nil {
		var ok bool
		if h.handle, ok = goja.AssertFunction(h.Exported("handle")); !ok {
			h.Fail(taskfile.Usage, nil, p.Name()+" exports no handle function; add `export function* handle(request) { return \"hello\" }`")
		}
	}
	h.Kernel.KeepTimers()
	h.OnTopLevelUse = func(class, name string) {
		h.Mistake(h.Here(), taskfile.NotShared(strings.ToLower(class), name))
	}
	return h
}

// Handle runs one request, and every task that it starts. It calls respond as soon as handle has
// returned; busy says that other tasks go on. It does not call it if handle fails or is cancelled.
// After an error, [Runtime.Failure] tells whether the handler is of any more use.
func (h *Handler) Handle(request *Request, respond func(response Response, busy bool)) (err error) {
	defer func() {
		if failure := h.Failure(); failure != nil {
			err = failure
		}
	}()
	defer h.RecoverFault()
	body := h.Invoke(h.handle, h.requestValue(request))
	if handle := body; h.Kernel.Alive() > 0 { // timers that came due while the worker was idle go first
		body = kernel.AndThen(kernel.Sleep(0), func(*kernel.Task, any) *kernel.Op { return handle })
	}
	h.Kernel.Spawn(body, kernel.TaskOptions{Name: "handle", OnEnd: func(t *kernel.Task) {
		var response Response
		if response, err = h.responseOf(t); err == nil {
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

func (h *Handler) responseOf(t *kernel.Task) (response Response, err error) {
	result, err := t.Result()
	if o := h.ForgottenBy(t); err == nil && o != nil {
		o.Blame()
	}
	if failure := h.Failure(); failure != nil {
		return response, failure
	}
	if value := h.Value(result); err == nil && goja.IsString(value) {
		response = h.readResponse(value) // a string cannot throw
	} else if err == nil {
		_, err = h.Try(func() goja.Value {
			response = h.readResponse(value)
			return nil
		})
	}
	if err == nil {
		return response, nil
	}
	failure := &kernel.Failure{Kind: kernel.Uncaught, Message: err.Error(), Cause: err}
	if placed, ok := errors.AsType[kernel.Placed](err); ok {
		failure.Place = placed.Place()
	}
	return response, failure
}
