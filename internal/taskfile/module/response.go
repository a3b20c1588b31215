package module

import (
	"bytes"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// Response is what a handler gave.
type Response struct {
	Status  int
	Headers []Field
	Body    []byte
	// Binary says that the body was bytes, and not a string.
	Binary bool
}

// Field is a header, or a parameter of a query.
type Field struct{ Name, Value string }

const statusOK = 200

// readResponse throws if result is none.
func (r *Run) readResponse(result goja.Value) Response {
	a := r.Argument("handle", "the result", result)
	if _, isObject := result.(*goja.Object); !isObject {
		if a.Given() && !goja.IsString(result) {
			a.Refuse("a string, or { status, headers, body }")
		}
		return Response{Status: statusOK, Body: []byte(a.Or("").Text())}
	}
	a.Function = "a response"
	parts := a.Settings("status", "headers", "body")
	response := Response{Status: parts.Get("status").Or(statusOK).Integer(200, 599), Headers: readHeaders(parts.Get("headers"))}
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

func readHeaders(headers realm.Argument) (fields []Field) {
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
				fields = append(fields, Field{name, value.Value.String()})
			} else if value.Given() {
				fields = append(fields, Field{name, value.Text()})
			}
		}
	}
	return fields
}
