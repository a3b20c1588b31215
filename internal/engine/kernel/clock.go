package kernel

import (
	"container/heap"
	"math"
	"slices"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
)

// Never is a time that no clock reaches.
const Never = time.Duration(math.MaxInt64)

// Host gives the kernel time and outside events. Both methods are called between turns, on the
// kernel's goroutine, and deliver events by calling [Task.Return], [Kernel.Spawn] and the like.
type Host interface {
	// Poll delivers what has already happened, without blocking, and returns the time since the
	// run began. It is called before every turn.
	Poll() time.Duration
	// Wait is called when no task is ready. It blocks until the time is until, which may be Never,
	// or something was delivered. It returns false if nothing can ever happen.
	Wait(until time.Duration) bool
}

// simulated says that the clock is virtual: it jumps to the next timer when nothing is ready.
func (k *Kernel) simulated() bool { return k.options.Host == nil }

// poll brings the clock up to date before a turn.
func (k *Kernel) poll() {
	if k.simulated() {
		if len(k.timers) > 0 && k.timers[0].due < k.now && !k.callbackDue() {
			k.advance(k.now)
		}
		return
	}
	now := k.options.Host.Poll()
	if now != k.now {
		k.advance(now)
	}
}

// after gives the time at which delay will have passed.
func (k *Kernel) after(delay time.Duration) time.Duration {
	return k.now + min(max(delay, 0), Never-k.now)
}

// Now returns the time since the run began.
func (k *Kernel) Now() time.Duration { return k.now }

// Timer is a pending call.
type Timer struct {
	kernel     *Kernel
	due, slack time.Duration
	order      int
	index      int // in the heap; -1 once it has fired or was stopped
	// One of these is set: callback for a timer of the event loop.
	fire     func()
	callback *Callback
}

// After calls fire between turns, once delay has passed. On the virtual clock that is only when no
// task is ready, also for a delay of 0, unless timers may be early. A timer keeps no run alive.
func (k *Kernel) After(delay time.Duration, fire func()) *Timer {
	k.touch(timerOrder, Write)
	return k.setTimer(delay, fire)
}

func (k *Kernel) setTimer(delay time.Duration, fire func()) *Timer {
	timer := &Timer{fire: fire}
	k.schedule(timer, delay)
	return timer
}

func (k *Kernel) schedule(timer *Timer, delay time.Duration) {
	k.offerLateness(delay)
	k.lastTimer++
	timer.kernel, timer.due, timer.order = k, k.after(delay), k.lastTimer
	timer.slack = k.latency.slack
	k.touch(clockKey, Read)
	heap.Push(&k.timers, timer)
}

// Stop keeps the timer from firing. It does nothing to a nil or spent timer.
func (t *Timer) Stop() {
	if t != nil && t.index >= 0 {
		heap.Remove(&t.kernel.timers, t.index)
	}
}

// Sleep waits for delay. With Never it waits until the task is cancelled.
func Sleep(delay time.Duration) *Op {
	return &Op{Name: "sleep", offer: &offer{delay: delay}, Do: func(t *Task) {
		timer := t.kernel.setTimer(delay, func() { t.Return(nil, nil) })
		t.Wait(timer.bound(Wait{Abort: timer.Stop}))
	}}
}

// bound notes in wait that the timer ends it.
func (t *Timer) bound(wait Wait) Wait {
	if t != nil && t.due != Never {
		wait.Due = t.due
	}
	return wait
}

// idle waits for a timer or the host.
func (k *Kernel) idle() {
	next := Never
	if len(k.timers) > 0 {
		next = k.timers[0].due
	}
	switch late := k.overdue(next); {
	case !k.simulated() && k.options.Host.Wait(next):
		k.advance(k.options.Host.Poll())
	case !k.simulated() || len(k.latency.held) == 0 && !slices.ContainsFunc(k.timers, (*Timer).holds):
		k.Fail(k.deadlock())
		return
	case late != nil:
		k.Fail(k.missed(late))
		return
	default:
		if next > k.now {
			k.latency.hops = 0
		}
		k.advance(max(next, k.now))
	}
	if k.ready.len() == 0 {
		k.checkWatchers()
	}
}

// holds says whether the run goes on to the timer when nothing else is left.
func (t *Timer) holds() bool { return t.due != Never && (t.callback == nil || t.callback.Held()) }

// offerTimer lets the chooser fire timers although something is ready. Unless timers may be early,
// it stops at the first that wakes a task.
func (k *Kernel) offerTimer() {
	for k.simulated() && (k.woken == 0 || k.options.EarlyTimers) && len(k.timers) > 0 && k.failure == nil {
		if k.callbackDue() {
			k.offerLateCallback()
			return
		}
		due, before := k.timers[0].due, k.ready.len()
		if due == Never || k.overdue(due) != nil {
			return
		}
		k.Emit(trace.Event{Kind: trace.Note, Op: "timer", Due: trace.Millis(due)})
		if k.Choose(TimerChoice, 2) == 0 {
			return
		}
		k.overtaken++
		k.advance(max(due, k.now))
		k.woken = max(k.ready.len()-before, 0)
		if k.woken > 0 && k.options.EarlyTimers {
			k.Emit(trace.Event{Kind: trace.Note, Op: "early"})
		}
	}
}

// offerLateCallback lets the chooser stall the callback that is due until later timers are. It still
// runs before those, but what it sets comes after them.
func (k *Kernel) offerLateCallback() {
	for k.options.EarlyTimers {
		due := Never
		for _, timer := range k.timers {
			if timer.due > k.now {
				due = min(due, timer.due)
			}
		}
		if due == Never || k.overdue(due) != nil || !k.newClock() || k.Choose(TimerChoice, 2) == 0 {
			return
		}
		k.overtaken++
		k.limitSlack(0)
		k.now, k.step.AfterClock = due, true
		k.Emit(trace.Event{Kind: trace.Note, Op: "late", Task: k.callback.task.id})
	}
}

// AllowEarlyTimers sets [Options.EarlyTimers]. Call it before the first turn.
func (k *Kernel) AllowEarlyTimers() { k.options.EarlyTimers = true }

// advance fires the timers that are due, but not those that they set. A callback fires alone, and
// not before the last one has had its turn. A server queues them all, or each would wait behind a
// whole round of its requests.
func (k *Kernel) advance(now time.Duration) {
	k.now, k.step.AfterClock = now, true
	newest := k.lastTimer
	for first := true; len(k.timers) > 0 && k.timers[0].due <= now && k.timers[0].order <= newest; first = false {
		alone := k.timers[0].callback != nil && !k.keepsTimers
		if alone && (!first || k.callbackDue()) {
			return
		}
		timer := heap.Pop(&k.timers).(*Timer)
		if k.latency.slack > 0 {
			k.limitSlack(min(timer.slack, k.room()))
		}
		if timer.callback == nil {
			timer.fire()
			continue
		}
		timer.callback.expire()
		if alone {
			return
		}
	}
}

// timerHeap is ordered by time, then by the order of setting.
type timerHeap []*Timer

func (h timerHeap) Len() int { return len(h) }

func (h timerHeap) Less(i, j int) bool {
	return h[i].due < h[j].due || h[i].due == h[j].due && h[i].order < h[j].order
}

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *timerHeap) Push(x any) {
	timer := x.(*Timer)
	timer.index = len(*h)
	*h = append(*h, timer)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	timer := (*h)[last]
	(*h)[last], timer.index = nil, -1
	*h = (*h)[:last]
	return timer
}
