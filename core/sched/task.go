package sched

import (
	"time"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Task is one thread of a run. Only its own body may perform operations with it; other tasks can
// pass it to [Task.Join] and [Task.Cancel].
type Task struct {
	task      *kernel.Task
	coroutine *kernel.Coroutine
}

func (t *Task) run(body func(*Task) error) *kernel.Op {
	return kernel.Func(func(c *kernel.Coroutine) (any, error) {
		t.task, t.coroutine = c.Task(), c
		return nil, body(t)
	})
}

// do performs op, at the place of whoever called the exported method.
func (t *Task) do(op *kernel.Op) (any, error) {
	t.task.MoveTo(caller(2))
	return t.coroutine.Do(op)
}

// must turns a misuse into a panic, as package sync does.
func must(_ any, err error) {
	if err != nil {
		panic(err)
	}
}

// Yield only ends the turn.
func (t *Task) Yield() {
	t.task.MoveTo(nil) // finding the caller would cost ten times the turn
	_, _ = t.coroutine.Do(kernel.Yield)
}

// Now is the time on the virtual clock, which starts at 0. It does not end the turn.
func (t *Task) Now() time.Duration { return t.task.Kernel().Now() }

// Sleep waits on the virtual clock.
func (t *Task) Sleep(d time.Duration) { must(t.do(kernel.Sleep(d))) }

// Until waits for holds, which is checked after every turn.
func (t *Task) Until(holds func() bool) {
	must(t.do(kernel.Until(func() (bool, error) { return holds(), nil })))
}

// Go starts another task, which may outlive this one.
func (t *Task) Go(name string, body func(*Task) error) *Task {
	child := new(Task)
	must(t.do(&kernel.Op{Name: "spawn", Do: func(parent *kernel.Task) {
		child.task = parent.Kernel().Spawn(child.run(body), kernel.TaskOptions{Name: name})
	}}))
	return child
}

// Join waits for other to end, and returns its error, or [ErrCancelled] or [ErrCrashed].
func (t *Task) Join(other *Task) error {
	_, err := t.do(other.task.Join())
	return err
}

// Cancel makes other stop at its current operation. It does not wait for that.
func (t *Task) Cancel(other *Task) { must(t.do(kernel.Kill(other.task.ID()))) }

// Crash ends other at once, and what it held stays held. Its deferred calls run only when the whole
// run is over, and their operations then do nothing.
func (t *Task) Crash(other *Task) { must(t.do(kernel.Crash(other.task.ID()))) }

// Timeout runs body as a child task, and returns its error. After limit it cancels the child,
// waits for its deferred calls, and returns [ErrTimeout].
func (t *Task) Timeout(limit time.Duration, body func(*Task) error) error {
	_, err := t.do(kernel.Timeout(limit, kernel.Child{Body: new(Task).run(body)}))
	return err
}
