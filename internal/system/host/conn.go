package host

import (
	"syscall"
	"unicode/utf8"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// conn is one end of a TCP connection that carries UTF-8.
type conn struct {
	*socket
	name string
	// unread has been received but not given to a task. ended: no more will come.
	unread string
	ended  bool
}

func (c *conn) String() string { return c.name }

func (c *conn) Read() *kernel.Op {
	return &kernel.Op{Name: "read", Do: func(t *kernel.Task) {
		w := &waiter{func() bool { return c.read(t) }}
		c.await(&c.readers, t, "text on "+c.name, w, func() { c.leave(w) })
	}}
}

func (c *conn) read(t *kernel.Task) (over bool) {
	for whole(c.unread) == 0 && !c.ended && c.fd >= 0 {
		n, err := syscall.Read(c.fd, c.host.buffer)
		if mustWait(err) {
			return false
		}
		c.unread += string(c.host.buffer[:max(n, 0)])
		c.ended = n <= 0 // a reset counts as a close
	}
	text := c.unread
	if n := whole(text); n > 0 {
		text = text[:n]
	}
	c.unread = c.unread[len(text):]
	if text == "" {
		t.Return(nil, nil)
		return true
	}
	t.Return(text, nil)
	t.OnUnused(func() {
		c.unread = text + c.unread
		c.serve()
	})
	return true
}

// whole returns the length of text without a last character that is not complete yet.
func whole(text string) int {
	for start := len(text) - 1; start >= 0 && start > len(text)-utf8.UTFMax; start-- {
		if utf8.RuneStart(text[start]) {
			if !utf8.FullRuneInString(text[start:]) {
				return start
			}
			break
		}
	}
	return len(text)
}

// Write waits until the system has taken all of text. If it is cancelled half-way, the rest is
// still sent, so that the peer never gets a torn message.
func (c *conn) Write(text string) *kernel.Op {
	return &kernel.Op{Name: "write", Do: func(t *kernel.Task) {
		rest, finish := []byte(text), t.Return
		w := &waiter{func() bool {
			for c.fd >= 0 && len(rest) > 0 {
				n, err := syscall.Write(c.fd, rest)
				if mustWait(err) {
					return false
				} else if err != nil {
					break
				}
				rest = rest[n:]
			}
			if c.fd < 0 || len(rest) > 0 {
				finish(nil, kernel.NewError("Closed", "%v is closed, so nothing more can be written", c))
			} else {
				finish(nil, nil)
			}
			return true
		}}
		c.await(&c.writers, t, "room on "+c.name, w, func() {
			finish = func(any, error) {}
			if len(rest) == len(text) {
				c.leave(w)
			}
		})
	}}
}

func (c *conn) Close() *kernel.Op {
	return &kernel.Op{Name: "close", Do: func(*kernel.Task) {
		// Closing over unread input resets the connection, and the peer would lose what was sent to it.
		for range 64 {
			if n, _ := syscall.Read(c.fd, c.host.buffer); n <= 0 {
				break
			}
		}
		c.close()
	}}
}
