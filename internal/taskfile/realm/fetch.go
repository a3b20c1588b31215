package realm

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

func (r *Runtime) bodyValue(body []byte) goja.Value {
	if len(body) == 0 {
		return goja.Null()
	}
	return r.Value(r.VM.NewArrayBuffer(body))
}

func bodyOf(content goja.Value) []byte {
	if goja.IsString(content) {
		return []byte(content.String())
	}
	data, _ := content.Export().([]byte)
	return data
}

var headerListType = reflect.TypeFor[*headerList]()

// headersOf reads names and values in turn. The result must not be changed.
func headersOf(list goja.Value) []taskfile.Header {
	if list.ExportType() == headerListType {
		return list.Export().(*headerList).headers
	}
	item := func(i int) string { return list.(*goja.Object).Get(strconv.Itoa(i)).String() }
	headers := make([]taskfile.Header, list.(*goja.Object).Get("length").ToInteger()/2)
	for i := range headers {
		headers[i] = taskfile.Header{Name: item(2 * i), Value: item(2*i + 1)}
	}
	return headers
}

// headerList shows headers as an array of names and values in turn.
type headerList struct {
	runtime *Runtime
	headers []taskfile.Header
	client  Client
}

func (h *headerList) Get(i int) goja.Value {
	if i%2 == 0 {
		return h.runtime.VM.ToValue(strings.ToLower(h.headers[i/2].Name))
	}
	return h.runtime.VM.ToValue(h.headers[i/2].Value)
}

func (h *headerList) Len() int                 { return 2 * len(h.headers) }
func (h *headerList) Set(int, goja.Value) bool { return false }
func (h *headerList) SetLen(int) bool          { return false }

// checkFetch ends a run that has no network.
func (r *Runtime) checkFetch(c Call) goja.Value {
	if outside := r.Options.Real; outside == nil {
		r.Mistake(r.loop.origin().Place, "a simulated run has no network, so nothing answers fetch("+r.Show(c.arguments[0])+"); "+
			"call `mockFetch((request) => new Response(…))` from \"hocket\" first, or run with --real")
	} else if outside.Fetch == nil {
		r.Mistake(r.loop.origin().Place, "this command offers a task file no fetch")
	}
	return nil
}

func (r *Runtime) exchange(c Call) goja.Value {
	aborted, abort := context.WithCancel(context.Background())
	outside, request := r.Options.Real, &taskfile.HTTPRequest{
		Method: c.arguments[0].String(), URL: c.arguments[1].String(),
		Headers: headersOf(c.arguments[2]), Body: bodyOf(c.arguments[3]),
	}
	op := outside.Background("fetch", "a reply", func(ctx context.Context) (any, error) {
		defer context.AfterFunc(ctx, abort)()
		return outside.Fetch(aborted, request)
	})
	op = kernel.AndThen(op, func(_ *kernel.Task, result any) *kernel.Op {
		response := result.(*taskfile.HTTPResponse)
		return kernel.Done(r.Object("status", response.Status, "statusText", response.StatusText,
			"headers", r.VM.NewDynamicArray(&headerList{r, response.Headers, nil}), "body", r.bodyValue(response.Body)), nil)
	})
	stop := r.Function("abort", func(Call) goja.Value { abort(); return nil })
	return r.VM.NewArray(Call{Runtime: r, name: "fetch"}.Operation(op), stop)
}

func (r *Runtime) plainHeaders(c Call) goja.Value {
	list := &headerList{runtime: r}
	if source, ok := c.arguments[0].(*goja.Object); ok && source.GetSymbol(goja.SymIterator) == nil {
		for _, name := range source.Keys() {
			list.headers = append(list.headers, taskfile.Header{Name: name, Value: r.headerValue(name, r.Value(source.Get(name)))})
		}
	} else if !goja.IsUndefined(c.arguments[0]) {
		return nil
	}
	isType := func(header taskfile.Header) bool { return strings.EqualFold(header.Name, "content-type") }
	if c.arguments[1].ToBoolean() && !slices.ContainsFunc(list.headers, isType) {
		list.headers = append(list.headers, taskfile.Header{Name: "Content-Type", Value: c.arguments[1].String()})
	}
	return r.VM.NewDynamicArray(list)
}

func (r *Runtime) checkHeader(c Call) goja.Value {
	return r.VM.ToValue(r.headerValue(c.arguments[0].String(), c.arguments[1]))
}

// headerValue trims a value, and throws if it or its name is not allowed.
func (r *Runtime) headerValue(name string, given goja.Value) string {
	value := strings.Trim(given.String(), " \t\r\n")
	if name == "" || strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || c > '~' }) ||
		strings.ContainsAny(name, `"(),/:;<=>?@[\]{}`) {
		r.Throw(kernel.NewError("TypeError", "%q is an invalid header name.", name))
	} else if strings.ContainsFunc(value, func(c rune) bool { return c == 0 || c == '\r' || c == '\n' || c > 0xff }) {
		r.Throw(kernel.NewError("TypeError", "%q is an invalid header value.", value))
	}
	return value
}

func (r *Runtime) parseMultipart(c Call) goja.Value {
	_, parameters, _ := mime.ParseMediaType(c.arguments[1].String())
	reader := multipart.NewReader(bytes.NewReader(bodyOf(c.arguments[0])), parameters["boundary"])
	var fields []any
	for {
		part, err := reader.NextRawPart()
		if errors.Is(err, io.EOF) && errors.Unwrap(err) == nil { // a wrapped one means that the body is cut off
			return r.VM.NewArray(fields...)
		}
		var data []byte
		if err == nil {
			data, err = io.ReadAll(part)
		}
		if err != nil {
			r.Throw(kernel.NewError("TypeError", "Failed to parse body as FormData: %v", err))
		}
		_, names, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
		field := r.Object("name", names["name"], "type", part.Header.Get("Content-Type"), "data", r.VM.NewArrayBuffer(data))
		if file, isFile := names["filename"]; isFile {
			_ = field.Set("file", file)
		}
		fields = append(fields, field)
	}
}
