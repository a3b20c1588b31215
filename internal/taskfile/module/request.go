package module

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// maxFormFields bounds a form, each of whose fields costs far more memory than it took to send.
const maxFormFields = 10_000

// Request is what a served handler is given.
type Request struct {
	Method string
	// Target is the path and the query as they were sent, and Path the first of them decoded.
	Target, Path string
	// Headers have their names in lower case, and each only once.
	Headers []taskfile.Header
	Body    []byte
	// Address is the client's, without its port.
	Address string
	// Secure says that the client has used HTTPS, to a proxy.
	Secure bool
}

func (r *Request) scheme() string {
	if r.Secure {
		return "https"
	}
	return "http"
}

// rawBody keeps the bytes of a request on its object, and parsedForm its form once that is read.
var rawBody, parsedForm = goja.NewSymbol("body"), goja.NewSymbol("form")

// requestValue makes the argument of handle.
func (r *Run) requestValue(request *Request) *goja.Object {
	_, query, _ := strings.Cut(request.Target, "?")
	parameters := r.VM.NewObject()
	for name, value := range realm.FormFields(query) {
		define(parameters, name, r.Value(value))
	}
	headers := r.VM.NewObject()
	for _, header := range request.Headers {
		define(headers, header.Name, r.Value(header.Value))
	}
	object := r.VM.CreateObject(r.requestPrototype())
	define(object, "method", r.Value(request.Method))
	define(object, "path", r.Value(request.Path))
	define(object, "query", parameters)
	define(object, "headers", headers)
	define(object, "body", r.Value(string(request.Body)))
	define(object, "address", r.Value(request.Address))
	if request.Secure {
		define(object, "scheme", r.Value(request.scheme()))
	}
	if len(request.Body) > 0 {
		hide(object, rawBody, r.bytes(request.Body))
	}
	return object
}

func define(object *goja.Object, name string, value goja.Value) {
	_ = object.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE) // it is a plain object
}

func hide(object *goja.Object, key *goja.Symbol, value goja.Value) goja.Value {
	_ = object.DefineDataPropertySymbol(key, value, goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE) // frozen, it works without
	return value
}

// bytes makes a Uint8Array that owns data.
func (r *Run) bytes(data []byte) goja.Value {
	return r.Must(r.VM.New(r.Builtin("Uint8Array"), r.VM.ToValue(r.VM.NewArrayBuffer(data))))
}

// requestPrototype has bytes and form, which cost nothing until they are read.
func (r *Run) requestPrototype() *goja.Object {
	if r.requests != nil {
		return r.requests
	}
	r.requests = r.Object("scheme", "http")
	lazy := func(name string, key *goja.Symbol, read func(request *goja.Object) goja.Value) {
		get := func(c goja.FunctionCall) goja.Value {
			request := c.This.ToObject(r.VM)
			if known := request.GetSymbol(key); known != nil {
				return known
			}
			return hide(request, key, read(request))
		}
		set := func(c goja.FunctionCall) goja.Value { return hide(c.This.ToObject(r.VM), key, c.Argument(0)) }
		_ = r.requests.DefineAccessorProperty(name, r.VM.ToValue(get), r.VM.ToValue(set), goja.FLAG_TRUE, goja.FLAG_FALSE)
	}
	lazy("bytes", rawBody, func(request *goja.Object) goja.Value { return r.bytes([]byte(request.Get("body").String())) })
	lazy("form", parsedForm, r.readForm)
	return r.requests
}

func (r *Run) readForm(request *goja.Object) goja.Value {
	form, count := r.VM.NewObject(), 0
	add := func(name string, value goja.Value) {
		count++
		if count > maxFormFields {
			panic(r.VM.NewTypeError("the request's form has over 10,000 fields"))
		}
		define(form, name, value)
	}
	contentType := r.Argument("form", "the content-type", request.Get("headers").ToObject(r.VM).Get("content-type")).Or("").Text()
	body, _ := request.Get("bytes").Export().([]byte)
	switch kind, parameters, _ := mime.ParseMediaType(contentType); kind {
	case "application/x-www-form-urlencoded":
		for name, value := range realm.FormFields(string(body)) {
			add(name, r.Value(value))
		}
	case "multipart/form-data":
		if err := r.readParts(multipart.NewReader(bytes.NewReader(body), parameters["boundary"]), add); err != nil {
			panic(r.VM.NewTypeError("the request's form is malformed: %v", err))
		}
	}
	return form
}

func (r *Run) readParts(parts *multipart.Reader, add func(string, goja.Value)) error {
	for {
		part, err := parts.NextRawPart()
		if err == io.EOF { //nolint:errorlint // a wrapped one means that the form is cut short
			return nil
		} else if err != nil {
			return err
		}
		content, readErr := io.ReadAll(part)
		_, disposition, err := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
		if err := errors.Join(readErr, err); err != nil {
			return err
		}
		if _, isFile := disposition["filename"]; isFile {
			add(part.FormName(), r.Object("name", part.FileName(), "type", part.Header.Get("Content-Type"), "bytes", r.bytes(content)))
		} else {
			add(part.FormName(), r.Value(string(content)))
		}
	}
}
