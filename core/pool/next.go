package pool

import "time"

// Next gives a decision that earlier events or the passing of time have made due: [Start],
// [Admit], [Overdue], [Expire] or [Drop]. It gives [None] when there is no more.
func (r *Rules[J]) Next(now time.Duration) Decision[J] {
	if i := r.timed.head; i != 0 && after(r.entries[i].since, r.config.Timeout) <= now {
		r.leave(i)
		r.entries[i].state = overdue
		return r.decide(Overdue, i)
	}
	if len(r.backoffs.items) > 0 {
		r.endBackoffs(now)
	}
	for i := r.firstWaiting(); i != 0; i = r.firstWaiting() {
		since := r.entries[i].since
		switch {
		case r.stopped:
			r.leave(i)
			return r.end(Drop, i, &r.stats.Cancelled)
		case r.config.QueueTimeout > 0 && after(since, r.config.QueueTimeout) <= now:
			r.leave(i)
			decision := r.end(Expire, i, &r.stats.TimedOut)
			decision.Waited = now - since
			return decision
		case i == r.queue.head && r.workerFree():
			r.unlink(&r.queue, i)
			return r.start(i, now)
		case r.blocked.head == 0 || !r.queueHasRoom():
			return Decision[J]{}
		}
		i = r.blocked.head
		r.unlink(&r.blocked, i)
		r.enqueue(i)
		// A retry that found the queue full has no submitter to release.
		if r.entries[i].attempt == 0 {
			return r.decide(Admit, i)
		}
	}
	return Decision[J]{}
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
	if len(r.backoffs.items) > 0 {
		deadline, found = min(deadline, time.Duration(r.backoffs.items[0].key)), true
	}
	return deadline, found
}

// endBackoffs lines up the retries that are due. A stopped pool lines up all, to drop them.
func (r *Rules[J]) endBackoffs(now time.Duration) {
	for len(r.backoffs.items) > 0 && (r.stopped || r.backoffs.items[0].key <= int64(now)) {
		i := r.backoffs.pop().index
		r.leave(i)
		r.entries[i].since = now
		r.lineUp(i)
		r.pruneBackoffs()
	}
}

// pruneBackoffs removes cancelled jobs from the top of the heap.
func (r *Rules[J]) pruneBackoffs() {
	for len(r.backoffs.items) > 0 && r.find(r.backoffs.items[0].value) == nil {
		r.backoffs.pop()
	}
}
