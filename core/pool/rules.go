package pool

import "time"

// Rules decides what becomes of jobs of type J. It runs nothing, never blocks, reads no clock and
// is not safe for concurrent use. Once a pool has reached its peak load, no call allocates.
//
// A driver reports events with Offer, Finish, Cancel, Close and Stop. After Finish, Cancel or Stop,
// and when the time of [Rules.Deadline] has come, it calls [Rules.Next] until that gives [None].
// Times count from any origin, and must not go backwards.
type Rules[J any] struct {
	table[J]
	config Config
	// One time-out holds for all jobs, so each line is also in the order of its deadlines.
	blocked, queue, timed line
	backoffs              heap[Ticket] // by due time; the top is never stale
	idle                  heap[int32]  // workers that have been used and are free
	stats                 Stats
	closed, stopped       bool
}

// NewRules returns an empty pool. It panics if config has no worker, or a negative field.
func NewRules[J any](config Config) *Rules[J] {
	if config.Workers < 1 {
		panic("pool: Config.Workers must be at least 1")
	}
	if min(config.Queue, config.Attempts) < 0 || min(config.Timeout, config.QueueTimeout, config.Backoff) < 0 {
		panic("pool: Config has a negative field")
	}
	return &Rules[J]{config: config, table: table[J]{entries: make([]entry[J], 1)}}
}

// Offer decides what becomes of a new job: [Start], [Enqueue], [Block], [Reject] or [Refuse].
func (r *Rules[J]) Offer(job J, now time.Duration) Decision[J] {
	r.stats.Submitted++
	if r.closed {
		r.stats.Rejected++
		return Decision[J]{Action: Refuse, Job: job}
	}
	if r.config.Reject && !r.hasRoom() {
		r.stats.Rejected++
		return Decision[J]{Action: Reject, Job: job}
	}
	i := r.add(job)
	r.entries[i].since = now
	if r.workerFree() && r.firstWaiting() == 0 {
		return r.start(i, now)
	}
	return r.decide(r.lineUp(i), i)
}

// Finish reports the end of an attempt, and frees its worker. It gives [Done], [Retry], [Fail],
// [TimeOut], or [Drop] for a cancelled job. It panics if the job is not running.
func (r *Rules[J]) Finish(ticket Ticket, succeeded bool, now time.Duration) Decision[J] {
	e, i := r.find(ticket), ticket.index
	if e == nil || e.worker == 0 {
		panic("pool: Finish of a job that is not running")
	}
	r.leave(i)
	r.stats.Running--
	r.idle.push(int64(e.worker), e.worker)
	switch {
	case e.state == cancelled:
		return r.end(Drop, i, &r.stats.Cancelled)
	case e.state == running && succeeded:
		return r.end(Done, i, &r.stats.Done)
	case e.attempt < r.config.Attempts && !r.stopped:
		decision := r.decide(Retry, i)
		e.state, e.worker = retrying, 0
		r.stats.Retries++
		r.stats.Retrying++
		r.backoffs.push(int64(after(now, r.config.backoff(e.attempt))), ticket)
		return decision
	case e.state == overdue:
		return r.end(TimeOut, i, &r.stats.TimedOut)
	}
	return r.end(Fail, i, &r.stats.Failed)
}

// Cancel withdraws a job. One that waits is over at once: [Drop]. One that runs gets [Interrupt],
// keeps its worker until Finish, and is not retried. A stale ticket, or a second call, gives [None].
func (r *Rules[J]) Cancel(ticket Ticket) Decision[J] {
	e, i := r.find(ticket), ticket.index
	if e == nil || e.state == cancelled {
		return Decision[J]{}
	}
	r.leave(i)
	if e.worker != 0 {
		e.state = cancelled
		return r.decide(Interrupt, i)
	}
	decision := r.end(Drop, i, &r.stats.Cancelled)
	r.pruneBackoffs()
	return decision
}

// Close refuses new jobs. Those already offered, blocked ones too, run to their end.
func (r *Rules[J]) Close() { r.closed = true }

// Stop refuses new jobs and starts no more attempts: Next drops every job that waits. Attempts
// that are running go on, and can still become overdue; cancel them to end them sooner.
func (r *Rules[J]) Stop() { r.closed, r.stopped = true, true }

// Drained reports whether every job offered so far is over.
func (r *Rules[J]) Drained() bool {
	return r.stats.Running+r.stats.Retrying+r.queue.length+r.blocked.length == 0
}

// Stats returns the present counts.
func (r *Rules[J]) Stats() Stats {
	stats := r.stats
	stats.Queued, stats.Blocked = r.queue.length, r.blocked.length
	return stats
}

func (r *Rules[J]) workerFree() bool { return r.stats.Running < r.config.Workers }

// hasRoom reports whether a job at the back of the line would be admitted. A free worker is room,
// since the job at the front is about to take it.
func (r *Rules[J]) hasRoom() bool { return r.blocked.length == 0 && r.queueHasRoom() }

func (r *Rules[J]) queueHasRoom() bool {
	return r.queue.length-r.config.Queue < r.config.Workers-r.stats.Running
}

// firstWaiting is the job that has been blocked or queued for longest, or 0.
func (r *Rules[J]) firstWaiting() int32 {
	if r.queue.head != 0 {
		return r.queue.head
	}
	return r.blocked.head
}

// lineUp puts a job at the back of the line, and says where that is: Enqueue or Block.
func (r *Rules[J]) lineUp(i int32) Action {
	if r.hasRoom() {
		r.enqueue(i)
		return Enqueue
	}
	r.entries[i].state = blocked
	r.link(&r.blocked, i)
	return Block
}

func (r *Rules[J]) enqueue(i int32) {
	r.entries[i].state = queued
	r.link(&r.queue, i)
	r.stats.PeakQueued = max(r.stats.PeakQueued, r.queue.length-(r.config.Workers-r.stats.Running))
}

func (r *Rules[J]) start(i int32, now time.Duration) Decision[J] {
	e := &r.entries[i]
	r.stats.Running++
	e.worker = int32(r.stats.Running)
	if len(r.idle.items) > 0 {
		e.worker = r.idle.pop()
	}
	waited := now - e.since
	e.state, e.since = running, now
	e.attempt++
	if r.config.Timeout > 0 {
		r.link(&r.timed, i)
	}
	decision := r.decide(Start, i)
	decision.Waited = waited
	return decision
}

// leave takes a job out of the line that its state puts it in.
func (r *Rules[J]) leave(i int32) {
	switch state := r.entries[i].state; {
	case state == queued:
		r.unlink(&r.queue, i)
	case state == blocked:
		r.unlink(&r.blocked, i)
	case state == running && r.config.Timeout > 0:
		r.unlink(&r.timed, i)
	case state == retrying:
		r.stats.Retrying--
	}
}

func (r *Rules[J]) decide(action Action, i int32) Decision[J] {
	e := &r.entries[i]
	return Decision[J]{Action: action, Job: e.job, Ticket: Ticket{i, e.generation}, Worker: int(e.worker), Attempt: e.attempt}
}

// end gives the last decision about a job, and counts it.
func (r *Rules[J]) end(action Action, i int32, count *int) Decision[J] {
	decision := r.decide(action, i)
	r.discard(i)
	*count++
	return decision
}
