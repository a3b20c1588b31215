package kernel

// Alive returns the number of tasks that have not ended, daemons included.
func (k *Kernel) Alive() int { return len(k.live) }

// EndDaemons follows a successful [Kernel.Run] that is not the last. It cancels the tasks that are
// left, and runs until they have cleaned up.
func (k *Kernel) EndDaemons() *Failure {
	for len(k.live) > 0 && k.failure == nil {
		k.CancelAll()
		daemons := k.liveTasks()
		for _, daemon := range daemons {
			k.Spawn(Then(daemon.Join(), func(_ *Task, _ any, _ error) *Op { return Done(nil, daemon.cleanUpErr) }), TaskOptions{Name: daemon.Name()})
		}
		k.Run()
	}
	return k.failure
}
