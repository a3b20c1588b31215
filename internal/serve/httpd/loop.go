package httpd

import (
	"runtime"
	"time"

	"github.com/hocket-dev/hocket/internal/system/poll"
)

const eventsPerWait = 256

// loop is the state of whichever goroutine waits for events. Only that one touches it.
type loop struct {
	listener int // -1 once closed
	events   []poll.Event
	conns    []*conn // by descriptor; closed ones stay until a sweep or their successor
	lastTag  uint32
	room     int64
	// offered: there are new jobs, which workers should see before the loop sleeps.
	offered bool
	failure error
	// kept is the worker whose job the leader will do itself.
	kept *worker

	wakeAt, sweepAt, resumeAt, stopAt, quietUntil time.Duration
	wakeTime                                      time.Time
}

// lead runs the loop. Under LeaderFollower it stops at the first job that starts, promotes a
// follower and returns that job's worker. Otherwise it returns nil when the server is done.
func (s *Server) lead() *worker {
	// A promoted follower runs ahead of the workers that were started before it, and on one core
	// a chain of leaders could keep them waiting.
	runtime.Gosched()
	for s.kept == nil {
		s.runTimers(s.now())
		if s.finished() {
			close(s.done)
			return nil
		}
		if s.kept == nil {
			s.pollOnce()
		}
	}
	w := s.kept
	s.kept = nil
	s.runnable <- nil
	return w
}

func (s *Server) pollOnce() {
	n, err := s.wait()
	if err != nil {
		s.failure = err
		s.Abort()
	}
	now := s.now()
	for _, event := range s.events[:n] {
		if event.FD == s.listener {
			s.accept(now)
		} else if c := s.conns[event.FD]; c != nil && c.tag == event.Tag {
			s.ready(c, now, s.config.Model == Proactor)
		}
	}
	if s.offered && s.kept == nil {
		// On one core the workers have not run yet. Polling before they have would find nothing.
		runtime.Gosched()
	}
	s.offered = false
	if s.config.Model == Proactor {
		s.takePosted()
	}
}

// wait collects events. It sleeps only when nothing else is to be done.
func (s *Server) wait() (int, error) {
	if s.offered || !s.fallAsleep() {
		return s.poller.Wait(s.events, s.epoch)
	}
	defer s.asleep.Store(false)
	return s.poller.Wait(s.events, s.wakeTime)
}

// ready is where the models differ: the loop either does the I/O, or leaves it to a worker.
func (s *Server) ready(c *conn, now time.Duration, byLoop bool) {
	c.mu.Lock()
	if !c.armed { // a report that was overtaken, or input that must wait for its turn
		if c.standing && !c.closed {
			c.watch(poll.Read, false)
		}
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
	s.offered = true
	if s.config.Model == LeaderFollower && s.kept == nil {
		s.kept = w
	} else {
		s.hand(w)
	}
}

// runTimers does what has come due, and sets the time of the next look.
func (s *Server) runTimers(now time.Duration) {
	if s.retiring.Load() {
		s.windDown(now)
	}
	if now >= s.resumeAt {
		s.armListener()
	}
	if now >= s.sweepAt {
		s.sweep(now)
	}
	due := min(s.superviseHandlers(now), s.resumeAt, s.stopAt)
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
