package httpd

import (
	"net/http"

	"golang.org/x/sys/unix"

	"github.com/hocket-dev/hocket/internal/system/poll"
)

// Release gives the handler's place in the pool to the next request, and lifts its time-out. It is for a
// response that lasts as long as its client listens. The channel is closed once the server wants to stop.
func Release(w http.ResponseWriter) (stopping <-chan struct{}) {
	r, ours := w.(*response)
	if !ours {
		return nil
	}
	own, s := r.worker, r.worker.server
	s.observeRelease(own)
	now := s.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !own.displaced && own.ctx.Err() == nil {
		own.released = true
		s.hand(s.displace(own, now))
	}
	return s.retired.Done()
}

// Departure gives a channel that is closed when the client has closed the connection, or its side of it.
// Behind a pipelined request, that shows only once a write fails.
func Departure(w http.ResponseWriter) <-chan struct{} {
	r, ours := w.(*response)
	if !ours {
		return nil
	}
	c := r.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.departure == nil {
		r.departure = make(chan struct{})
		c.departure = r.departure
		if c.closed {
			c.depart()
		} else if !c.x.unsent() {
			c.awaitDeparture()
		}
	}
	return r.departure
}

// awaitDeparture looks for the end of the input, without taking any, while a handler wants to know.
func (c *conn) awaitDeparture() {
	if c.departure == nil || c.closed {
		return
	}
	var next [1]byte
	n, _, err := unix.Recvfrom(c.fd, next[:], unix.MSG_PEEK)
	switch {
	case notReady(err):
		c.await(awaitLeaving, poll.Read, 0)
	case err != nil || n == 0:
		c.depart()
	}
}

func (c *conn) depart() {
	if c.departure != nil {
		close(c.departure)
		c.departure = nil
	}
}
