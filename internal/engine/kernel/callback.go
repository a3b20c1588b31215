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
	task     *Task // nil unless it is set or firing
	timer    Timer
	// abort is kept with a spare Callback, since making it allocates.
	abort func()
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
	c := k.spare.callbacks.get()
	*c = Callback{kernel: k, origin: origin, name: name, delay: delay, fire: fire, abort: c.abort}
	c.timer = Timer{index: -1, callback: c}
	if c.abort == nil {
		c.abort = c.unset
	}
	c.Refresh()
	return c
}

func (c *Callback) isSet() bool { return c.timer.index >= 0 }

func (c *Callback) unset() {
	c.timer.Stop()
	c.task = nil
}

// Refresh starts the delay anew, also after the timer has fired.
func (c *Callback) Refresh() {
	k := c.kernel
	k.Touch(Everything)
	if c.task != k.current && !c.isSet() || c.task != nil && c.task.state == ready {
		c.Clear()
	}
	c.timer.Stop()
	k.schedule(&c.timer, c.delay)
	if c.task == nil {
		options := c.origin.options(TimerRole, c.name)
		options.Daemon = c.daemon()
		c.task = k.newTask(options)
		c.task.push(frame{body: c})
		c.task.announce(trace.Event{Value: trace.Millis(c.delay)})
		c.task.beginWaiting(c.wait())
	} else if c.task.state == waiting {
		c.task.wait = c.wait()
		c.task.park()
	}
}

func (c *Callback) wait() Wait { return c.timer.bound(Wait{For: "the clock", Abort: c.abort}) }

// expire queues the callback, whose time has come.
func (c *Callback) expire() {
	c.kernel.callback = c
	c.task.Return(nil, nil)
}

// callbackDue says whether a callback is in the ready queue. No other can fire before its turn.
func (k *Kernel) callbackDue() bool {
	return k.callback != nil && k.callback.task != nil && k.callback.task.state == ready
}

// repeating is the action of a callback that has refreshed itself.
var repeating = &Op{Name: starting.Name, Do: func(t *Task) { t.Wait(t.frames[0].body.(*Callback).wait()) }}

// Resume implements [Body]: it fires the callback.
func (c *Callback) Resume(t *Task, _ any, cancelled error) (next *Op, more bool) {
	if cancelled != nil {
		return Nothing, false
	}
	k := c.kernel
	k.Touch(Everything)
	k.callbackStreak++
	if k.callbackStreak > maxCallbackStreak && k.simulated() {
		t.Fail(Limit, "timers have fired "+units.Plural(maxCallbackStreak, "time")+" in a row, and this "+c.name+
			" still keeps the run alive; clear it when the work is done, or call its unref()")
		return Nothing, false
	}
	if c.delay == 0 {
		k.passImmediate()
	} else if k.options.EarlyTimers {
		k.mayBeLate(t)
	}
	c.fire()
	if c.task == t && c.isSet() {
		return repeating, true
	}
	if c.task == t {
		c.task = nil
	}
	return Nothing, false
}

// Clear keeps the timer from firing. It does nothing to one that is spent.
func (c *Callback) Clear() {
	c.kernel.Touch(Everything)
	t := c.task
	c.unset()
	if t != nil && t.state != running && !t.Ended() {
		t.discard()
	}
}

// Hold says whether the timer keeps the run alive, as ref and unref do.
func (c *Callback) Hold(held bool) {
	c.kernel.Touch(Everything)
	c.released = !held
	if c.task != nil {
		c.task.setDaemon(c.daemon())
	}
}

func (t *Task) setDaemon(daemon bool) {
	if t.Ended() || t.options.Daemon == daemon {
		return
	}
	t.options.Daemon = daemon
	if daemon {
		t.kernel.needed--
	} else {
		t.kernel.needed++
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
