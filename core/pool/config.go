package pool

import (
	"math"
	"time"
)

// Config sizes a pool. Only Workers is required.
type Config struct {
	// Workers is how many jobs run at once: at least 1. Unused workers cost nothing, so
	// math.MaxInt means no limit.
	Workers int
	// Queue is how many jobs may wait for a worker. With 0, a job is admitted only when a worker is
	// free. Unused places cost nothing.
	Queue int
	// Reject turns a job away when the queue is full, instead of blocking its submitter.
	Reject bool
	// Timeout bounds one attempt, and QueueTimeout the wait before it. 0 means no bound.
	Timeout, QueueTimeout time.Duration
	// Attempts is how often a failing job runs in all. 0 means 1.
	Attempts int
	// Backoff is the pause before the second attempt. It doubles for each later one.
	Backoff time.Duration
}

// Stats is a snapshot of a pool. Every job offered is counted in Submitted, and in exactly one of
// the nine fields after it.
type Stats struct {
	Submitted int

	// Running jobs hold a worker, Queued ones a place in the queue, and Blocked ones wait for a
	// place. Retrying ones wait out their backoff.
	Running, Queued, Blocked, Retrying int

	// Jobs that are over. TimedOut covers the wait as well as the last attempt, and Rejected also
	// covers offers to a closed pool.
	Done, Failed, TimedOut, Cancelled, Rejected int

	// Retries counts the attempts that were granted after a job's first.
	Retries int
	// PeakQueued is the highest that Queued has been.
	PeakQueued int
}

const forever = time.Duration(math.MaxInt64)

// backoff is the pause after the given attempt, counted from 1.
func (c *Config) backoff(attempt int) time.Duration {
	doublings := attempt - 1
	if c.Backoff > forever>>doublings {
		return forever
	}
	return c.Backoff << doublings
}

// after adds without overflow.
func after(start, span time.Duration) time.Duration {
	if start > 0 && span > forever-start {
		return forever
	}
	return start + span
}
