package httpd

import (
	"sync"
	"sync/atomic"
)

// inbox holds the connections that workers have given back to the loop, under Proactor.
type inbox struct {
	inboxMu sync.Mutex
	posted  []*conn
	spare   []*conn // the loop's own
	asleep  atomic.Bool
}

func (s *Server) post(c *conn) {
	s.inboxMu.Lock()
	s.posted = append(s.posted, c)
	s.inboxMu.Unlock()
	if s.asleep.Load() && s.asleep.Swap(false) {
		s.poller.Wake()
	}
}

// fallAsleep reports whether the inbox is empty. If so, the next post wakes the loop.
func (s *Server) fallAsleep() bool {
	s.inboxMu.Lock()
	defer s.inboxMu.Unlock()
	s.asleep.Store(len(s.posted) == 0)
	return len(s.posted) == 0
}

// takePosted sends the responses that workers have finished.
func (s *Server) takePosted() {
	s.inboxMu.Lock()
	posted := s.posted
	s.posted = s.spare[:0]
	s.inboxMu.Unlock()
	for _, c := range posted {
		c.mu.Lock()
		whole := !c.armed && c.advance(false)
		c.mu.Unlock()
		if whole {
			s.start(job{c, true, s.now()})
		}
	}
	clear(posted)
	s.spare = posted
}
