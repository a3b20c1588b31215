package module

import (
	"errors"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// Request is what a served handler is given. Of fields with one name, the last counts.
type Request struct {
	Method, Path   string
	Query, Headers []Field
	Body           string
}

// Handler runs a file's handle function, one request at a time, in a runtime of its own.
type Handler struct {
	*Run
	handle goja.Callable
}

// StartHandler runs the program's top level, without its tasks. The options must be real.
func StartHandler(p *compile.Program, options taskfile.Options) (*Handler, *kernel.Failure) {
	options.IgnoreTasks = true
	h := &Handler{Run: Start(p, options)}
	if h.Failure() == nil {
		var ok bool
		if h.handle, ok = goja.AssertFunction(h.Exported("handle")); !ok {
			h.Fail(taskfile.Usage, nil, p.Name()+" exports no handle function; add `export function* handle(request) { return \"hello\" }`")
		}
	}
	if failure := h.Failure(); failure != nil {
		h.Close()
		return nil, failure
	}
	h.OnTopLevelUse = func(class, name string) {
		h.Mistake(h.Here(), taskfile.NotShared(strings.ToLower(class), name))
	}
	return h, nil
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
	h.Kernel.Spawn(h.Invoke(h.handle, h.requestValue(request)), kernel.TaskOptions{Name: "handle", OnEnd: func(t *kernel.Task) {
		var response Response
		if response, err = h.responseOf(t); err == nil {
			respond(response, h.Kernel.Alive() > 0)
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
	if o := h.Forgotten(); err == nil && o != nil && o.Maker == t {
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

func (h *Handler) requestValue(request *Request) goja.Value {
	return h.Object("method", request.Method, "path", request.Path,
		"query", h.fieldsValue(request.Query), "headers", h.fieldsValue(request.Headers), "body", request.Body)
}

func (h *Handler) fieldsValue(fields []Field) goja.Value {
	object := h.VM.NewObject()
	for _, f := range fields {
		_ = object.DefineDataProperty(f.Name, h.VM.ToValue(f.Value), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
	}
	return object
}
