package httpd

import (
	"runtime"
	"sync"
	"time"

	"github.com/hocket-dev/hocket/internal/poll"
)

const eventsPerWait = 256

// loop is the state of whichever goroutine waits for events. Only that one touches it.
type loop struct {
	listener int // -1 once closed
	events   []poll.Event
	conns    []*conn // by descriptor; closed ones stay until a sweep or their successor
	lastTag  uint32
	room     int64
	failure  error
	// kept is the worker whose job the leader will do itself.
	kept *worker

	wakeAt, sweepAt, resumeAt, quietUntil time.Duration
	wakeTime                              time.Time
	spare                                 []*conn
}

// inbox holds the connections that workers have given back to the loop, under Proactor.
type inbox struct {
	inboxMu sync.Mutex
	posted  []*conn
	asleep  bool
}

func (s *Server) post(c *conn) {
	s.inboxMu.Lock()
	s.posted = append(s.posted, c)
	wake := s.asleep
	s.asleep = false
	s.inboxMu.Unlock()
	if wake {
		s.poller.Wake()
	}
}

// lead runs the loop. Under LeaderFollower it stops at the first job that starts, promotes a
// follower and returns that job's worker. Otherwise it returns nil when the server is done.
func (s *Server) lead() *worker {
	for s.kept == nil {
		s.keepTime(s.now())
		if s.finished() {
			close(s.done)
			return nil
		}
		if s.kept == nil {
			s.turn()
		}
	}
	w := s.kept
	s.kept = nil
	s.turns <- nil
	return w
}

func (s *Server) turn() {
	n, err := s.poller.Wait(s.events, s.sleepUntil())
	if err != nil {
		s.failure = err
		s.Abort()
	}
	now := s.now()
	if s.config.Model == Proactor {
		s.takePosted(now)
	}
	for _, event := range s.events[:n] {
		if event.FD == s.listener {
			s.accept(now)
		} else if c := s.conns[event.FD]; c != nil && c.tag == event.Tag {
			s.ready(c, now, s.config.Model == Proactor)
		}
	}
	if n > 0 && s.kept == nil {
		// On one core the workers have not run yet. Polling before they have would find nothing.
		runtime.Gosched()
		if s.config.Model == Proactor {
			s.takePosted(s.now())
		}
	}
}

// sleepUntil is the deadline of the next wait.
func (s *Server) sleepUntil() time.Time {
	if s.config.Model == Proactor {
		s.inboxMu.Lock()
		defer s.inboxMu.Unlock()
		if len(s.posted) > 0 {
			return s.epoch
		}
		s.asleep = true
	}
	return s.wakeTime
}

func (s *Server) takePosted(now time.Duration) {
	s.inboxMu.Lock()
	posted := s.posted
	s.posted, s.asleep = s.spare[:0], false
	s.inboxMu.Unlock()
	for _, c := range posted {
		c.mu.Lock()
		whole := c.advance(false)
		c.mu.Unlock()
		if whole {
			s.start(job{c, true, now})
		}
	}
	clear(posted)
	s.spare = posted
}

// ready is where the models differ: the loop either does the I/O, or leaves it to a worker.
func (s *Server) ready(c *conn, now time.Duration, byLoop bool) {
	c.mu.Lock()
	if !c.armed { // a report that was overtaken
		c.mu.Unlock()
		return
	}
	c.armed = false
	// A handler that is still streaming has the connection's worker, and needs no second one.
	byLoop = byLoop || c.pending || c.ending == lingering
	whole := byLoop && c.advance(true)
	c.mu.Unlock()
	if whole || !byLoop {
		s.start(job{c, whole, now})
	}
}

func (s *Server) start(j job) {
	w := s.offer(j)
	if s.config.Model == LeaderFollower && s.kept == nil {
		s.kept = w
	} else {
		s.hand(w)
	}
}

// keepTime does what has come due, and sets the time of the next look.
func (s *Server) keepTime(now time.Duration) {
	if s.listener >= 0 && s.stopping.Load() {
		s.stopListening(now)
	}
	if now >= s.resumeAt {
		s.armListener()
	}
	if now >= s.sweepAt {
		s.sweep(now)
	}
	due := min(s.superviseHandlers(now), s.resumeAt)
	if s.connections.Load() > 0 {
		// A worker may start a pipelined request, and so a time-out, while the loop sleeps.
		due = min(due, s.sweepAt, after(now, s.config.HandlerTimeout))
	}
	// Moving a timer costs more than an early look, so it only moves forward once it has fired.
	if due < s.wakeAt || s.wakeAt <= now {
		s.wakeAt, s.wakeTime = due, time.Time{}
		if due != never {
			s.wakeTime = s.epoch.Add(due)
		}
	}
}

// sweep ends the waits that are over. One pass over all connections, a few times a second, is
// cheaper than keeping them in order of deadline at every request.
func (s *Server) sweep(now time.Duration) {
	s.sweepAt = now + s.config.sweepEvery()
	crowded := s.resumeAt != never
	for fd, c := range s.conns {
		if c == nil {
			continue
		}
		c.mu.Lock()
		// When clients are waiting for a descriptor, idle ones give theirs up.
		if c.armed && (c.deadline <= now || crowded && c.awaiting == awaitRequest && c.idleAtSweep) {
			c.expire()
		}
		c.idleAtSweep = true
		if c.closed {
			s.conns[fd] = nil
		}
		c.mu.Unlock()
	}
}
