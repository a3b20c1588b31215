package pool

import "time"

// This file carries out the decisions of the rules. Everything but wake runs under the mutex.

func (p *Pool) now() time.Duration {
	if !p.timed {
		return 0
	}
	return time.Since(p.epoch)
}

// settle acts on every decision that is due. self is the worker whose goroutine is calling, if any:
// settle reports whether that one has a new attempt, and gives any other a goroutine.
func (p *Pool) settle(now time.Duration, self *worker) (again bool) {
	var d Decision[job]
	for p.rules.next(&d, now) {
		switch d.Action {
		case Start:
			if w := p.assign(&d, now); w == self {
				again = true
			} else {
				go w.loop()
			}
		case Admit:
			p.release(d.Ticket, nil)
		case Overdue:
			// The attempt's context has the same deadline, and ends by itself.
		case Expire:
			p.end(&d, ErrQueueTimeout)
		case Drop:
			p.end(&d, ErrClosed)
		}
	}
	if p.timed {
		p.setTimer(now)
	}
	if p.drained != nil && p.rules.Drained() {
		close(p.drained)
		p.drained = nil
	}
	return again
}

// end gives a job's outcome to whoever waits for it.
func (p *Pool) end(d *Decision[job], err error) {
	wasBlocked := err != nil && p.release(d.Ticket, err)
	switch {
	case d.Job.promise != nil:
		d.Job.promise.resolve(err)
	case !wasBlocked && d.Action != Drop && p.failure == nil:
		p.failure = err
	}
}

// cancel ends a job with cause, at once or when its attempt returns. The caller must then settle.
func (p *Pool) cancel(ticket Ticket, cause error) {
	switch d := p.rules.Cancel(ticket); d.Action {
	case Drop:
		p.end(&d, cause)
	case Interrupt:
		a := &p.workers[d.Worker-1].attempt
		a.cause = cause
		if a.cancel != nil {
			a.cancel(cause)
		}
	}
}

func (p *Pool) withdraw(ticket Ticket, cause error) {
	p.cancel(ticket, cause)
	p.settle(p.now(), nil)
}

// setTimer makes sure of a wake by the next deadline. One that comes too early does no harm, and is
// cheaper than moving the timer for every job.
func (p *Pool) setTimer(now time.Duration) {
	deadline, ok := p.rules.Deadline()
	if !ok || deadline >= p.due {
		return
	}
	p.due = deadline
	if p.timer == nil {
		p.timer = time.AfterFunc(deadline-now, p.wake)
	} else {
		p.timer.Reset(deadline - now)
	}
}

func (p *Pool) wake() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.due = forever
	p.settle(p.now(), nil)
}
