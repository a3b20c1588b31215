package pool

import "time"

// Next gives a decision that earlier events or the passing of time have made due: [Start],
// [Admit], [Overdue], [Expire] or [Drop]. It gives [None] when there is no more.
func (r *Rules[J]) Next(now time.Duration) (d Decision[J]) {
	r.next(&d, now)
	return d
}

// next reports whether it has filled in d.
func (r *Rules[J]) next(d *Decision[J], now time.Duration) bool {
	if i := r.timed.head; i != 0 && after(r.entries[i].since, r.config.Timeout) <= now {
		r.leave(i)
		r.entries[i].state = overdue
		r.decide(d, Overdue, i)
		return true
	}
	if r.backoffs.Len() > 0 {
		r.endBackoffs(now)
	}
	for i := r.firstWaiting(); i != 0; i = r.firstWaiting() {
		switch {
		case r.stopped:
			r.leave(i)
			r.end(d, Drop, i, &r.stats.Cancelled)
			return true
		case r.config.QueueTimeout > 0 && after(r.entries[i].since, r.config.QueueTimeout) <= now:
			r.leave(i)
			r.end(d, Expire, i, &r.stats.TimedOut)
			return true
		case i == r.queue.head && r.workerFree():
			r.unlink(&r.queue, i)
			r.start(d, i, now)
			return true
		case r.blocked.head == 0 || !r.queueHasRoom():
			return false
		}
		i = r.blocked.head
		r.unlink(&r.blocked, i)
		r.enqueue(i)
		// A retry that found the queue full has no submitter to release.
		if r.entries[i].attempt == 0 {
			r.decide(d, Admit, i)
			return true
		}
	}
	return false
}

// Deadline returns the time at which to call Next if nothing else happens first, or false if no
// time-out or backoff is running. Any other call may change it.
func (r *Rules[J]) Deadline() (time.Duration, bool) {
	deadline, found := forever, false
	if i := r.timed.head; i != 0 {
		deadline, found = after(r.entries[i].since, r.config.Timeout), true
	}
	if i := r.firstWaiting(); i != 0 && r.config.QueueTimeout > 0 {
		deadline, found = min(deadline, after(r.entries[i].since, r.config.QueueTimeout)), true
	}
	if r.backoffs.Len() > 0 {
		deadline, found = min(deadline, r.backoffs.First().At), true
	}
	return deadline, found
}

// endBackoffs lines up the retries that are due. A stopped pool lines up all, to drop them.
func (r *Rules[J]) endBackoffs(now time.Duration) {
	for r.backoffs.Len() > 0 && (r.stopped || r.backoffs.First().At <= now) {
		i := r.backoffs.Pop().Value.index
		r.leave(i)
		r.entries[i].since = now
		r.lineUp(i)
		r.pruneBackoffs()
	}
}

// pruneBackoffs removes cancelled jobs from the top of the heap.
func (r *Rules[J]) pruneBackoffs() {
	for r.backoffs.Len() > 0 && r.find(r.backoffs.First().Value) == nil {
		r.backoffs.Pop()
	}
}

// finishAndStart is a shortcut through the commonest sequence of a busy pool without time-outs: Finish
// gives Done, Next starts the head of the queue on the same worker, and nothing else is due. It returns
// the job that started. In any other state it reports false, and changes nothing.
func (r *Rules[J]) finishAndStart(ticket Ticket) (job J, next Ticket, ok bool) {
	i, old := r.queue.head, &r.entries[ticket.index]
	if i == 0 || old.state != running || r.blocked.head != 0 || r.backoffs.Len() > 0 || r.stopped {
		return job, next, false
	}
	e := &r.entries[i]
	r.unlink(&r.queue, i)
	e.state, e.worker = running, old.worker
	e.attempt++
	r.discard(ticket.index)
	r.stats.Done++
	return e.job, Ticket{i, e.generation}, true
}
