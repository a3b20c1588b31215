package httpd

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/hocket-dev/hocket/core/pool"
)

var queueFull = &refusal{http.StatusServiceUnavailable, "the queue is full"}

// job is a connection that needs a worker: one that is ready, or has a whole request.
type job struct {
	conn  *conn
	whole bool
	since time.Duration
}

// workerPool drives the pool's rules with goroutines. A goroutine is not tied to a worker: it takes
// whichever has been given a job.
type workerPool struct {
	// runnable carries workers that have a job. Under LeaderFollower, nil makes the receiver the leader.
	runnable   chan *worker
	goroutines sync.WaitGroup // all but the stuck

	mu       sync.Mutex
	rules    *pool.Rules[job]
	latest   time.Duration
	workers  []*worker // by lane, from 0
	overdue  []*worker // in their grace, oldest first
	replaced int
}

// at keeps the rules' time from going backwards when two goroutines read the clock and then race
// for the lock.
func (p *workerPool) at(now time.Duration) time.Duration {
	p.latest = max(p.latest, now)
	return p.latest
}

// offer puts a job to the pool. If it starts, the caller must see that the worker returned is run.
func (s *Server) offer(j job) *worker {
	for {
		s.mu.Lock()
		decision := s.rules.Offer(j, s.at(j.since))
		var started *worker
		if decision.Action == pool.Start {
			started = s.assign(decision)
		}
		s.mu.Unlock()
		if started == nil {
			s.observeQueue()
		}
		if decision.Action != pool.Reject || !s.reject(j) {
			return started
		}
		j.whole = true
	}
}

// reject does a rejected job on the spot, which cannot block. A ready connection may hold no
// request at all, so only a whole one is refused. It reports whether there is another to offer.
func (s *Server) reject(j job) bool {
	c := j.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	if j.whole && !c.closed {
		c.refuse(queueFull, c.usualEnding())
	}
	return c.advance(!j.whole)
}

func (s *Server) assign(start pool.Decision[job]) *worker {
	for len(s.workers) < start.Worker {
		s.workers = append(s.workers, newWorker(s, len(s.workers)+1))
		s.startGoroutine()
	}
	w := s.workers[start.Worker-1]
	w.assign(start)
	return w
}

// nextStart acts on the rules' decisions, up to the first that starts a job. It needs the lock.
func (s *Server) nextStart(now time.Duration) *worker {
	for {
		switch decision := s.rules.Next(s.at(now)); decision.Action {
		case pool.None:
			return nil
		case pool.Start:
			return s.assign(decision)
		case pool.Overdue:
			w := s.workers[decision.Worker-1]
			w.cancel(errOverdue)
			w.giveUpAt = now + s.config.Grace
			s.overdue = append(s.overdue, w)
			s.poller.Wake() // the loop keeps the time of the grace
		}
	}
}

func (s *Server) hand(w *worker) {
	if w != nil {
		s.runnable <- w
	}
}

func (s *Server) startGoroutine() {
	s.goroutines.Add(1)
	go func() {
		for w := range s.runnable {
			if w == nil {
				w = s.lead()
			}
			if !s.run(w) {
				return
			}
		}
		s.goroutines.Done()
	}()
}

// run does a worker's job, and those that follow from the queue. It reports false if another
// goroutine has taken this one's place.
func (s *Server) run(w *worker) bool {
	for w != nil {
		c := w.job.conn
		answered := w.work()
		// The worker is freed before the response leaves, or a client that sends its next request
		// at once could be turned away by its own last one.
		next, now, displaced := s.finish(w)
		if answered {
			s.deliver(c, now)
		}
		if displaced {
			w.retire()
			if w.released {
				s.goroutines.Done()
			}
			return false
		}
		w = next
	}
	return true
}

func (s *Server) finish(w *worker) (next *worker, now time.Duration, displaced bool) {
	now = s.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if w.displaced {
		return nil, now, true
	}
	return s.vacate(w, now), now, false
}

// vacate frees a worker's lane, and returns the worker that starts next. It needs the lock.
func (s *Server) vacate(w *worker, now time.Duration) *worker {
	if i := slices.Index(s.overdue, w); i >= 0 {
		s.overdue = slices.Delete(s.overdue, i, i+1)
	}
	s.rules.Finish(w.ticket, true, s.at(now))
	if s.retiring.Load() && s.rules.Drained() {
		s.poller.Wake()
	}
	return s.nextStart(now)
}

// deliver sends a finished response on its way. A pipelined request goes to the back of the queue.
func (s *Server) deliver(c *conn, now time.Duration) {
	if s.config.Model == Proactor {
		s.post(c)
		return
	}
	c.mu.Lock()
	whole := c.advance(false)
	c.mu.Unlock()
	if whole {
		s.hand(s.offer(job{c, true, now}))
	}
}

// superviseHandlers stops overdue handlers and replaces those that do not stop. It returns when it
// must next be called.
func (s *Server) superviseHandlers(now time.Duration) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hand(s.nextStart(now))
	for len(s.overdue) > 0 && s.overdue[0].giveUpAt <= now {
		s.hand(s.replace(s.overdue[0], now))
	}
	due, found := s.rules.Deadline()
	if !found {
		due = never
	}
	if len(s.overdue) > 0 {
		due = min(due, s.overdue[0].giveUpAt)
	}
	return due
}

// replace disconnects the client of a stuck worker, and fills its place. Go cannot kill the
// goroutine, so the worker is left to it, and none of its memory is used again.
func (s *Server) replace(w *worker, now time.Duration) (next *worker) {
	c := w.job.conn
	c.mu.Lock()
	// The lock also keeps a worker that was slow to start from writing its request meanwhile.
	w.warn(fmt.Errorf("the handler did not stop within %v of being told, as when a regular expression backtracks; "+
		"its client is disconnected and a new worker takes its place", s.config.Grace))
	if c.worker == w {
		record := w.record
		record.Status, record.Overdue, record.Elapsed = handlerOverdue.status, true, now-w.job.since
		s.observe(&record)
		c.reset()
		c.worker = nil
	}
	c.mu.Unlock()
	s.replaced++
	if s.config.OnStuck != nil {
		s.config.OnStuck()
	}
	next = s.displace(w, now)
	s.goroutines.Done()
	return next
}

// displace gives a busy worker's lane to a new one, and returns the worker that starts next. It needs the lock.
func (s *Server) displace(w *worker, now time.Duration) *worker {
	w.displaced = true
	s.workers[w.lane-1] = newWorker(s, w.lane)
	s.startGoroutine()
	return s.vacate(w, now)
}
