package parallel

import (
	"cmp"
	"context"

	"github.com/hocket-dev/hocket/core/pool"
)

// admit offers the next job to the rules, but only once it can start: until then it stays part of
// the input, and takes no token.
func (l *loop) admit() bool {
	now := l.report.now()
	stats := l.rules.Stats()
	full := stats.Running+stats.Retrying >= l.workers // a job that will be retried keeps its place and its token
	if l.next == nil && len(l.evicted) == 0 || full || now < l.nextStart || l.printer.behind() && len(l.evicted) == 0 || l.open.Err() != nil {
		return false
	}
	if !l.machineAllows(now) || !l.takeToken() {
		return false
	}
	var t *task
	if len(l.evicted) > 0 {
		t, l.evicted = l.evicted[0], l.evicted[1:]
	} else {
		t, l.next = &task{Job: *l.next, sent: max(l.next.Size, int64(len(l.next.Stdin)))}, nil
	}
	l.nextStart = now + l.options.Delay
	l.active[t] = struct{}{}
	l.act(l.rules.Offer(t, now))
	return true
}

func (l *loop) takeToken() bool {
	if l.tokens == nil {
		return true
	}
	taken, err := l.tokens.TryAcquire()
	l.fail(err)
	if !taken && err == nil && !l.report.awaitsToken.Swap(true) {
		l.tokenWaiter.Go(func() { l.tokenNews <- l.tokens.Wait(l.open) })
	}
	return taken
}

// applyDecisions carries out every decision that is due.
func (l *loop) applyDecisions() {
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
		l.release(t, t.err == nil)
	case pool.Drop:
		// The job may have come to its own end just before it was told to stop.
		l.release(t, t.err == nil && t.outcome.OK())
	default:
	}
}

func (l *loop) start(decision pool.Decision[*task]) {
	t := decision.Job
	t.ticket, t.slot = decision.Ticket, decision.Worker
	if t.cancel == nil {
		l.printer.begin(t)
	}
	t.began, t.running = l.report.now(), true
	l.report.started(t)
	var ctx context.Context
	ctx, t.cancel = context.WithCancelCause(context.Background())
	l.slot(t.slot) <- func() {
		t.attempt(ctx, l.options.Execute)
		l.finish(t)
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

// finish is the end of an attempt. It takes the mutex itself.
func (l *loop) finish(t *task) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.abandoned {
		return
	}
	t.cancel(nil)
	l.fail(t.err)
	l.report.attempted(t)
	t.slot = cmp.Or(t.outcome.Slot, t.slot)
	succeeded := t.err == nil && t.outcome.OK()
	if succeeded && l.options.TimeoutFactor > 0 {
		l.runtimes.add(l.report.now() - t.began)
	}
	// To the rules an evicted job is over, and it comes back as a new one.
	t.running, t.evicted = false, t.evicted && t.outcome.Stopped
	l.act(l.rules.Finish(t.ticket, succeeded || t.evicted, l.report.now()))
	l.advance()
	if l.next == nil || len(l.printer.outbox) > 0 {
		select {
		case l.changed <- struct{}{}:
		default:
		}
	}
}

// release ends a job. One that did not finish is neither counted, printed nor logged.
func (l *loop) release(t *task, finished bool) {
	delete(l.active, t)
	if l.tokens != nil {
		l.fail(l.tokens.Release())
	}
	if t.evicted && !l.stopped {
		t.evicted, l.evicted = false, append(l.evicted, t)
		return
	}
	l.end(t, finished && !t.evicted)
}

func (l *loop) end(t *task, finished bool) {
	t.finished, t.Stdin = finished, nil
	l.printer.end(t)
	if halt := l.report.count(t); halt {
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
	evicted := l.evicted
	l.input, l.next, l.evicted, l.stopped = nil, nil, nil, true
	for _, t := range evicted {
		l.end(t, false)
	}
	l.rules.Stop()
	if now {
		for t := range l.active {
			l.act(l.rules.Cancel(t.ticket))
		}
	}
}
