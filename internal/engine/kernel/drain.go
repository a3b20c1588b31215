package kernel

// Alive returns the number of tasks that have not ended, daemons included.
func (k *Kernel) Alive() int { return len(k.live) }

// RunUntil is [Kernel.Run] up to the end of one task. [Kernel.Failure] gives the result.
func (k *Kernel) RunUntil(t *Task) {
	k.last = t
	_ = k.Run()
	k.last = nil
}

// RunAndClear is [Kernel.Run] for a kernel that is run again and again. Afterwards it cancels the
// daemons, waits for their clean-up, and forgets the tasks. [Kernel.Failure] gives the result.
func (k *Kernel) RunAndClear() {
	for k.Run() == nil && len(k.live) > 0 {
		k.CancelAll()
		for _, daemon := range k.liveTasks() {
			ended := func(*Task, any, error) *Op { return Done(nil, daemon.cleanUpErr) }
			k.Spawn(Then(daemon.Join(), ended), TaskOptions{Name: daemon.Name()})
		}
	}
	clear(k.holds)
	for k.awaiting.len() > 0 {
		k.awaiting.pop().entry = nil
	}
}
