package pool

import (
	"context"
	"slices"
)

// stall is a job's wait for its own pool: for another job's admission, or for its result.
type stall struct {
	admission Ticket
	result    *promise
}

// caller returns the worker of p whose job was given ctx, or nil.
func (p *Pool) caller(ctx context.Context) *worker {
	if w, ok := ctx.Value(workerKey{}).(*worker); ok && w.pool == p {
		return w
	}
	return nil
}

// stall notes that w is about to wait. It reports false instead if all other workers are waiting
// too, since nothing could then end any of those waits. The caller holds the mutex.
func (p *Pool) stall(w *worker, s stall) bool {
	moving := func(other *worker) bool { return other != w && !slices.ContainsFunc(other.stalls, p.lasts) }
	if !p.rules.workerFree() && !slices.ContainsFunc(p.workers, moving) {
		return false
	}
	w.stalls = append(slices.DeleteFunc(w.stalls, func(old stall) bool { return !p.lasts(old) }), s)
	return true
}

// lasts reports whether the wait goes on. It looks at the pool, and not at the waiter, which may not have woken yet.
func (p *Pool) lasts(s stall) bool {
	if s.result != nil {
		return !s.result.resolved
	}
	return p.gates[s.admission] != nil
}

// unstall forgets a wait that its job has given up.
func (p *Pool) unstall(w *worker, s stall) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if i := slices.Index(w.stalls, s); i >= 0 {
		w.stalls = slices.Delete(w.stalls, i, i+1)
	}
}
