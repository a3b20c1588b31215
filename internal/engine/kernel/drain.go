package kernel

// RunUntil is [Kernel.Run] up to the end of one task. [Kernel.Failure] gives the result.
func (k *Kernel) RunUntil(t *Task) {
	k.last = t
	_ = k.Run()
	k.last = nil
}

// Busy says whether any task has yet to end, daemons included.
func (k *Kernel) Busy() bool { return k.live.count > 0 }
