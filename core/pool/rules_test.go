package pool

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hocket-dev/hocket/internal/testenv/property"
)

// ledger drives Rules at random, and checks each decision against what the package comment promises.
type ledger struct {
	*rapid.T
	config  Config
	rules   *Rules[int]
	now     time.Duration
	tickets []Ticket
	jobs    map[int]*ledgerJob // those in the pool
	workers map[int]int        // to the job that holds it
	ended   int
	stopped bool
}

type ledgerJob struct {
	last     Action
	attempts int
	since    time.Duration // start of the wait or the attempt, or the end of the backoff
}

func (l *ledger) require(ok bool, promise string, d Decision[int]) {
	if !ok {
		l.Fatalf("at %d: %+v breaks: %s", l.now, d, promise)
	}
}

func (l *ledger) record(d Decision[int]) {
	job := l.jobs[d.Job]
	l.require(job != nil, "no decision after a job's end", d)
	switch d.Action {
	case Start:
		l.checkStart(d, job)
		l.workers[d.Worker] = d.Job
		job.attempts++
		job.since = l.now
	case Admit:
		l.require(job.last == Block, "only a blocked submitter is admitted", d)
	case Overdue:
		l.require(l.now == job.since+l.config.Timeout, "overdue exactly at the time-out", d)
	case Expire:
		l.require(l.now == job.since+l.config.QueueTimeout, "expires exactly at the time-out", d)
	case Retry:
		l.require(job.attempts < l.config.Attempts, "attempts are capped", d)
		job.since = l.now + l.config.Backoff<<(job.attempts-1)
	case Done:
		l.require(job.last == Start, "an interrupted attempt never succeeds", d)
	case Fail, TimeOut:
		l.require(l.stopped || job.attempts == max(1, l.config.Attempts), "all attempts are used", d)
		l.require((d.Action == TimeOut) == (job.last == Overdue), "overdue means timed out", d)
	case Reject:
		l.require(l.config.Reject && l.rules.Stats().Queued == l.config.Queue, "rejected only when full", d)
	}
	job.last = d.Action
	if d.Action >= Done {
		delete(l.jobs, d.Job)
		l.ended++
	}
}

func (l *ledger) checkStart(d Decision[int], job *ledgerJob) {
	lowest := 1
	for _, taken := l.workers[lowest]; taken; _, taken = l.workers[lowest] {
		lowest++
	}
	l.require(d.Worker == lowest && lowest <= l.config.Workers, "the lowest free worker", d)
	l.require(!l.stopped && job.last != Block, "starts only once admitted, and before a stop", d)
	l.require(d.Attempt == job.attempts+1 && l.now >= job.since, "the next attempt, after its backoff", d)
	for _, other := range l.jobs {
		waits := other.last == Enqueue || other.last == Block || other.last == Admit || other.last == Retry
		l.require(!waits || other.since >= job.since, "first in, first out", d)
	}
}

func (l *ledger) settle() {
	for d := l.rules.Next(l.now); d.Action != None; d = l.rules.Next(l.now) {
		l.record(d)
	}
	s := l.rules.Stats()
	inside, over := s.Running+s.Queued+s.Blocked+s.Retrying, s.Done+s.Failed+s.TimedOut+s.Cancelled+s.Rejected
	switch {
	case inside != len(l.jobs) || over != l.ended || s.Submitted != inside+over || s.Running != len(l.workers):
		l.Fatalf("%+v does not add up to %d inside and %d over", s, len(l.jobs), l.ended)
	case s.Queued > s.PeakQueued || s.PeakQueued > l.config.Queue || s.Blocked > 0 && s.Queued < l.config.Queue:
		l.Fatalf("%+v: the queue does not hold exactly %d", s, l.config.Queue)
	case s.Running < l.config.Workers && s.Queued+s.Blocked > 0:
		l.Fatalf("%+v: jobs wait beside a free worker", s)
	case l.rules.Drained() != (inside == 0):
		l.Fatalf("%+v: Drained is wrong", s)
	}
}

func (l *ledger) offer(*rapid.T) {
	id := len(l.tickets)
	l.jobs[id] = &ledgerJob{since: l.now}
	d := l.rules.Offer(id, l.now)
	l.tickets = append(l.tickets, d.Ticket)
	l.record(d)
}

func (l *ledger) finish(t *rapid.T) {
	if len(l.workers) == 0 {
		t.Skip()
	}
	worker := rapid.SampledFrom(slices.Sorted(maps.Keys(l.workers))).Draw(t, "worker")
	if l.finishAndStart(t, worker) {
		return
	}
	d := l.rules.Finish(l.tickets[l.workers[worker]], rapid.Bool().Draw(t, "succeeded"), l.now)
	l.require(d.Worker == worker, "Finish names the worker", d)
	delete(l.workers, worker)
	l.record(d)
}

