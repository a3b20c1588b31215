// Package kernel runs tasks one turn at a time, on one thread. A turn runs one task from where it
// stands to its next action. The arrival of a call, its reply and a timer's callback each take one too.
//
// It has three seams. A [Body] is anything that can be resumed and yields its next [Op]. A
// [Chooser] makes every choice of a run. A [Host] supplies time and outside events. With no
// host, a run is a pure function of its tasks and its choices.
//
// core/sched is this package's face for Go programs, and internal/taskfile its face for task files.
package kernel

import (
	"cmp"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
)

// The limits count work rather than time, so a run stops at the same place on every machine.
const (
	DefaultMaxTurns = 20_000_000
	MaxTasks        = 250_000 // alive at once
	MaxDepth        = 10_000  // nested generators and compound operations of one task
)

const turnsPerPulse = 256

// Options configure a run. The zero value is first in, first out on the virtual clock.
type Options struct {
	Chooser Chooser
	Host    Host
	// Trace receives every event but the verdict, which the caller words.
	Trace func(trace.Event)
	// Show words a value for the trace, by default as package fmt does. It must have no effect on the run.
	Show func(any) string
	// MadeAt says where an awaited promise was made, or gives nil. It is for deadlock reports.
	MadeAt func(awaited any) *Place
	// MaxTurns is DefaultMaxTurns if zero, and unlimited if negative.
	MaxTurns int
	// Pulse is called every few hundred turns. It may call [Kernel.Fail].
	Pulse func()
	// EarlyTimers lets the chooser fire the next timer although tasks are ready.
	EarlyTimers bool
	// Seed is only kept, for a driver whose programs draw numbers.
	Seed uint64
	// Epoch is the date at which the run begins: [DefaultEpoch] if zero.
	Epoch time.Time
	// OldClock keeps the rules of tokens of versions 1 and 2: every clock starts at 0, a round trip takes
	// no time and may beat an immediate, and no call is slow and no callback late.
	OldClock bool
}

// Kernel is one run. Nothing in it is safe for concurrent use.
type Kernel struct {
	options Options
	spare   spare

	ready    readyQueue
	live     liveSet
	needed   int // live tasks that are no daemons
	current  *Task
	previous *Task
	last     *Task // if set, its end is the run's
	lastTask int
	failed   map[int]*Task // tasks whose error nobody has received

	now          time.Duration
	timers       timerHeap
	keepsTimers  bool
	lastTimer    int
	latency      latency
	lateness     lateness
	usedNewClock bool
	drew         bool // a random number

	// The event loop.
	continued      []*Task
	callback       *Callback // the latest that was due
	callbackStreak int       // turns in a row that went to timers
	deadlines      []deadline
	overtaken      int  // how many timers have fired early
	woken          int  // how many tasks the last of those made ready, until one of them has a turn
	narrowed       bool // this turn could go only to one of those
	hasCalls       bool
	hasLoop        bool // some task is the event loop's
	awaiting       queue[*Flow]
	lastFlow       int
	topLevel       *Task // stands for the strands that have no owner

	lastObject int
	holds      map[hold]int
	watchers   []*watcher
	spinners   []*spinner
	invariants []invariant
	evaluating bool // a predicate is running
	// watched says that some task has waited in a way that adds to the footprints of other tasks' turns.
	watched            bool
	checks, coroutines int
	abandoned          []frame // the stacks of crashed tasks

	failedChecks []*FailedCheck
	aftermath    *aftermath // of this turn

	faultChoices int // of this turn
	turns        int
	ticks        int // turns, and wake-ups of the clock that gave nobody a turn
	failure      *Failure

	// These are for an observed run.
	observer                Observer
	explainer               Explainer
	memory                  Memory
	step                    Step
	lineages                []int // by task id, from 1
	lastName, lastOuterName uint64
}

// Seed returns that of the options, for the program to draw numbers from.
func (k *Kernel) Seed() uint64 {
	k.Drew()
	return k.options.Seed
}

// Drew notes that the program has drawn a random number.
func (k *Kernel) Drew() {
	k.drew = true
	k.Touch(Randomness)
}

