package kernel

import (
	"container/heap"
	"slices"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
)

// maxPassed is how many of the pending timers one late event may let its own fall behind.
const maxPassed = 4

// lateness is how much later the event of this turn could have come, with no timer going before it.
//
// That shows without any reading of the clock if the turn sets a timer. After a reply, a sleep of 4 ms ends
// before an older one of 9 ms only if the reply took less than 5 ms.
type lateness struct {
	event *Task
	turn  int
	// until is the latest time for the event. The timers up to the order older, and the tasks up to
	// lastTask, came before it.
	until           time.Duration
	older, lastTask int
}

// noteLateness is called when the arrival or the reply of a call begins.
func (k *Kernel) noteLateness(event *Task) {
	if len(k.timers) == 0 || !k.simulated() || k.options.Chooser == nil || k.ready.len() > k.ready.events {
		return
	}
	until := k.timers[0].due - tick
	for _, d := range k.deadlines {
		until = min(until, d.due)
	}
	k.lateness = lateness{event: event, turn: k.turns, until: until, older: k.lastTimer, lastTask: k.lastTask}
}

// offerLateness lets the chooser make this turn's event so late that a timer which the turn is setting
// comes after an older one.
func (k *Kernel) offerLateness(delay time.Duration) {
	l := &k.lateness
	if l.event == nil || l.turn != k.turns || delay <= 0 || delay == Never {
		return
	}
	var times []time.Duration
	for _, timer := range k.timers {
		at := timer.due - delay // of two that are due together, the older goes first
		if timer.order <= l.older && timer.due != Never && at > k.now && at <= l.until {
			times = append(times, at)
		}
	}
	if len(times) == 0 || k.failure != nil || !k.newClock() {
		return
	}
	k.Touch(Everything)
	slices.Sort(times)
	times = slices.Compact(times)
	pick := k.Choose(DelayChoice, 1+min(len(times), maxPassed))
	if pick > 0 {
		k.postpone(times[pick-1] - k.now)
	}
}

// postpone moves this turn later, with the timers and the calls that it has started.
func (k *Kernel) postpone(length time.Duration) {
	k.now += length
	k.overtaken++
	k.limitSlack(0)
	for _, timer := range k.timers {
		if timer.order > k.lateness.older {
			timer.due += min(length, Never-timer.due)
		}
	}
	heap.Init(&k.timers)
	for i := range k.deadlines {
		d := &k.deadlines[i]
		if d.call.id > k.lateness.lastTask {
			d.due += min(length, Never-d.due)
		}
	}
	k.Emit(trace.Event{Kind: trace.Note, Op: "slow", Task: k.lateness.event.id, Value: trace.Millis(length)})
}
