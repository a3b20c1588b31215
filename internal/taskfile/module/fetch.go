package module

import (
	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// mockFetch changes nothing in a real run, so that the file that is searched can also be served.
func mockFetch(r *Run, c realm.Call) goja.Value {
	handler := c.Argument(0, "handler")
	handler.Callable()
	if service := r.newService(c.Argument(1, "options"), "fetch"); r.Options.Real == nil {
		r.CallLibrary("fetch", "mock", handler.Value, r.Value(service.Name()), r.sender(service))
	}
	return nil
}
