package parallel

import (
	"context"
	"sync"
	"time"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/internal/parallel/jobserver"
)

// loop drives the pool's rules, and never blocks on a job, on the input or on the output.
//
// One goroutine waits for the input, the printer and the clock. The end of an attempt is handled by
// the goroutine that ran it, which can so go on to its next job without waking another thread.
type loop struct {
	options Options
	workers int
	feed    *feed
	tokens  *jobserver.Tokens // nil if there are none

	mutex   sync.Mutex
	rules   *pool.Rules[*task]
	printer *printer
	report  *report
	// next has been read, and waits for room. input is nil once nothing more will start.
	next      *Job
	input     <-chan *Job
	active    map[*task]struct{}
	slots     []chan func()
	nextStart time.Duration
	alarm     *time.Timer
	// evicted are the jobs that made way for others, and start again before next.
	evicted []*task
	stopped bool
	// These serve Limits and TimeoutFactor.
	nextLook, idleSince time.Duration
	saidWaiting         bool
	runtimes            median
	// changed tells the waiting goroutine that it has something else to wait for.
	changed chan struct{}
	// Jobs whose output is stuck never report their end, so an interrupted run abandons them.
	stuck     <-chan struct{}
	abandoned bool

	// open ends when the run is interrupted or over.
	open        context.Context
	tokenNews   chan error
	tokenWaiter sync.WaitGroup
}

// run returns when every job that started is over. When ctx ends, it stops them.
func (l *loop) run(ctx context.Context) {
	open, closeRun := context.WithCancel(ctx)
	defer l.tokenWaiter.Wait()
	defer closeRun()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.open, l.alarm = open, time.NewTimer(0)
	defer l.alarm.Stop()
	for stopped := ctx.Done(); ; {
		if stopped != nil && ctx.Err() != nil {
			stopped = nil
			l.stop(true)
		}
		l.advance()
		if l.over() {
			break
		}
		l.await(stopped)
	}
	for _, slot := range l.slots {
		close(slot)
	}
}

func (l *loop) over() bool {
	return l.input == nil && len(l.evicted) == 0 && l.rules.Drained() || l.abandoned
}

// advance does all that can be done now.
func (l *loop) advance() {
	now := l.report.now() // from before any job is held back, so that no wake-up is missed
	l.applyDecisions()
	// While there is a next job, nobody waits for the input, so reading on here keeps the order.
	for l.admit() {
		if l.next != nil {
			continue
		}
		select {
		case job, more := <-l.input:
			l.receive(job, more)
		default:
		}
	}
	l.setAlarm(now)
}

// await handles one event. It gives up the mutex while it waits.
func (l *loop) await(stopped <-chan struct{}) {
	var input <-chan *Job
	if l.next == nil {
		input = l.input
	}
	var writes chan func() error
	var write func() error
	if len(l.printer.outbox) > 0 {
		writes, write = l.printer.queue, l.printer.outbox[0]
	}
	handle := func() {}
	l.mutex.Unlock()
	select {
	case job, more := <-input:
		handle = func() { l.receive(job, more) }
	case writes <- write:
		handle = func() { l.printer.outbox[0], l.printer.outbox = nil, l.printer.outbox[1:] }
	case err := <-l.tokenNews:
		handle = func() {
			l.report.awaitsToken.Store(false)
			l.fail(err)
		}
	case <-l.stuck:
		handle = func() { l.abandoned = true }
	case <-l.alarm.C:
	case <-l.changed:
	case <-stopped:
	}
	l.mutex.Lock()
	handle()
}

func (l *loop) receive(job *Job, more bool) {
	switch {
	case l.input == nil: // the run stopped while this was on its way
	case more:
		l.next = job
		l.feed.took(job)
	default:
		l.input = nil
		l.report.fail(l.feed.err)
	}
}

// setAlarm looks after the running jobs, and sets when there is next something to do.
func (l *loop) setAlarm(now time.Duration) {
	due, set := l.rules.Deadline()
	wakeBy := func(at time.Duration) {
		if at > now && (!set || at < due) {
			due, set = at, true
		}
	}
	if l.next != nil || len(l.evicted) > 0 {
		wakeBy(l.nextStart)
	}
	l.watchMemory(now)
	wakeBy(l.nextLook)
	wakeBy(l.stopStragglers(now))
	if set {
		l.alarm.Reset(due - l.report.now())
	} else {
		l.alarm.Stop()
	}
}
