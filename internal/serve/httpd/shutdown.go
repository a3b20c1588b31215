package httpd

import (
	"time"

	"golang.org/x/sys/unix"
)

// retireTime is how long a retiring server keeps idle connections.
const retireTime = time.Second

// Shutdown closes the listener and idle connections, and lets the requests that have begun finish,
// within their time-outs. It does not wait.
func (s *Server) Shutdown() {
	s.stopping.Store(true)
	s.Retire()
}

// Retire is a Shutdown for a server whose socket another takes over. It leaves waiting clients to
// that one. Its own get a moment for a request that may be on its way, and are then told to close.
func (s *Server) Retire() {
	s.retiring.Store(true)
	s.markRetired()
	s.poller.Wake()
}

// Abort is a Shutdown that disconnects every client and tells every handler to stop.
func (s *Server) Abort() {
	s.abort(errAborted)
	s.Shutdown()
}

// windDown closes the listener, after taking in the clients that nobody else would. Once the server
// is stopping, it gives every waiting connection a turn: it closes unless a request has begun.
func (s *Server) windDown(now time.Duration) {
	if s.listener >= 0 {
		for s.stopping.Load() && s.acceptOne() == nil {
		}
		s.closeListener()
		s.stopAt = now + retireTime
	}
	if s.stopAt == never || now < s.stopAt && !s.stopping.Load() {
		return
	}
	s.stopAt = never
	s.stopping.Store(true)
	for _, c := range s.conns {
		if c != nil {
			s.ready(c, now, true)
		}
	}
}

func (s *Server) closeListener() {
	if s.listener >= 0 {
		_ = s.poller.Remove(s.listener) // closing it removes it too
		unix.Close(s.listener)
		s.listener, s.resumeAt = -1, never
	}
}

func (s *Server) finished() bool {
	if s.listener >= 0 || s.kept != nil {
		return false
	}
	if s.ctx.Err() != nil {
		s.disconnectAll()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.connections.Load() > 0 || !s.rules.Drained() {
		return false
	}
	s.rules.Close()
	return true
}

func (s *Server) disconnectAll() {
	for _, c := range s.conns {
		if c != nil {
			c.mu.Lock()
			c.reset()
			c.mu.Unlock()
		}
	}
}
