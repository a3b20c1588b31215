package mr

import (
	"sync/atomic"
	"time"
)

// perValue is how much longer a call may take for each value that it has read, and may now be sorting.
const perValue = 100 * time.Microsecond

// Watch lets one goroutine tell when a function of the job, on another, has run too long in one call.
// It samples, so a call costs a few stores, and time in which the process is suspended does not count.
type Watch struct {
	// Where names the record or the key in hand. It may be used while the call is stuck.
	Where func() string

	// running is the number of the call, or 0 while the engine has control.
	running, values atomic.Int64
	calls           int64

	seenCall, seenValues int64
	stalled              time.Duration
}

// Begin starts a call.
func (w *Watch) Begin() {
	w.calls++
	w.Resume()
}

// Pause ends a call, or leaves out time that it spends waiting for the engine.
func (w *Watch) Pause() { w.running.Store(0) }

// Resume goes on with the paused call.
func (w *Watch) Resume() { w.running.Store(w.calls) }

// Read notes how many values the call has read. Each one is progress.
func (w *Watch) Read(values int64) { w.values.Store(values) }

// Running reports whether the function has control.
func (w *Watch) Running() bool { return w.running.Load() != 0 }

// Overdue is called once every tick, and reports whether the call has made no progress for limit.
func (w *Watch) Overdue(tick, limit time.Duration) bool {
	call, values := w.running.Load(), w.values.Load()
	if call == 0 {
		return false
	}
	w.stalled += tick
	if call != w.seenCall || values != w.seenValues {
		w.seenCall, w.seenValues, w.stalled = call, values, 0
	}
	return w.stalled >= limit+time.Duration(values)*perValue
}