// finishAndStart holds the shortcut to the same promises as the two decisions that it stands for.
func (l *ledger) finishAndStart(t *rapid.T, worker int) bool {
	if max(l.config.Timeout, l.config.QueueTimeout) > 0 || !rapid.Bool().Draw(t, "finishAndStart") {
		return false
	}
	id, ticket, ok := l.rules.finishAndStart(l.tickets[l.workers[worker]])
	if ok {
		l.record(Decision[int]{Action: Done, Job: l.workers[worker]})
		delete(l.workers, worker)
		var start Decision[int]
		start.Action, start.Job, start.Worker, start.Attempt = Start, id, worker, l.rules.find(ticket).attempt
		l.record(start)
		l.require(l.rules.Next(l.now).Action == None, "nothing else is due after the shortcut", start)
	}
	return ok
}

func (l *ledger) cancel(t *rapid.T) {
	if len(l.tickets) == 0 {
		t.Skip()
	}
	id := rapid.IntRange(0, len(l.tickets)-1).Draw(t, "job")
	d := l.rules.Cancel(l.tickets[id])
	if job := l.jobs[id]; job == nil || job.last == Interrupt {
		l.require(d.Action == None, "a stale ticket touches nothing", d)
		return
	}
	l.require(d.Job == id, "a ticket names its own job", d)
	l.record(d)
}

func (l *ledger) advance(t *rapid.T) {
	next := l.now + time.Duration(rapid.IntRange(1, 5).Draw(t, "span"))
	if deadline, ok := l.rules.Deadline(); ok {
		l.require(deadline > l.now, "nothing is due once Next gives None", Decision[int]{})
		next = min(next, deadline)
	}
	l.now = next
}

func TestRulesKeepTheirPromises(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		small := func(name string, most int) int { return rapid.IntRange(0, most).Draw(t, name) }
		config := Config{
			Workers: 1 + small("workers", 3), Queue: small("queue", 3), Reject: rapid.Bool().Draw(t, "reject"),
			Timeout: time.Duration(small("timeout", 9)), QueueTimeout: time.Duration(small("queueTimeout", 9)),
			Attempts: small("attempts", 4), Backoff: time.Duration(small("backoff", 4)),
		}
		l := &ledger{T: t, config: config, rules: NewRules[int](config), jobs: map[int]*ledgerJob{}, workers: map[int]int{}}
		t.Repeat(map[string]func(*rapid.T){
			"":      func(*rapid.T) { l.settle() },
			"offer": l.offer, "finish": l.finish, "cancel": l.cancel, "advance": l.advance,
			"burst": func(t *rapid.T) { l.offer(t); l.offer(t); l.offer(t) },
		})
		l.stopped = true
		l.rules.Stop()
		l.offer(t)
		for l.settle(); len(l.workers) > 0; l.settle() {
			l.finish(t)
		}
		if !l.rules.Drained() {
			t.Fatalf("jobs remain after a stop: %+v", l.rules.Stats())
		}
	})
}

func TestHugeLimitsDoNotOverflow(t *testing.T) {
	r := NewRules[int](Config{Workers: math.MaxInt, Queue: math.MaxInt, Reject: true, Timeout: forever, Attempts: 100, Backoff: time.Hour})
	now := time.Second
	d := r.Offer(1, now)
	for d.Action == Start && d.Worker == 1 && now < forever {
		r.Finish(d.Ticket, false, now)
		due, _ := r.Deadline()
		if due <= now {
			t.Fatalf("after attempt %d at %v, the retry is due at %v", d.Attempt, now, due)
		}
		now = due
		d = r.Next(now)
	}
	if now != forever {
		t.Fatalf("stopped at %v with %+v", now, d)
	}
}

func TestRulesAllocateNothingAfterTheirPeak(t *testing.T) {
	r := NewRules[*int](Config{Workers: 1, Queue: 1, Timeout: time.Second, QueueTimeout: time.Second})
	job := new(int)
	allocations := testing.AllocsPerRun(100, func() {
		first := r.Offer(job, 0)
		r.Offer(job, 0)
		r.Finish(first.Ticket, true, 0)
		r.Finish(r.Next(0).Ticket, true, 0)
	})
	if allocations != 0 {
		t.Errorf("%v allocations for two jobs", allocations)
	}
}

func TestTheLowestOfManyFreeWorkersGoesFirst(t *testing.T) {
	r := NewRules[int](Config{Workers: 1000})
	tickets := map[int]Ticket{}
	for range 200 {
		d := r.Offer(0, 0)
		tickets[d.Worker] = d.Ticket
	}
	for _, worker := range []int{129, 64, 200, 65, 1} {
		r.Finish(tickets[worker], true, 0)
	}
	for _, want := range []int{1, 64, 65, 129, 200, 201} {
		if got := r.Offer(0, 0).Worker; got != want {
			t.Errorf("got worker %d, want %d", got, want)
		}
	}
}
