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
}

const statusOK = 200

// responseOf gives the [*Response] in a handler's result, once a streamed body has ended. other reads
// what is no standard Response, and may throw.
func (r *Run) responseOf(result any, other func(goja.Value) *Response) *kernel.Op {
	var read *kernel.Op
	if _, err := r.Try(func() goja.Value {
		switch standard, streamed := r.ReadResponse(r.Value(result)); {
		case standard != nil:
			read = fromStandard(nil, standard)
		case streamed != nil:
			read = kernel.AndThen(streamed, fromStandard)
		default:
			read = kernel.Done(other(r.Value(result)), nil)
		}
		return nil
	}); err != nil {
		return kernel.Done(nil, err)
	}
	return read
}

func fromStandard(_ *kernel.Task, standard any) *kernel.Op {
	s := standard.(*taskfile.HTTPResponse) // one that was made of text has said so in a header
	return kernel.Done(&Response{Status: s.Status, Headers: s.Headers, Body: s.Body, Binary: true}, nil)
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
