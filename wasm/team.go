//go:build js && wasm

package main

import (
	"syscall/js"

	"github.com/hocket-dev/hocket/internal/engine/team"
)

// inboxSize is far more than a team has under way, since a handler of JavaScript's must not block.
const inboxSize = 4096

// joinTeam connects to the other workers of this request, through the MessagePorts that the page has put
// in context.team. It gives nil if there are none. Call leave when the request ends.
func joinTeam() (joined *team.Team, leave func()) {
	given := js.Global().Get("context").Get("team")
	if !given.Truthy() {
		return nil, func() {}
	}
	inbox := make(chan team.Message, inboxSize)
	joined = &team.Team{Helping: given.Get("helping").Truthy(), Inbox: inbox}
	ports, newArray := given.Get("ports"), js.Global().Get("Uint8Array")
	var handlers []js.Func
	for i := range ports.Length() {
		port := ports.Index(i)
		handlers = append(handlers, js.FuncOf(func(_ js.Value, arguments []js.Value) any {
			array := arguments[0].Get("data")
			data := make([]byte, array.Length())
			js.CopyBytesToGo(data, array)
			inbox <- team.Message{From: i, Data: data}
			return nil
		}))
		port.Set("onmessage", handlers[i])
		joined.Peers = append(joined.Peers, func(data []byte) {
			array := newArray.New(len(data))
			js.CopyBytesToJS(array, data)
			port.Call("postMessage", array)
		})
	}
	return joined, func() {
		joined.Dismiss()
		for i, handler := range handlers {
			ports.Index(i).Set("onmessage", js.Null())
			handler.Release()
		}
	}
}
