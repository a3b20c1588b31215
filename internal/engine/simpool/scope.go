package simpool

import (
	"errors"
	"maps"
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// scope holds the jobs that one operation owns. The operation does not return before all have ended,
// whether it succeeds, fails or is cancelled.
type scope struct {
	pool   *Pool
	caller *kernel.Task
	name   string       // of the operation
	jobs   map[int]*job // blocked, or with a task that has not ended
	// more says that the operation is not over even if no job is left.
	more      func() bool
	waiting   bool
	abandoned bool
}

func newScope(p *Pool, caller *kernel.Task, name string, more func() bool) *scope {
	return &scope{pool: p, caller: caller, name: name, jobs: map[int]*job{}, more: more}
}

// adopt makes job number i. ended is told its result, unless the scope was abandoned first.
func (s *scope) adopt(i int, child kernel.Child, ended func(value any, err error)) *job {
	j := &job{pool: s.pool, child: child, submitter: s.caller, place: s.caller.Place(), daemon: s.caller.Daemon()}
	j.onEnd = func(t *kernel.Task) {
		s.pool.object.Touch()
		delete(s.jobs, i)
		if !s.abandoned {
			ended(t.Result())
		}
		s.wakeIfOver()
	}
	s.jobs[i] = j
	return j
}

// abandon cancels every job. The last goes first, so that none moves up into a place just freed.
func (s *scope) abandon() {
	if s.abandoned {
		return
	}
	s.abandoned = true
	s.pool.object.Touch()
	for _, i := range slices.Backward(slices.Sorted(maps.Keys(s.jobs))) {
		if j := s.jobs[i]; j.task == nil {
			delete(s.jobs, i)
			j.withdraw()
		} else if j.worker == 0 {
			j.task.Cancel()
		}
	}
	for _, i := range slices.Sorted(maps.Keys(s.jobs)) {
		s.jobs[i].task.Cancel()
	}
}

func (s *scope) over() bool { return len(s.jobs) == 0 && (s.abandoned || !s.more()) }

func (s *scope) wakeIfOver() {
	if s.waiting && s.over() {
		s.waiting = false
		s.caller.Return(nil, nil)
	}
}

// wait parks the caller, from inside an action, unless the scope is over.
func (s *scope) wait(t *kernel.Task) {
	s.waiting = !s.over()
	if s.waiting {
		t.Wait(kernel.Wait{For: "its jobs in " + s.pool.object.Name(), Abort: func() {
			s.waiting = false
			s.abandon()
		}})
	}
}

// own performs start, waits for the scope, and gives result. If start fails, or the caller is
// cancelled, the jobs are cancelled and have cleaned up before that goes on.
func (s *scope) own(start *kernel.Op, result func() *kernel.Op) *kernel.Op {
	return kernel.Then(start, func(_ *kernel.Task, _ any, err error) *kernel.Op {
		if errors.Is(err, kernel.ErrUnwind) {
			result = func() *kernel.Op { return kernel.Nothing }
		} else if err != nil {
			result = func() *kernel.Op { return kernel.Done(nil, err) }
		}
		if err != nil {
			s.abandon()
		}
		if s.over() {
			return result()
		}
		return s.own(&kernel.Op{Name: s.name, Object: s.pool.object, Do: s.wait}, result)
	})
}
