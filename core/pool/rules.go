package pool

import (
	"time"

	"github.com/hocket-dev/hocket/internal/engine/timeheap"
)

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
	backoffs              timeheap.Heap[Ticket] // by due time; the first is never stale
	idle                  workerSet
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
func (r *Rules[J]) Offer(job J, now time.Duration) (d Decision[J]) {
	r.offer(&d, job, now)
	return d
}

// Finish reports the end of an attempt, and frees its worker. It gives [Done], [Retry], [Fail],
// [TimeOut], or [Drop] for a cancelled job. It panics if the job is not running.
func (r *Rules[J]) Finish(ticket Ticket, succeeded bool, now time.Duration) (d Decision[J]) {
	r.finish(&d, ticket, succeeded, now)
	return d
}

// Cancel withdraws a job. One that waits is over at once: [Drop]. One that runs gets [Interrupt],
// keeps its worker until Finish, and is not retried. A stale ticket, or a second call, gives [None].
func (r *Rules[J]) Cancel(ticket Ticket) (d Decision[J]) {
	e, i := r.find(ticket), ticket.index
	if e == nil || e.state == cancelled {
		return d
	}
	r.leave(i)
	if e.worker != 0 {
		e.state = cancelled
		r.decide(&d, Interrupt, i)
		return d
	}
	r.end(&d, Drop, i, &r.stats.Cancelled)
	r.pruneBackoffs()
	return d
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

// The methods below fill in a decision where it lies. Copying one from call to call would double
// the cost of a job.

func (r *Rules[J]) offer(d *Decision[J], job J, now time.Duration) {
	r.stats.Submitted++
	if r.closed || r.config.Reject && !r.hasRoom() {
		r.stats.Rejected++
		*d = Decision[J]{Action: Reject, Job: job}
		if r.closed {
			d.Action = Refuse
		}
		return
	}
	i := r.add(job)
	r.entries[i].since = now
	if r.workerFree() && r.firstWaiting() == 0 {
		r.start(d, i, now)
	} else {
		r.decide(d, r.lineUp(i), i)
	}
}

func (r *Rules[J]) finish(d *Decision[J], ticket Ticket, succeeded bool, now time.Duration) {
	e, i := r.find(ticket), ticket.index
	if e == nil || e.worker == 0 {
		panic("pool: Finish of a job that is not running")
	}
	r.leave(i)
	r.stats.Running--
	r.idle.put(e.worker)
	switch {
	case e.state == running && succeeded:
		r.end(d, Done, i, &r.stats.Done)
	case e.state == cancelled:
		r.end(d, Drop, i, &r.stats.Cancelled)
	case e.attempt < r.config.Attempts && !r.stopped:
		r.decide(d, Retry, i)
		e.state, e.worker = retrying, 0
		r.stats.Retries++
		r.stats.Retrying++
		r.backoffs.Push(after(now, r.config.backoff(e.attempt)), ticket)
	case e.state == overdue:
		r.end(d, TimeOut, i, &r.stats.TimedOut)
	default:
		r.end(d, Fail, i, &r.stats.Failed)
	}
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

func (r *Rules[J]) start(d *Decision[J], i int32, now time.Duration) {
	e := &r.entries[i]
	r.stats.Running++
	e.worker = r.idle.takeLowest()
	e.attempt++
	r.decide(d, Start, i)
	e.state, e.since = running, now
	if r.config.Timeout > 0 {
		r.link(&r.timed, i)
	}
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

func (r *Rules[J]) decide(d *Decision[J], action Action, i int32) {
	e := &r.entries[i]
	d.Action, d.Job, d.Ticket = action, e.job, Ticket{i, e.generation}
	d.Worker, d.Attempt = int(e.worker), e.attempt
}

// end gives the last decision about a job, and counts it.
func (r *Rules[J]) end(d *Decision[J], action Action, i int32, count *int) {
	r.decide(d, action, i)
	r.discard(i)
	*count++
}
