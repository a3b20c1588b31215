package pool

const (
	lockTries = 16
	lockPause = 10_000 // empty iterations: about 3 µs
)

// lock takes the mutex on the two paths that every job passes. With tiny jobs, cores that take turns
// at it mostly move the pool's state between their caches, so the loser stands back while the winner
// gets through a run of jobs. Longer jobs rarely collide here at all.
//
// In 635 rounds of 30,000 empty jobs on two overloaded cores, the best took 66 ns a job, against 80
// with a plain Lock. The price is paid when the winner has lost its core: a median of 253 against 192.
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
