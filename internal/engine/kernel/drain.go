package kernel

import "slices"

// Alive returns the number of tasks that have not ended, daemons included.
func (k *Kernel) Alive() int { return k.live.count }

// RunUntil is [Kernel.Run] up to the end of one task. [Kernel.Failure] gives the result.
func (k *Kernel) RunUntil(t *Task) {
	k.last = t
	_ = k.Run()
	k.last = nil
}

// KeepTimers is for a kernel that serves. The timers of its top level, and intervals, no longer keep
// a run alive. They and the released ones outlast [Kernel.RunAndClear], and fire while a later run lasts.
func (k *Kernel) KeepTimers() {
	k.keepsTimers = true
	for _, timer := range k.timers {
		if c := timer.callback; c != nil {
			c.Hold(c.Held())
		}
	}
}

// Busy says whether [Kernel.RunAndClear] has any task left to wait for.
func (k *Kernel) Busy() bool {
	return slices.ContainsFunc(k.live.tasks, func(t *Task) bool { return !t.Ended() && !t.kept() })
}

func (t *Task) kept() bool { return t.kernel.keepsTimers && t.options.Role == TimerRole && t.Daemon() }

// RunAndClear is [Kernel.Run] for a kernel that is run again and again. Afterwards it cancels the
// daemons, waits for their clean-up, and forgets the tasks. [Kernel.Failure] gives the result.
func (k *Kernel) RunAndClear() {
	for k.Run() == nil && k.Busy() {
		for _, daemon := range slices.DeleteFunc(k.liveTasks(), (*Task).kept) {
			daemon.Cancel()
			ended := func(*Task, any, error) *Op { return Done(nil, daemon.cleanUpErr) }
			k.Spawn(Then(daemon.Join(), ended), TaskOptions{Name: daemon.Name()})
		}
	}
	clear(k.holds)
	for k.awaiting.len() > 0 {
		k.awaiting.pop().entry = nil
	}
}
