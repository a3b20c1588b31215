package pool

import "context"

// offer returns once j is running or queued, or never will be.
func (p *Pool) offer(ctx context.Context, j job) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var d Decision[job]
	p.lock()
	now := p.now()
	p.rules.offer(&d, j, now)
	if j.promise != nil && d.Action != Reject && d.Action != Refuse {
		p.watch(j.promise, d.Ticket)
	}
	if p.timed {
		p.setTimer(now)
	}
	var err error
	switch d.Action {
	case Start:
		w := p.assign(&d, now)
		p.mutex.Unlock()
		go w.loop()
		return nil
	case Block:
		return p.block(ctx, d.Ticket)
	case Reject:
		err = ErrFull
	case Refuse:
		err = ErrClosed
	}
	p.mutex.Unlock()
	return err
}

// block parks a submitter until its job is admitted or over. It releases the mutex.
func (p *Pool) block(ctx context.Context, ticket Ticket) error {
	gate := p.spareGates.Get().(chan error)
	defer p.spareGates.Put(gate)
	p.gates[ticket] = gate
	if w := p.caller(ctx); w != nil && !p.stall(w, stall{admission: ticket}) {
		p.withdraw(ticket, ErrDeadlock)
	}
	p.mutex.Unlock()
	select {
	case err := <-gate:
		return err
	case <-ctx.Done():
	}
	p.mutex.Lock()
	if p.gates[ticket] != nil {
		p.withdraw(ticket, context.Cause(ctx))
	}
	p.mutex.Unlock()
	return <-gate
}

// release wakes the submitter of a job with err, and reports whether one was blocked.
func (p *Pool) release(ticket Ticket, err error) bool {
	gate := p.gates[ticket]
	if gate != nil {
		delete(p.gates, ticket)
		gate <- err
	}
	return gate != nil
}
