package script

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Request is what a served handler is given. Of fields with one name, the last counts.
type Request struct {
	Method, Path   string
	Query, Headers []Field
	Body           string
}

// Handler runs a file's handle function, one request at a time, in a runtime of its own.
type Handler struct {
	*Runtime
	handle goja.Callable
}

// StartHandler runs the program's top level, without its tasks. The options need a Host.
func (p *Program) StartHandler(options Options) (*Handler, *kernel.Failure) {
	options.IgnoreTasks = true
	h := &Handler{Runtime: p.Start(options)}
	if h.Failure() == nil {
		var ok bool
		if h.handle, ok = goja.AssertFunction(h.exported("handle")); !ok {
			h.fail(Usage, nil, p.Name()+" exports no handle function; add `export function* handle(request) { return \"hello\" }`")
		}
	}
	if failure := h.Failure(); failure != nil {
		h.Close()
		return nil, failure
	}
	h.onTopLevelUse = func(class, name string) {
		h.mistake(h.here(), notShared(strings.ToLower(class), name))
	}
	return h, nil
}

func notShared(kind, name string) string {
	return fmt.Sprintf("a served handler cannot use %s, a top-level %s: each worker would have its own; keep shared state in the database (--db), or make it inside handle",
		name, strings.Replace(kind, "shared", "cell", 1))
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
	defer h.recoverFault()
	h.kernel.Spawn(h.invoke(h.handle, h.requestValue(request)), kernel.TaskOptions{Name: "handle", OnEnd: func(t *kernel.Task) {
		var response Response
		if response, err = h.responseOf(t); err == nil {
			respond(response, h.kernel.Alive() > 0)
		}
	}})
	h.kernel.RunAndClear()
	h.blameForgotten()
	for h.unused.first != nil { // what cancelled tasks left
		h.unused.first.use()
	}
	return err
}

func (h *Handler) responseOf(t *kernel.Task) (response Response, err error) {
	result, err := t.Result()
	if o := h.forgotten(); err == nil && o != nil && o.maker == t {
		o.blame()
	}
	if failure := h.Failure(); failure != nil {
		return response, failure
	}
	if value := h.value(result); err == nil && goja.IsString(value) {
		response = h.readResponse(value) // a string cannot throw
	} else if err == nil {
		_, err = h.try(func() goja.Value {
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
	return h.object("method", request.Method, "path", request.Path,
		"query", h.fieldsValue(request.Query), "headers", h.fieldsValue(request.Headers), "body", request.Body)
}

func (h *Handler) fieldsValue(fields []Field) goja.Value {
	object := h.vm.NewObject()
	for _, f := range fields {
		_ = object.DefineDataProperty(f.Name, h.vm.ToValue(f.Value), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
	}
	return object
}
