package runner

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/internal/runner/jobserver"
)

// loop drives the pool's rules. All of it belongs to one goroutine, which never blocks on a job, on
// the input or on the output.
type loop struct {
	options Options
	workers int
	rules   *pool.Rules[*task]
	feed    *feed
	printer *printer
	report  *report
	tokens  *jobserver.Tokens // nil if there are none

	// next has been read, and waits for room. input is nil once nothing more will start.
	next      *Job
	input     <-chan *Job
	active    map[*task]struct{}
	slots     []chan func()
	ended     chan *task
	nextStart time.Duration
	// Jobs whose output is stuck never report their end, so an interrupted run abandons them.
	stuck     <-chan struct{}
	abandoned bool

	tokenNews   chan error
	tokenWaiter sync.WaitGroup
}

// run returns when every job that started is over. When ctx ends, it stops them.
func (l *loop) run(ctx context.Context) {
	waiting, stopWaiting := context.WithCancel(context.Background())
	defer l.tokenWaiter.Wait()
	defer stopWaiting()
	defer func() {
		for _, slot := range l.slots {
			close(slot)
		}
	}()
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	for stopped := ctx.Done(); ; {
		if stopped != nil && ctx.Err() != nil {
			stopped = nil
			l.stop(true)
		}
		l.obey()
		l.admit(waiting)
		if l.input == nil && l.rules.Drained() || l.abandoned {
			return
		}
		l.setAlarm(alarm)
		l.await(stopped, alarm.C)
	}
}

// await handles one event.
func (l *loop) await(stopped <-chan struct{}, alarm <-chan time.Time) {
	var input <-chan *Job
	if l.next == nil {
		input = l.input
	}
	var errands chan func() error
	var errand func() error
	if len(l.printer.outbox) > 0 {
		errands, errand = l.printer.errands, l.printer.outbox[0]
	}
	select {
	case t := <-l.ended:
		l.finish(t)
	case job, more := <-input:
		if l.next = job; more {
			l.feed.took(job)
		} else {
			l.input = nil
			l.report.fail(l.feed.err)
		}
	case errands <- errand:
		l.printer.outbox[0], l.printer.outbox = nil, l.printer.outbox[1:]
	case err := <-l.tokenNews:
		l.report.awaitsToken.Store(false)
		l.fail(err)
	case <-l.stuck:
		l.abandoned = true
	case <-alarm:
	case <-stopped:
	}
}

func (l *loop) setAlarm(alarm *time.Timer) {
	due, set := l.rules.Deadline()
	if l.next != nil && l.nextStart > l.report.now() && (!set || l.nextStart < due) {
		due, set = l.nextStart, true
	}
	if set {
		alarm.Reset(due - l.report.now())
	} else {
		alarm.Stop()
	}
}

// admit offers the next job to the rules, but only once it can start: until then it stays part of
// the input, and takes no token.
func (l *loop) admit(waiting context.Context) {
	now := l.report.now()
	stats := l.rules.Stats()
	full := stats.Running+stats.Retrying >= l.workers // a job that will be retried keeps its place and its token
	if l.next == nil || full || now < l.nextStart || l.printer.behind() || !l.takeToken(waiting) {
		return
	}
	t := &task{Job: *l.next, sent: int64(len(l.next.Stdin))}
	l.next, l.nextStart = nil, now+l.options.Delay
	l.active[t] = struct{}{}
	l.act(l.rules.Offer(t, now))
}

func (l *loop) takeToken(waiting context.Context) bool {
	if l.tokens == nil {
		return true
	}
	taken, err := l.tokens.TryAcquire()
	l.fail(err)
	if !taken && err == nil && !l.report.awaitsToken.Swap(true) {
		l.tokenWaiter.Go(func() { l.tokenNews <- l.tokens.Wait(waiting) })
	}
	return taken
}

// obey carries out every decision that is due.
func (l *loop) obey() {
	for {
		decision := l.rules.Next(l.report.now())
		if decision.Action == pool.None {
			return
		}
		l.act(decision)
	}
}

func (l *loop) act(decision pool.Decision[*task]) {
	t := decision.Job
	switch decision.Action {
	case pool.Start:
		l.start(decision)
	case pool.Overdue:
		t.cancel(context.DeadlineExceeded)
	case pool.Interrupt:
		t.cancel(context.Canceled)
	case pool.TimeOut:
		t.outcome.Stopped, t.outcome.TimedOut = true, true
		fallthrough
	case pool.Done, pool.Fail:
		l.settle(t, t.err == nil)
	case pool.Drop:
		// The job may have come to its own end just before it was told to stop.
		l.settle(t, t.err == nil && t.outcome.OK())
	default:
	}
}

func (l *loop) start(decision pool.Decision[*task]) {
	t := decision.Job
	t.ticket, t.slot = decision.Ticket, decision.Worker
	if decision.Attempt == 1 {
		l.printer.begin(t)
	}
	l.report.started(t)
	var ctx context.Context
	ctx, t.cancel = context.WithCancelCause(context.Background())
	l.slot(t.slot) <- func() {
		t.attempt(ctx, l.options.Execute)
		l.ended <- t
	}
}

// slot returns the way to the goroutine of a slot. It is kept, since a new one for each job would
// have to grow its stack again.
func (l *loop) slot(number int) chan<- func() {
	for len(l.slots) < number {
		attempts := make(chan func(), 1)
		l.slots = append(l.slots, attempts)
		go func() {
			for attempt := range attempts {
				attempt()
			}
		}()
	}
	return l.slots[number-1]
}

func (l *loop) finish(t *task) {
	t.cancel(nil)
	l.fail(t.err)
	l.report.attempted(t)
	t.slot = cmp.Or(t.outcome.Slot, t.slot)
	l.act(l.rules.Finish(t.ticket, t.err == nil && t.outcome.OK(), l.report.now()))
}

// settle ends a job. One that did not finish is neither counted, printed nor logged.
func (l *loop) settle(t *task, finished bool) {
	delete(l.active, t)
	t.finished, t.Stdin = finished, nil
	if l.tokens != nil {
		l.fail(l.tokens.Release())
	}
	l.printer.end(t)
	if halt := l.report.settled(t); halt {
		l.stop(l.options.Halt.now)
	}
}

// fail ends the run because of err, unless that is nil. Jobs that are running may finish.
func (l *loop) fail(err error) {
	if err != nil {
		l.report.fail(err)
		l.stop(false)
	}
}

// stop starts nothing more and, if now, also stops the jobs that run.
func (l *loop) stop(now bool) {
	l.input, l.next = nil, nil
	l.rules.Stop()
	if now {
		for t := range l.active {
			l.act(l.rules.Cancel(t.ticket))
		}
	}
}
