package kernel

import (
	"math"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// maxCallbackStreak bounds the turns in a row that go to timers alone, on the virtual clock.
const maxCallbackStreak = 200_000

// Callback is a timer of an event loop. While it is set it is a task, which keeps the run alive and
// gets a turn to itself when it is due: one at a time, by due time and then in the order they were set.
type Callback struct {
	kernel   *Kernel
	origin   Origin
	name     string
	delay    time.Duration
	fire     func()
	released bool
	task     *Task  // nil unless it is set or firing
	timer    *Timer // nil unless it is set
}

// CallbackDelay is the delay that JavaScript's timers make of ms: whole milliseconds, and 1 for
// anything out of range.
func CallbackDelay(ms float64) time.Duration {
	if !(ms >= 1 && ms <= math.MaxInt32) {
		return time.Millisecond
	}
	return time.Duration(ms) * time.Millisecond
}

// SetCallback calls fire once, in a turn of its own, after delay. The name is that of the function
// that set it, such as setTimeout. An interval calls [Callback.Refresh] from fire.
func (k *Kernel) SetCallback(name string, delay time.Duration, origin Origin, fire func()) *Callback {
	c := &Callback{kernel: k, origin: origin, name: name, delay: delay, fire: fire}
	c.Refresh()
	return c
}

// Refresh starts the delay anew, also after the timer has fired.
func (c *Callback) Refresh() {
	k := c.kernel
	k.Touch(Everything)
	if c.task != k.current && c.timer == nil || c.task != nil && c.task.state == ready {
		c.Clear()
	}
	c.timer.Stop()
	c.timer = k.setTimer(c.delay, func() {
		c.timer, k.callback = nil, c.task
		c.task.Return(nil, nil)
	})
	c.timer.callback = c
	if c.task == nil {
		options := c.origin.options(TimerRole, c.name)
		options.Daemon, options.value = c.daemon(), trace.Millis(c.delay)
		options.Wait = new(c.wait())
		c.task = k.Spawn(Lazy(c.turn), options)
	} else if c.task.state == waiting {
		c.task.wait = c.wait()
		c.task.park()
	}
}

func (c *Callback) wait() Wait {
	return c.timer.bound(Wait{For: "the clock", Abort: func() { c.timer.Stop(); c.task, c.timer = nil, nil }})
}

func (c *Callback) turn(t *Task) *Op {
	k := c.kernel
	k.Touch(Everything)
	k.callbackStreak++
	if k.callbackStreak > maxCallbackStreak && k.simulated {
		t.Fail(Limit, "timers have fired "+units.Plural(maxCallbackStreak, "time")+" in a row, and this "+c.name+
			" still keeps the run alive; clear it when the work is done, or call its unref()")
		return Nothing
	}
	c.fire()
	if c.task != t {
		return Nothing
	} else if c.timer == nil {
		c.task = nil
		return Nothing
	}
	again := &Op{Name: "start", Do: func(t *Task) { t.Wait(c.wait()) }}
	return AndThen(again, func(t *Task, _ any) *Op { return c.turn(t) })
}

// Clear keeps the timer from firing. It does nothing to one that is spent.
func (c *Callback) Clear() {
	c.kernel.Touch(Everything)
	c.timer.Stop()
	t := c.task
	c.task, c.timer = nil, nil
	if t != nil && t.state != running && !t.Ended() {
		t.discard()
	}
}

// Hold says whether the timer keeps the run alive, as ref and unref do.
func (c *Callback) Hold(held bool) {
	c.released = !held
	daemon := c.daemon()
	if t := c.task; t != nil && !t.Ended() && t.options.Daemon != daemon {
		t.options.Daemon = daemon
		if daemon {
			c.kernel.needed--
		} else {
			c.kernel.needed++
		}
	}
}

func (c *Callback) daemon() bool {
	owner := c.origin.Owner
	if c.kernel.keepsTimers && (owner == nil || owner.options.Role == MainRole || c.name == "setInterval") {
		return true
	}
	return c.released || owner != nil && owner.Daemon()
}

// Held says whether the timer would keep the run alive.
func (c *Callback) Held() bool { return !c.released }

// discard ends a task that is not running, without giving it a turn.
func (t *Task) discard() {
	if k := t.kernel; t.state == ready {
		k.ready.remove(t)
	}
	t.err = ErrUnwind
	t.end()
}
