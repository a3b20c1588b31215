package simpool

import (
	"errors"
	"maps"
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// brood is the jobs that one operation owns. The operation does not return before all have ended,
// whether it succeeds, fails or is cancelled.
type brood struct {
	pool   *Pool
	caller *kernel.Task
	name   string       // of the operation
	jobs   map[int]*job // blocked, or with a task that has not ended
	// more says that the operation is not over even if no job is left.
	more      func() bool
	waiting   bool
	abandoned bool
}

func newBrood(p *Pool, caller *kernel.Task, name string, more func() bool) *brood {
	return &brood{pool: p, caller: caller, name: name, jobs: map[int]*job{}, more: more}
}

// adopt makes job number i. ended is told its result, unless the brood was abandoned first.
func (b *brood) adopt(i int, child kernel.Child, ended func(value any, err error)) *job {
	j := &job{pool: b.pool, child: child, submitter: b.caller, place: b.caller.Place(), daemon: b.caller.Daemon()}
	j.onEnd = func(t *kernel.Task) {
		b.pool.object.Touch()
		delete(b.jobs, i)
		if !b.abandoned {
			ended(t.Result())
		}
		b.wakeIfOver()
	}
	b.jobs[i] = j
	return j
}

// abandon cancels every job. The last goes first, so that none moves up into a place just freed.
func (b *brood) abandon() {
	if b.abandoned {
		return
	}
	b.abandoned = true
	b.pool.object.Touch()
	for _, i := range slices.Backward(slices.Sorted(maps.Keys(b.jobs))) {
		if j := b.jobs[i]; j.task == nil {
			delete(b.jobs, i)
			j.withdraw()
		} else if j.worker == 0 {
			j.task.Cancel()
		}
	}
	for _, i := range slices.Sorted(maps.Keys(b.jobs)) {
		b.jobs[i].task.Cancel()
	}
}

func (b *brood) over() bool { return len(b.jobs) == 0 && (b.abandoned || !b.more()) }

func (b *brood) wakeIfOver() {
	if b.waiting && b.over() {
		b.waiting = false
		b.caller.Return(nil, nil)
	}
}

// wait parks the caller, from inside an action, unless the brood is over.
func (b *brood) wait(t *kernel.Task) {
	if b.waiting = !b.over(); b.waiting {
		t.Wait(kernel.Wait{For: "its jobs in " + b.pool.object.Name(), Abort: func() {
			b.waiting = false
			b.abandon()
		}})
	}
}

// own performs start, waits for the brood, and gives result. If start fails, or the caller is
// cancelled, the jobs are cancelled and have cleaned up before that goes on.
func (b *brood) own(start *kernel.Op, result func() *kernel.Op) *kernel.Op {
	return kernel.Then(start, func(_ *kernel.Task, _ any, err error) *kernel.Op {
		if errors.Is(err, kernel.ErrUnwind) {
			result = func() *kernel.Op { return kernel.Nothing }
		} else if err != nil {
			result = func() *kernel.Op { return kernel.Done(nil, err) }
		}
		if err != nil {
			b.abandon()
		}
		if b.over() {
			return result()
		}
		return b.own(&kernel.Op{Name: b.name, Object: b.pool.object, Do: b.wait}, result)
	})
}
