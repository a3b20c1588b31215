package module

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// application is an object whose fetch takes a standard Request and gives a Response, such as Hono's.
type application struct {
	run   *Run
	self  *goja.Object
	fetch goja.Callable
	// env is the second argument of fetch, and context the prototype of the third.
	env, context *goja.Object
}

// asApplication gives nil for any other value. It may throw.
func (r *Run) asApplication(value goja.Value) *application {
	self, isObject := value.(*goja.Object)
	if !isObject {
		return nil
	}
	fetch, ok := goja.AssertFunction(self.Get("fetch"))
	if !ok {
		return nil
	}
	waitUntil := r.Function("waitUntil", func(c realm.Call) goja.Value {
		if r.handler != nil { // any other run waits for everything
			r.handler.waitUntil(c.Argument(0, "work").Value)
		}
		return nil
	})
	nothing := r.Function("passThroughOnException", func(realm.Call) goja.Value { return nil })
	a := &application{r, self, fetch, r.VM.NewObject(), r.Object("waitUntil", waitUntil, "passThroughOnException", nothing)}
	for _, name := range slices.Sorted(maps.Keys(r.Options.Env)) {
		define(a.env, name, r.Value(r.Options.Env[name]))
	}
	return a
}

// answer calls fetch with the Request that request makes, and gives a [*Response].
func (a *application) answer(address string, request func() goja.Value) *kernel.Op {
	r := a.run
	var ready *Response
	call := r.Invoke(func(goja.Value, ...goja.Value) (goja.Value, error) {
		context := r.VM.CreateObject(a.context)
		define(context, "address", r.Value(address))
		result, err := a.fetch(a.self, request(), a.env, context)
		if err == nil {
			ready = r.standardResponse(result) // which spares entering JavaScript again
		}
		if ready != nil {
			return goja.Undefined(), nil
		}
		return result, err
	})
	return kernel.AndThen(call, func(_ *kernel.Task, result any) *kernel.Op {
		if ready != nil {
			return kernel.Done(ready, nil)
		}
		return r.responseOf(result, func(other goja.Value) *Response {
			r.Argument("fetch", "the result", other).Refuse("a Response")
			return nil
		})
	})
}

// standardRequest must be called inside JavaScript. client may be nil.
func (r *Run) standardRequest(request *Request, client realm.Client) goja.Value {
	host := "localhost"
	if i := slices.IndexFunc(request.Headers, func(h taskfile.Header) bool { return h.Name == "host" }); i >= 0 {
		host = cmp.Or(request.Headers[i].Value, host)
	}
	standard := &taskfile.HTTPRequest{Method: request.Method, Headers: request.Headers}
	standard.URL = request.scheme() + "://" + host + "/" + strings.TrimPrefix(request.Target, "/")
	// A router reads the URL as text, so /open/../admin must have become what a URL makes of it.
	if !isNormalURL(host, request.Target) {
		standard.URL = r.CallLibrary("url", "absolute", r.Value(standard.URL)).String()
	}
	if method := request.Method; method != "GET" && method != "HEAD" {
		standard.Body = request.Body
	}
	return r.NewRequest(standard, client)
}

// isNormalURL recognises most of the URLs that parsing would leave as they are.
func isNormalURL(host, target string) bool {
	return strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-:") == "" &&
		!strings.HasSuffix(host, ":80") && !strings.HasSuffix(host, ":443") &&
		!strings.ContainsFunc(target, func(r rune) bool { return r <= ' ' || r > 'z' || strings.ContainsRune("\"#'<>\\^`", r) }) &&
		!strings.Contains(target, "/.") && !strings.Contains(target, "/%2")
}
