package pool

const (
	lockTries = 16
	lockPause = 10_000 // empty iterations: about 3 µs
)

// lock takes the mutex on the two paths that every job passes. With tiny jobs, cores that alternate
// at it mostly move the pool's state between their caches, so the loser spins while the winner gets
// through several jobs. The spinning is wasted if the winner has lost its core, and so it is bounded.
func (p *Pool) lock() {
	for range lockTries {
		if p.mutex.TryLock() {
			return
		}
		for range lockPause { //nolint:revive // The loop is the pause.
		}
	}
	p.mutex.Lock()
}
