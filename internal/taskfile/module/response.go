package module

import (
	"bytes"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// Response is what a handler gave.
type Response struct {
	Status  int
	Headers []taskfile.Header
	Body    []byte
	// Binary says that the body was bytes, and not a string.
	Binary bool
	// stream is a body that has yet to be read, or nil.
	stream goja.Value
}

const statusOK = 200

// responseOf gives the [*Response] in a handler's result. other reads what is no standard Response, and may throw.
func (r *Run) responseOf(result any, other func(goja.Value) *Response) *kernel.Op {
	var response *Response
	_, err := r.Try(func() goja.Value {
		response = r.standardResponse(r.Value(result))
		if response == nil {
			response = other(r.Value(result))
		}
		return nil
	})
	return kernel.Done(response, err)
}

// standardResponse gives nil for what is no Response. It may throw.
func (r *Run) standardResponse(value goja.Value) *Response {
	s, stream := r.ReadResponse(value)
	if s == nil {
		return nil
	}
	// One that was made of text has said so in a header.
	return &Response{Status: s.Status, Headers: s.Headers, Body: s.Body, Binary: true, stream: stream}
}

// handleResponse gives the [*Response] in what handle has returned.
func (r *Run) handleResponse(_ *kernel.Task, result any) *kernel.Op {
	if value := r.Value(result); goja.IsString(value) { // which cannot throw
		return kernel.Done(r.readResponse(value), nil)
	}
	return r.responseOf(result, r.readResponse)
}

// readResponse throws if result is none.
func (r *Run) readResponse(result goja.Value) *Response {
	a := r.Argument("handle", "the result", result)
	if _, isObject := result.(*goja.Object); !isObject {
		if a.Given() && !goja.IsString(result) {
			a.Refuse("a string, a Response, or { status, headers, body }")
		}
		return &Response{Status: statusOK, Body: []byte(a.Or("").Text())}
	}
	a.Function = "a response"
	parts := a.Settings("status", "headers", "body")
	response := &Response{Status: parts.Get("status").Or(statusOK).Integer(200, 599), Headers: readHeaders(parts.Get("headers"))}
	body := parts.Get("body").Or("")
	if goja.IsString(body.Value) {
		response.Body = []byte(body.Text())
	} else if data, ok := body.Value.Export().([]byte); ok {
		response.Body, response.Binary = bytes.Clone(data), true
	} else {
		body.Refuse("a string, as from JSON.stringify, or a Uint8Array")
	}
	return response
}

func readHeaders(headers realm.Argument) (fields []taskfile.Header) {
	if !headers.Given() {
		return nil
	}
	object, ok := headers.Value.(*goja.Object)
	if !ok || object.ClassName() != "Object" || object.GetSymbol(goja.SymIterator) != nil {
		headers.Refuse(`an object such as { "content-type": "text/html" }`)
	}
	for _, name := range object.Keys() {
		values := []realm.Argument{headers.Runtime.Argument(headers.Function, "the header "+name, object.Get(name))}
		if _, isList := values[0].Value.(*goja.Object); isList {
			values = values[0].List()
		}
		for _, value := range values {
			if goja.IsNumber(value.Value) {
				fields = append(fields, taskfile.Header{Name: name, Value: value.Value.String()})
			} else if value.Given() {
				fields = append(fields, taskfile.Header{Name: name, Value: value.Text()})
			}
		}
	}
	return fields
}

// readToEnd reads a streamed [*Response] and drops its body, before it gives it to next.
func (r *Run) readToEnd(next func(*kernel.Task, any) *kernel.Op) func(*kernel.Task, any) *kernel.Op {
	return func(t *kernel.Task, result any) *kernel.Op {
		stream := result.(*Response).stream
		if stream == nil {
			return next(t, result)
		}
		return kernel.AndThen(r.Pump(stream, discard{}), func(t *kernel.Task, _ any) *kernel.Op { return next(t, result) })
	}
}

// discard is a client that takes everything at once, and never leaves.
type discard struct{}

func (discard) OnLeave(goja.Callable) bool       { return false }
func (discard) Write([]byte, goja.Callable) bool { return true }
