package script

import (
	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

func init() {
	define("listen", func(c call) goja.Value {
		return c.operation(c.runtime.network().Listen(c.argument(0, "port").integer(0, 65535)))
	})
	define("connect", func(c call) goja.Value {
		return c.operation(c.runtime.network().Connect(c.argument(0, "port").integer(1, 65535)))
	})
	listenerClass.methods = map[string]func(kernel.Listener, call) goja.Value{
		"accept": action(kernel.Listener.Accept),
		"close":  action(kernel.Listener.Close),
	}
	socketClass.methods = map[string]func(kernel.Conn, call) goja.Value{
		"read": action(kernel.Conn.Read),
		"write": func(conn kernel.Conn, c call) goja.Value {
			return c.operation(conn.Write(c.argument(0, "text").text()))
		},
		"close": action(kernel.Conn.Close),
	}
}

var (
	listenerClass = &class[kernel.Listener]{name: "Listener", fields: []field[kernel.Listener]{
		{"port", func(l kernel.Listener) any { return l.Port() }},
	}}
	socketClass = &class[kernel.Conn]{name: "Socket"}
)

// network is the real one if the run was given it, and otherwise a simulated one.
func (r *Runtime) network() kernel.Network {
	network := local[kernel.Network](r)
	if *network == nil {
		if *network, _ = service[kernel.Network](r); *network == nil {
			*network = r.kernel.NewNetwork()
		}
	}
	return *network
}
