package host

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// network is TCP on 127.0.0.1.
type network struct {
	host  *Host
	count int
}

func loopback(port int) *syscall.SockaddrInet4 {
	return &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}
}

func newSocket() (int, error) { return syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0) }

// failure words a system's error as the simulated network words its own.
func failure(action string, port int, err error) error {
	cure := ""
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return kernel.NewError("AddressInUse", "port %d has a listener already; close that one, or take another port", port)
	case errors.Is(err, syscall.ECONNREFUSED):
		return kernel.NewError("ConnectionRefused", "nothing listens on port %d; start the server first", port)
	case errors.Is(err, syscall.EACCES):
		cure = "; take a port from 1024 up"
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		cure = "; close sockets that are done with, or raise `ulimit -n`"
	}
	return kernel.NewError("Error", "cannot %s port %d: %v%s", action, port, err, cure)
}

func (n *network) Listen(port int) *kernel.Op {
	return &kernel.Op{Name: "listen", Do: func(t *kernel.Task) {
		l, err := n.listen(port)
		if err != nil {
			t.Return(nil, failure("listen on", port, err))
			return
		}
		t.Return(l, nil)
		t.OnUnused(l.shut)
	}}
}

func (n *network) listen(port int) (*listener, error) {
	const backlog = 1 << 15 // the system lowers it to its own limit
	s, err := n.host.open(newSocket)
	if err != nil {
		return nil, err
	}
	err = errors.Join(syscall.SetsockoptInt(s.fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1), syscall.Bind(s.fd, loopback(port)))
	if err == nil {
		err = syscall.Listen(s.fd, backlog)
	}
	var address syscall.Sockaddr
	if err == nil {
		address, err = syscall.Getsockname(s.fd)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return &listener{socket: s, network: n, port: address.(*syscall.SockaddrInet4).Port}, nil
}

func (n *network) Connect(port int) *kernel.Op {
	return &kernel.Op{Name: "connect", Do: func(t *kernel.Task) {
		s, err := n.host.open(newSocket)
		if err != nil {
			t.Return(nil, failure("connect to", port, err))
			return
		}
		// Asked again, connect tells how the attempt that is under way has ended.
		w := &waiter{func() bool {
			switch err := connect(s.fd, port); {
			case errors.Is(err, syscall.EINPROGRESS), errors.Is(err, syscall.EALREADY), errors.Is(err, syscall.EINTR):
				return false
			case err == nil, errors.Is(err, syscall.EISCONN):
				t.Return(n.newConn(s), nil)
				t.OnUnused(s.close)
			default:
				s.close()
				t.Return(nil, failure("connect to", port, err))
			}
			return true
		}}
		s.await(&s.writers, t, fmt.Sprintf("a connection to port %d", port), w, func() {
			s.leave(w)
			s.close()
		})
	}}
}

func connect(fd, port int) error {
	if code, err := syscall.GetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_ERROR); err == nil && code != 0 {
		return syscall.Errno(code)
	}
	return syscall.Connect(fd, loopback(port))
}

func (n *network) newConn(s *socket) *conn {
	n.count++
	return &conn{socket: s, name: fmt.Sprintf("connection %d", n.count)}
}

type listener struct {
	*socket
	network *network
	port    int
	// returned were accepted for tasks that were cancelled before they got them.
	returned []*conn
}

func (l *listener) Port() int { return l.port }

func (l *listener) Accept() *kernel.Op {
	return &kernel.Op{Name: "accept", Do: func(t *kernel.Task) {
		w := &waiter{func() bool { return l.accept(t) }}
		l.await(&l.readers, t, fmt.Sprintf("a client on port %d", l.port), w, func() { l.leave(w) })
	}}
}

func (l *listener) accept(t *kernel.Task) (over bool) {
	if l.fd < 0 {
		t.Return(nil, kernel.NewError("Closed", "the listener on port %d is closed", l.port))
		return true
	}
	if len(l.returned) == 0 {
		s, err := l.host.open(func() (int, error) {
			fd, _, err := syscall.Accept(l.fd)
			return fd, err
		})
		if mustWait(err) || errors.Is(err, syscall.ECONNABORTED) {
			return false
		} else if err != nil {
			t.Return(nil, failure("accept on", l.port, err))
			return true
		}
		l.returned = append(l.returned, l.network.newConn(s))
	}
	c := l.returned[0]
	l.returned = l.returned[1:]
	t.Return(c, nil)
	t.OnUnused(func() {
		l.returned = append(l.returned, c)
		if l.fd < 0 {
			l.shut()
		}
		l.serve()
	})
	return true
}

func (l *listener) Close() *kernel.Op {
	return &kernel.Op{Name: "close", Do: func(*kernel.Task) { l.shut() }}
}

func (l *listener) shut() {
	for _, c := range l.returned {
		c.close()
	}
	l.returned = nil
	l.close()
}
