// Package simpool drives the rules of core/pool on the kernel, where jobs are tasks. It adds what a
// capacity study needs around a pool: leases, random arrivals, and a model of a server.
//
// It uses only the kernel's clock and timers, so it runs unchanged on the virtual clock, on the wall
// clock and under a search of schedules.
package simpool

import (
	"cmp"
	"time"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// Pool runs tasks on a fixed number of workers.
type Pool struct {
	meter
	config   pool.Config
	rules    *pool.Rules[*job]
	timer    *kernel.Timer
	due      time.Duration // of timer, or Never
	drainers []*kernel.Task
	settling bool
}

// New returns an empty pool, measured into run if that is not nil.
func New(k *kernel.Kernel, name string, config pool.Config, run *capacity.Run) *Pool {
	return newPool(k, name, config, run.Station(cmp.Or(name, "pool"), shapeOf(capacity.Pool, config)))
}

func newPool(k *kernel.Kernel, name string, config pool.Config, station *capacity.Station) *Pool {
	return &Pool{
		meter:  meter{kernel: k, object: k.NewObject("pool", name, config.Workers), station: station},
		config: config, rules: pool.NewRules[*job](config), due: kernel.Never,
	}
}

func shapeOf(kind capacity.Kind, config pool.Config) capacity.Shape {
	return capacity.Shape{Kind: kind, Workers: config.Workers, Queue: config.Queue, Reject: config.Reject}
}

// Submit gives the *kernel.Task of a new job, once that is running or queued. Each attempt performs
// the child's body. It takes one turn, and fails with PoolFull, or with TimeoutError if the job
// expires while its submitter is blocked.
func (p *Pool) Submit(child kernel.Child) *kernel.Op {
	return &kernel.Op{Name: "submit", Object: p.object, Do: func(t *kernel.Task) {
		j := &job{pool: p, child: child, submitter: t, place: t.Place(), visit: p.arrive()}
		answer := func(err error) {
			if err != nil {
				t.Return(nil, err)
			} else {
				t.Return(j.task, nil)
			}
		}
		blocked, err := p.offer(j)
		if !blocked {
			answer(err)
			return
		}
		j.unblock = answer
		t.Wait(kernel.Wait{For: "room in " + p.object.Name(), Abort: j.withdraw})
	}}
}

// Drain waits until no job is left. It takes one turn.
func (p *Pool) Drain() *kernel.Op {
	return &kernel.Op{Name: "drain", Object: p.object, Do: func(t *kernel.Task) {
		if p.rules.Drained() {
			return
		}
		place := len(p.drainers)
		p.drainers = append(p.drainers, t)
		t.Wait(kernel.Wait{For: "the end of every job in " + p.object.Name(), Abort: func() { p.drainers[place] = nil }})
	}}
}

// Stats returns the present counts.
func (p *Pool) Stats() pool.Stats {
	p.object.Touch()
	return p.rules.Stats()
}

// offer gives j a task, unless its submitter has to wait or it is rejected.
func (p *Pool) offer(j *job) (blocked bool, err error) {
	p.object.Touch()
	d := p.rules.Offer(j, p.kernel.Now())
	j.ticket = d.Ticket
	switch d.Action {
	case pool.Start:
		j.spawn(nil)
		j.occupy(d.Worker)
	case pool.Enqueue:
		j.spawn(j.waitForWorker())
	case pool.Reject:
		j.end(capacity.Rejected)
		err = kernel.NewError("PoolFull", "%s is full, with %s busy and %s queued; catch this error, or use onFull: \"block\"",
			p.object.Name(), units.Plural(p.config.Workers, "worker"), units.Plural(p.config.Queue, "job"))
	}
	p.settle()
	return d.Action == pool.Block, err
}

// settle acts on every decision that is due. Acting can bring new events, whose decisions the
// outermost call picks up.
func (p *Pool) settle() {
	if p.settling {
		return
	}
	p.settling = true
	p.object.Touch()
	for d := p.rules.Next(p.kernel.Now()); d.Action != pool.None; d = p.rules.Next(p.kernel.Now()) {
		d.Job.obey(d)
	}
	p.settling = false

	stats := p.rules.Stats()
	p.setLevel(capacity.Level{Running: stats.Running, Queued: stats.Queued, Blocked: stats.Blocked})
	p.setTimer()
	if len(p.drainers) > 0 && p.rules.Drained() {
		for _, t := range p.drainers {
			if t != nil {
				t.Return(nil, nil)
			}
		}
		p.drainers = nil
	}
}

// setTimer keeps the timer exact, since a stale one would move the clock and hide a deadlock.
func (p *Pool) setTimer() {
	due, ok := p.rules.Deadline()
	if !ok {
		due = kernel.Never
	}
	if due == p.due {
		return
	}
	p.timer.Stop()
	p.due = due
	if ok {
		p.timer = p.kernel.After(due-p.kernel.Now(), p.settle)
	}
}

func (p *Pool) timeoutError(format string, limit time.Duration) error {
	return kernel.NewError("TimeoutError", format, trace.Millis(limit), p.object.Name())
}
