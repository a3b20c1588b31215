package kernel

import (
	"container/heap"
	"slices"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
)

// Turns take no time, but a program must not be able to tell that a round trip takes none.
const (
	// tick is what a round trip takes once the program has read the clock.
	tick = 10 * time.Microsecond
	// After quickHops round trips and immediates with no wait for a timer, a round trip takes
	// roundTrip and an immediate a tick. So a loop that polls gets to its deadline.
	quickHops = 100
	roundTrip = time.Millisecond
)

// delays are how much longer a slow call may take. They lie between the usual lengths of leases and
// time-outs, so that one can run out while the next does not.
var delays = [...]time.Duration{
	time.Millisecond, 7 * time.Millisecond, 40 * time.Millisecond, 250 * time.Millisecond,
	1500 * time.Millisecond, 8 * time.Second, 45 * time.Second, 11 * time.Minute,
}

// maxDelays is how many times calls may be slow in one run. Each time takes as long as the first.
const maxDelays = 3

// latency is the time that a simulated run's calls take.
//
// Only a reading of the clock can show that a call was slow, so the chooser is asked there, and not at
// each event. In between, the kernel keeps the slack: how much later it could be, had the events since
// the last reading come as late as timers and deadlines allow. A timer or a deadline keeps the slack
// of the moment when it was set, and moves by up to so much along with the clock.
type latency struct {
	read bool // the program has read the clock
	hops int

	slack time.Duration
	slow  *Task // the call or timer that first made slack
	// delayed counts the times that calls were slow, and first is the one of delays that they took.
	first   time.Duration
	delayed int

	held []*RemoteCall // replies that wait for an immediate
}

// ReadClock is [Kernel.Now] for the program's own use. From the first reading on, round trips take
// time, and the chooser may find that those since the last reading were slow.
func (k *Kernel) ReadClock() time.Duration {
	k.latency.read = true
	k.touch(clockKey, Read)
	if k.latency.slack > 0 && k.failure == nil {
		k.touch(clockKey, Write)
		k.chooseDelay()
	}
	return k.now
}

func (k *Kernel) chooseDelay() {
	k.lateness = lateness{} // the program now knows when this turn is, so the turn cannot move again
	l := &k.latency
	lengths := delays[:]
	if l.delayed > 0 {
		lengths = []time.Duration{l.first}
	}
	shorter, _ := slices.BinarySearch(lengths, l.slack)
	pick := k.Choose(DelayChoice, 1+min(shorter+1, len(lengths)))
	if pick > 0 {
		l.first = lengths[pick-1]
		l.delayed++
		k.delay(min(l.first, l.slack))
	}
	k.limitSlack(0)
}

// delay moves the clock, and all that was set since it could have moved.
func (k *Kernel) delay(length time.Duration) {
	k.Touch(Everything)
	k.now += length
	k.overtaken++
	for _, timer := range k.timers {
		timer.due += min(timer.slack, length, Never-timer.due)
	}
	heap.Init(&k.timers)
	for i := range k.deadlines {
		d := &k.deadlines[i]
		d.due += min(d.slack, length, Never-d.due)
	}
	k.Emit(trace.Event{Kind: trace.Note, Op: "slow", Task: k.latency.slow.id, Value: trace.Millis(length)})
}

// room is the most slack that no timer and no deadline stands in the way of.
func (k *Kernel) room() time.Duration {
	longest := delays[len(delays)-1]
	room := longest
	for _, timer := range k.timers {
		room = min(room, min(timer.due-k.now, longest)+timer.slack)
	}
	for _, d := range k.deadlines {
		room = min(room, min(d.due-k.now, longest)+d.slack)
	}
	return max(room, 0)
}

func (k *Kernel) limitSlack(most time.Duration) {
	k.latency.slack = min(k.latency.slack, most)
	for _, timer := range k.timers {
		timer.slack = min(timer.slack, most)
	}
	for i := range k.deadlines {
		k.deadlines[i].slack = min(k.deadlines[i].slack, most)
	}
}

// mayBeLate notes that the turn of t could have come later. As with a timer that overtakes it, that
// needs all that is ready to be events, unless timers may be early.
func (k *Kernel) mayBeLate(t *Task) {
	l := &k.latency
	k.touch(clockKey, Add)
	if !l.read || !k.simulated() || k.options.Chooser == nil || l.delayed == maxDelays || !k.newClock() {
		return
	}
	if len(k.timers)+len(k.deadlines) > 0 || k.ready.len() > k.ready.events {
		k.Touch(Everything) // the slack depends on the order of turns
	}
	if k.ready.len() > k.ready.events && !k.options.EarlyTimers {
		return
	}
	if l.slack == 0 {
		l.slow = t
	}
	l.slack = max(l.slack, k.room())
}

// passRoundTrip moves the clock for the reply of a call that was sent at a given time.
func (k *Kernel) passRoundTrip(sent time.Duration) {
	l, until := &k.latency, k.now
	l.hops++
	if l.read {
		until += tick
	}
	if l.hops >= quickHops && (l.read || len(k.timers) > 0) {
		k.Touch(Everything) // it matters which reply is the last quick one
		if l.hops > quickHops {
			until = max(until, sent+roundTrip)
		}
	}
	k.pass(until)
}

func (k *Kernel) passImmediate() {
	l := &k.latency
	l.hops++
	if l.hops > quickHops && (l.read || len(k.timers) > 0) {
		k.pass(k.now + tick)
	}
}

// pass moves the virtual clock within a turn, but past no deadline. Timers that it passes fire afterwards.
func (k *Kernel) pass(until time.Duration) {
	if until <= k.now || !k.simulated() || !k.newClock() {
		return
	}
	for _, d := range k.deadlines {
		until = min(until, d.due)
	}
	if len(k.timers) > 0 {
		k.Touch(Everything)
	}
	k.now = max(k.now, until)
	if k.latency.slack > 0 {
		k.limitSlack(k.room())
	}
}

// behindImmediate says whether an immediate that was set before the call has yet to run.
func (k *Kernel) behindImmediate(c *RemoteCall) bool {
	earlier := func(timer *Timer) bool {
		return timer.callback != nil && timer.callback.delay == 0 && timer.order <= c.timersBefore
	}
	if k.callbackDue() && earlier(&k.callback.timer) {
		return true
	}
	return len(k.timers) > 0 && k.timers[0].due <= k.now && slices.ContainsFunc(k.timers, earlier)
}

// releaseReplies follows each turn in which some reply waits for an immediate.
func (k *Kernel) releaseReplies() {
	k.latency.held = slices.DeleteFunc(k.latency.held, func(c *RemoteCall) bool {
		c.held = k.behindImmediate(c)
		if !c.held && (!c.service.options.Ordered || c.service.replies.first.value == c) {
			c.task.Return(nil, nil)
		}
		return !c.held
	})
}
