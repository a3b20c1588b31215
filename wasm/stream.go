//go:build js && wasm

package main

import (
	"errors"
	"net/http"
	"syscall/js"
)

// rawResponse is the part of syumai/workers' response writer that takes a body of our own. Its
// stock body ends the program when it is closed, so an instance could serve only one request. The
// methods belong to an internal type, which is why go.mod pins the version.
type rawResponse interface {
	http.ResponseWriter
	WriteRawJSBody(body js.Value)
	Ready()
}

// streamedBody writes a response into a ReadableStream.
type streamedBody struct {
	rawResponse
	controller js.Value
	callbacks  []js.Func
	cancelled  bool
}

var errGone = errors.New("the page no longer wants the answer")

func newStreamedBody(w http.ResponseWriter) *streamedBody {
	b := &streamedBody{rawResponse: w.(rawResponse)}
	b.WriteRawJSBody(js.Global().Get("ReadableStream").New(map[string]any{
		"start":  b.callback(func(arguments []js.Value) { b.controller = arguments[0] }),
		"cancel": b.callback(func([]js.Value) { b.cancelled = true }),
	}))
	return b
}

func (b *streamedBody) callback(function func([]js.Value)) js.Func {
	callback := js.FuncOf(func(_ js.Value, arguments []js.Value) any {
		function(arguments)
		return nil
	})
	b.callbacks = append(b.callbacks, callback)
	return callback
}

func (b *streamedBody) Write(data []byte) (int, error) {
	if b.cancelled {
		return 0, errGone
	}
	b.Ready()
	chunk := js.Global().Get("Uint8Array").New(len(data))
	js.CopyBytesToJS(chunk, data)
	b.controller.Call("enqueue", chunk)
	return len(data), nil
}

// Flush lets the event loop run, without which the reader would see nothing until the end.
func (b *streamedBody) Flush() {
	turn := make(chan struct{})
	resume := js.FuncOf(func(js.Value, []js.Value) any {
		close(turn)
		return nil
	})
	defer resume.Release()
	js.Global().Get("setTimeout").Invoke(resume, 0) // the global is a proxy, which is no valid "this"
	<-turn
}

func (b *streamedBody) close() {
	if !b.cancelled {
		b.controller.Call("close")
	}
	for _, callback := range b.callbacks {
		callback.Release()
	}
}
