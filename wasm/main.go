//go:build js && wasm

// Command wasm serves internal/playground/api inside a Web Worker, or on Cloudflare Workers.
package main

import (
	"net/http"
	"runtime/debug"

	"github.com/syumai/workers"

	"github.com/hocket-dev/hocket/internal/playground/api"
)

func main() {
	// With one thread, collection stops the run. Fewer collections halve the time of a long one.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(1 << 30)
	handler := api.Handler()
	workers.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := newStreamedBody(w)
		defer body.close()
		member, leave := joinTeam()
		defer leave()
		handler.ServeHTTP(body, api.WithTeam(r, member))
	}))
}
