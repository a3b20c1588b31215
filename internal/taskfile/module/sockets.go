package module

import (
	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

var socketFunctions = functions{
	"listen": func(r *Run, c realm.Call) goja.Value {
		return giving(c, r.network().Listen(c.Argument(0, "port").Integer(0, 65535)), listenerClass)
	},
	"connect": func(r *Run, c realm.Call) goja.Value {
		return giving(c, r.network().Connect(c.Argument(0, "port").Integer(1, 65535)), socketClass)
	},
}

// giving is the operation op, with its result as an instance of a class.
func giving[T any](c realm.Call, op *kernel.Op, as *realm.Class[T]) goja.Value {
	return c.Operation(kernel.AndThen(op, func(_ *kernel.Task, result any) *kernel.Op {
		return kernel.Done(as.Wrap(c.Runtime, result.(T)), nil)
	}))
}

var listenerClass = &realm.Class[kernel.Listener]{Name: "Listener", Fields: []realm.Field[kernel.Listener]{
	{Name: "port", Get: func(l kernel.Listener) any { return l.Port() }},
}, Methods: map[string]func(kernel.Listener, realm.Call) goja.Value{
	"accept": func(l kernel.Listener, c realm.Call) goja.Value { return giving(c, l.Accept(), socketClass) },
	"close":  action(kernel.Listener.Close),
}}

var socketClass = &realm.Class[kernel.Conn]{Name: "Socket", Methods: map[string]func(kernel.Conn, realm.Call) goja.Value{
	"read": action(kernel.Conn.Read),
	"write": func(conn kernel.Conn, c realm.Call) goja.Value {
		return c.Operation(conn.Write(c.Argument(0, "text").Text()))
	},
	"close": action(kernel.Conn.Close),
}}

// network is simulated, unless the run is real.
func (r *Run) network() kernel.Network {
	if real := r.Options.Real; real != nil {
		return offered(r, real.Network, "sockets")
	}
	if r.sockets == nil {
		r.sockets = r.Kernel.NewNetwork()
	}
	return r.sockets
}
