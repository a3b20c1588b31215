package kernel

import "time"

// DefaultEpoch is the date at which a simulated run begins. Programs take 0 to mean "unset" or "long
// ago", so no clock that they read starts there.
var DefaultEpoch = time.Date(2026, time.January, 15, 12, 0, 0, 0, time.UTC)

// startUp is the age of the process when a run begins: about that of Node at a script's first line.
const startUp = 50 * time.Millisecond

// Origins gives the date and the age of the process at the start of the run.
func (k *Kernel) Origins() (epoch time.Time, uptime time.Duration) {
	epoch, uptime = DefaultEpoch, startUp
	if !k.newClock() {
		epoch, uptime = time.Unix(0, 0), 0
	}
	if !k.options.Epoch.IsZero() {
		epoch = k.options.Epoch
	}
	return epoch, uptime
}

// Date reads the clock as Date.now does.
func (k *Kernel) Date() time.Time {
	epoch, _ := k.Origins()
	return epoch.Add(k.ReadClock())
}

// Uptime reads the clock as performance.now does.
func (k *Kernel) Uptime() time.Duration {
	_, uptime := k.Origins()
	return uptime + k.ReadClock()
}

// SetEpoch sets [Options.Epoch]. Call it before the first turn.
func (k *Kernel) SetEpoch(epoch time.Time) { k.options.Epoch = epoch }

// HandsOut says whether what a service hands out is remote too. Under [Options.OldClock] it is not, since
// the turns of the tokens of that time have no such calls.
func (k *Kernel) HandsOut() bool { return k.newClock() }

// newClock is asked wherever [Options.OldClock] makes a difference, and notes that the run got there.
func (k *Kernel) newClock() bool {
	k.usedNewClock = !k.options.OldClock
	return k.usedNewClock
}
