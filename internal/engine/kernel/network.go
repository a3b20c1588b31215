package kernel

import (
	"fmt"
	"math"
)

// Network makes stream sockets on loopback. A real host has its own.
type Network interface {
	// Listen gives a Listener, or fails with AddressInUse. Port 0 picks a free one.
	Listen(port int) *Op
	// Connect gives a Conn, or fails with ConnectionRefused.
	Connect(port int) *Op
}

// Listener is a listening socket.
type Listener interface {
	Port() int
	// Accept waits for a Conn. It fails with Closed once the listener is.
	Accept() *Op
	Close() *Op
}

// Conn is one end of a connection.
type Conn interface {
	// Read waits for a string that is not empty. It gives nil once either end is closed and
	// nothing is left.
	Read() *Op
	// Write fails with Closed once either end is.
	Write(text string) *Op
	Close() *Op
}

const firstFreePort = 49152

type simulatedNetwork struct {
	kernel    *Kernel
	listeners map[int]*simulatedListener
	lastPort  int
	count     int
}

// NewNetwork returns a simulated network, with no delay and no limit on what is under way. Each
// read gives what one write sent.
func (k *Kernel) NewNetwork() Network {
	return &simulatedNetwork{kernel: k, listeners: map[int]*simulatedListener{}, lastPort: firstFreePort - 1}
}

func (n *simulatedNetwork) stream(format string, args ...any) *Channel {
	return newChannel(n.kernel.NewObject("socket", fmt.Sprintf(format, args...), 0), math.MaxInt)
}

func (n *simulatedNetwork) Listen(wanted int) *Op {
	return &Op{Name: "listen", Do: func(t *Task) {
		n.kernel.touch(ports, Write)
		port := wanted
		for port == 0 || wanted == 0 && n.listeners[port] != nil {
			n.lastPort++
			port = n.lastPort
		}
		if n.listeners[port] != nil {
			t.Return(nil, NewError("AddressInUse", "port %d has a listener already; close that one, or take another port", port))
			return
		}
		l := &simulatedListener{n, port, n.stream("port %d", port)}
		n.listeners[port] = l
		t.Return(l, nil)
		t.OnUnused(func() { l.close(t) })
	}}
}

func (n *simulatedNetwork) Connect(port int) *Op {
	return &Op{Name: "connect", Do: func(t *Task) {
		n.kernel.touch(ports, Write)
		l := n.listeners[port]
		if l == nil {
			t.Return(nil, NewError("ConnectionRefused", "nothing listens on port %d; start the server first", port))
			return
		}
		n.count++
		up, down := n.stream("client %d", n.count), n.stream("server %d", n.count)
		client := &simulatedConn{n.count, down, up}
		l.backlog.put(t, &simulatedConn{n.count, up, down}, n.kernel.step.Turn)
		t.Return(client, nil)
		t.OnUnused(func() { client.close(t) })
	}}
}

type simulatedListener struct {
	network *simulatedNetwork
	port    int
	backlog *Channel
}

func (l *simulatedListener) Port() int { return l.port }

func (l *simulatedListener) Accept() *Op {
	return AndThen(l.backlog.op("accept", &offer{channel: l.backlog}), func(_ *Task, conn any) *Op {
		if conn == nil {
			return Done(nil, NewError("Closed", "the listener on port %d is closed", l.port))
		}
		return Done(conn, nil)
	})
}

func (l *simulatedListener) Close() *Op {
	return &Op{Name: "close", Object: l.backlog.Object, Do: l.close}
}

func (l *simulatedListener) close(t *Task) {
	l.network.kernel.touch(ports, Write)
	if l.network.listeners[l.port] == l {
		delete(l.network.listeners, l.port)
	}
	l.backlog.close(t)
	for l.backlog.buffer.len() > 0 {
		l.backlog.buffer.pop().value.(*simulatedConn).close(t)
	}
}

type simulatedConn struct {
	number  int
	in, out *Channel
}

func (c *simulatedConn) String() string { return fmt.Sprintf("connection %d", c.number) }

func (c *simulatedConn) Read() *Op { return c.in.op("read", &offer{channel: c.in}) }

func (c *simulatedConn) Write(text string) *Op {
	return &Op{Name: "write", Object: c.out.Object, Do: func(t *Task) {
		if c.out.closed {
			t.Return(nil, NewError("Closed", "%v is closed, so nothing more can be written", c))
		} else if text != "" {
			c.out.put(t, text, t.kernel.step.Turn)
		}
	}}
}

func (c *simulatedConn) Close() *Op { return &Op{Name: "close", Object: c.out.Object, Do: c.close} }

func (c *simulatedConn) close(t *Task) {
	c.out.close(t)
	c.in.close(t)
}
