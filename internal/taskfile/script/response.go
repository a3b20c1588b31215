package script

import (
	"bytes"

	"github.com/dop251/goja"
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
func (r *Runtime) readResponse(result goja.Value) Response {
	a := argument{r, "handle", "the result", result}
	if _, isObject := result.(*goja.Object); !isObject {
		if a.given() && !goja.IsString(result) {
			a.refuse("a string, or { status, headers, body }")
		}
		return Response{Status: statusOK, Body: []byte(a.or("").text())}
	}
	a.function = "a response"
	parts := a.settings("status", "headers", "body")
	response := Response{Status: parts.get("status").or(statusOK).integer(200, 599), Headers: readHeaders(parts.get("headers"))}
	body := parts.get("body").or("")
	if goja.IsString(body.value) {
		response.Body = []byte(body.text())
	} else if data, ok := body.value.Export().([]byte); ok {
		response.Body, response.Binary = bytes.Clone(data), true
	} else {
		body.refuse("a string, as from JSON.stringify, or a Uint8Array")
	}
	return response
}

func readHeaders(headers argument) (fields []Field) {
	if !headers.given() {
		return nil
	}
	object, ok := headers.value.(*goja.Object)
	if !ok || object.ClassName() != "Object" || object.GetSymbol(goja.SymIterator) != nil {
		headers.refuse(`an object such as { "content-type": "text/html" }`)
	}
	for _, name := range object.Keys() {
		values := []argument{{headers.runtime, headers.function, "the header " + name, object.Get(name)}}
		if _, isList := values[0].value.(*goja.Object); isList {
			values = values[0].list()
		}
		for _, value := range values {
			if goja.IsNumber(value.value) {
				fields = append(fields, Field{name, value.value.String()})
			} else if value.given() {
				fields = append(fields, Field{name, value.text()})
			}
		}
	}
	return fields
}
