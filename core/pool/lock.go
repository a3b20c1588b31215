package pool

const (
	lockTries = 16
	lockPause = 10_000 // empty iterations: about 3 µs
)

// lock takes the mutex on the two paths that every job passes. When jobs are tiny, cores that take
// turns at it spend most of their time moving the pool's state between their caches. So the loser
// stands back briefly without touching that memory, while the winner gets through a run of jobs.
// Longer jobs rarely collide here at all.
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
