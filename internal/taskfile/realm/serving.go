package realm

import (
	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// Client is whoever a served request has come from.
type Client interface {
	// OnLeave has listener called when the client leaves, and says whether it has already.
	OnLeave(listener goja.Callable) (left bool)
	// Write sends a piece of a streamed body, which it does not keep. After false, the next must wait until resume is called.
	Write(chunk []byte, resume goja.Callable) (more bool)
}

// httpGate is the way into lib/http.ts, which a server takes twice for each request.
type httpGate struct {
	incoming, outgoing goja.Callable
	// These are what outgoing has delivered.
	response *taskfile.HTTPResponse
	stream   goja.Value
}

func (r *Runtime) gate() *httpGate {
	if r.http == nil {
		exports := r.Require("http")
		r.http = &httpGate{incoming: r.Method(exports, "incoming"), outgoing: r.Method(exports, "outgoing")}
	}
	return r.http
}

// NewRequest makes a standard Request, which takes over the body. Its headers are read only when the
// program asks for one, so the caller must leave them as they are. Its signal aborts when the client,
// which may be nil, leaves. Call it inside JavaScript.
func (r *Runtime) NewRequest(request *taskfile.HTTPRequest, client Client) goja.Value {
	headers := r.VM.NewDynamicArray(&headerList{r, request.Headers, client})
	return r.Must(r.gate().incoming(nil, r.Value(request.Method), r.Value(request.URL), headers, r.bodyValue(request.Body)))
}

// ReadResponse uses up a standard Response, and gives nil for any other value. A body that is a stream
// comes apart, for [Runtime.Pump]. Call it inside JavaScript.
func (r *Runtime) ReadResponse(value goja.Value) (response *taskfile.HTTPResponse, stream goja.Value) {
	if _, isObject := value.(*goja.Object); !isObject || r.required["http"] == nil || isPromise(value) {
		return nil, nil
	}
	gate := r.gate()
	r.Must(gate.outgoing(nil, value))
	response, stream = gate.response, gate.stream
	gate.response, gate.stream = nil, nil
	return response, stream
}

func (r *Runtime) deliver(c Call) goja.Value {
	r.http.response = &taskfile.HTTPResponse{
		Status: int(c.arguments[0].ToInteger()), Headers: headersOf(c.arguments[1]), Body: bodyOf(c.arguments[2]),
	}
	if len(c.arguments) > 3 {
		r.http.stream = c.arguments[3]
	}
	return nil
}

// clientOf gives the Client of the request that came with a list of headers, if it has one.
func (r *Runtime) clientOf(c Call) goja.Value {
	if client := c.arguments[0].Export().(*headerList).client; client != nil {
		return r.clientValue(client)
	}
	return nil
}

// clientValue is the Client of lib/http.ts.
func (r *Runtime) clientValue(client Client) goja.Value {
	return r.Object(
		"onLeave", r.Function("onLeave", func(c Call) goja.Value {
			return r.Value(client.OnLeave(c.Argument(0, "listener").Callable()))
		}),
		"write", r.Function("write", func(c Call) goja.Value {
			return r.Value(client.Write(bodyOf(c.arguments[0]), c.Argument(1, "resume").Callable()))
		}))
}

// Pump gives the operation that writes a ReadableStream to a client, until it ends or the client
// leaves. Its result is a JavaScript boolean, which says whether all was written.
func (r *Runtime) Pump(stream goja.Value, client Client) *kernel.Op {
	return r.Invoke(func(goja.Value, ...goja.Value) (goja.Value, error) {
		return r.CallLibrary("http", "pump", stream, r.clientValue(client)), nil
	})
}

// WaitFor gives the operation that waits for a promise, or for any other value as await does. Call it inside JavaScript.
func (r *Runtime) WaitFor(promise goja.Value) *kernel.Op { return r.loop.waitFor(promise) }

// Recover lets a failed run go on, and gives the task whose code was stopped, or nil. The microtasks
// that were queued behind that code are lost.
func (r *Runtime) Recover() (culprit *kernel.Task) {
	culprit, r.culprit = r.culprit, nil
	if culprit == nil {
		culprit = r.Kernel.Task(r.Failure().Task)
	}
	r.VM.ClearInterrupt()
	r.resuming, r.nesting = false, 0
	if l := r.loop; l != nil {
		l.running, l.awaiting, l.strand = &l.top.root, nil, nil
	}
	r.Kernel.Recover()
	return culprit
}

// SweepUnused forgets the operations whose makers have ended, and tells of those that should have been performed.
func (r *Runtime) SweepUnused() (forgotten []taskfile.Problem) {
	for o := r.Unused.First; o != nil; {
		next := o.next
		if o.Maker == nil || o.Maker.Ended() {
			if o.Maker == nil || !o.Maker.Cancelled() && !o.Maker.Daemon() {
				forgotten = append(forgotten, o.Problem())
			}
			o.Use()
		}
		o = next
	}
	return forgotten
}