// Turns returns the number of turns begun so far.
func (k *Kernel) Turns() int { return k.turns }

// Facts are what a verdict on a run has to take into account.
type Facts struct {
	// Checks counts the calls of [Kernel.Checked].
	Checks int
	// Coroutines counts the goroutines that [Func] has started.
	Coroutines int
	// Timers says that a timer was set, and EarlyTimers that it could have fired before what was ready.
	Timers, EarlyTimers bool
	// Async says that the event loop took part.
	Async bool
	// Draws says that the program drew random numbers.
	Draws bool
	// NewClock says that the run may go another way under [Options.OldClock].
	NewClock bool
}

// Facts describes the run so far.
func (k *Kernel) Facts() Facts {
	return Facts{
		Checks: k.checks, Coroutines: k.coroutines,
		Timers: k.lastTimer > 0, EarlyTimers: k.options.EarlyTimers, Async: k.hasLoop || k.lastFlow > 0,
		Draws: k.drew, NewClock: k.usedNewClock,
	}
}

// Checked notes that the program has made an assertion, whether or not it held.
func (k *Kernel) Checked() { k.checks++ }

// Current returns the task whose turn it is, or nil between turns.
func (k *Kernel) Current() *Task { return k.current }

// Run gives turns until every task that is no daemon has ended, and returns nil unless the run
// failed. After a success, more tasks may be spawned and Run called again.
func (k *Kernel) Run() *Failure {
	k.runContinued()
	for k.needed > 0 && k.failure == nil && (k.last == nil || !k.last.Ended()) {
		if k.ticks == k.options.MaxTurns {
			k.Fail(k.outOfTurns())
			break
		}
		k.ticks++
		k.poll()
		idle := k.ready.len() == 0
		if idle {
			k.idle()
		}
		if k.ready.len() > 0 && (k.options.EarlyTimers || !idle && k.ready.events == k.ready.len()) {
			k.offerTimer()
		}
		if len(k.continued) > 0 {
			k.runContinued()
		}
		if k.ready.len() > 0 && k.failure == nil {
			k.turn(k.pick())
		}
		if k.ticks%turnsPerPulse == 0 && k.options.Pulse != nil {
			k.options.Pulse()
		}
	}
	switch k.failure {
	case nil:
		k.failure = cmp.Or(k.uncaught(), k.swallowed())
	case exited:
		k.failure = nil
	}
	return k.failure
}

func (k *Kernel) turn(t *Task) {
	k.turns, k.faultChoices = k.turns+1, 0
	k.current, k.aftermath, t.state = t, t.aftermath, running
	if t.options.Role != TimerRole {
		k.callbackStreak = 0
	}
	if k.options.Trace != nil {
		k.Emit(trace.Event{Kind: trace.Turn, Task: t.id})
	}
	if k.observer != nil {
		k.beginStep(t)
	}
	own := len(k.step.Accesses)
	if r := t.round(); r.snapshots {
		r.reread(t)
	}
	op := t.resume()
	if op != nil {
		t.perform(op)
	}
	if len(k.continued) > 0 {
		k.runContinued()
	}
	if len(k.watchers)+len(k.invariants) > 0 && k.failure == nil {
		k.checkInvariants()
		k.checkWatchers()
	}
	if len(k.latency.held) > 0 {
		k.releaseReplies()
	}
	if len(k.spinners) > 0 {
		k.wakeSpinners()
	}
	if k.observer != nil {
		k.endStep(t, op, own)
	}
	k.current, k.previous, t.aftermath = nil, t, k.aftermath
}

// Tracing says whether events are wanted, so that callers can skip wording them.
func (k *Kernel) Tracing() bool { return k.options.Trace != nil }

// Emit adds an event to the trace, at the present time.
func (k *Kernel) Emit(event trace.Event) {
	if k.options.Trace != nil {
		event.At = trace.Millis(k.now)
		k.options.Trace(event)
	}
}

// emitValue adds an event whose text is a value of the program.
func (k *Kernel) emitValue(event trace.Event, value any) {
	if k.options.Trace != nil {
		event.Text = k.options.Show(value)
		k.Emit(event)
	}
}
