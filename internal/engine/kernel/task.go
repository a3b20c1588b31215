package kernel

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

type state uint8

const (
	ready state = iota
	running
	waiting
	ended
)

// Task is one thread of a run.
type Task struct {
	// Inherited is for drivers. A task starts with that of the task that spawned it.
	Inherited any
	// Family is for a driver that serves, and says whose work the task is. The event loop's tasks take it from their owner.
	Family any

	kernel  *Kernel
	id      int
	options TaskOptions
	state   state
	place   *Place
	flow    *Flow
	isEvent bool // its next turn is the arrival or the reply of a call
	call    *RemoteCall
	// aftermath is what its next turn follows from.
	aftermath *aftermath

	start  *Op // what the first turn does
	frames []frame
	op     *Op // the latest action
	wait   Wait
	parked bool // the action that began the wait is over

	// The result that the next turn delivers; once the task has ended, its own.
	value    any
	err      error
	giveBack func()

	// stopWaiting is for a wait that outlasts the task's waking, as that of a select does.
	stopWaiting func()
	group       *group // the All, Race or Timeout that it waits in

	reads   round
	hasSpun bool
	// reach lists the cells whose objects the task has got, which it may change in any turn.
	reach   []*Shared
	lineage int
	turns   int // how many it has had, in an observed run
	endedIn int // the turn in which it ended

	crashed    bool
	cancelled  bool
	cleanUpErr error
	joiners    queue[*Task]
	receivers  int   // how many have been handed the task's error
	standsFor  *Task // whose mutexes it may use: itself, or the caller of a Timeout
}

// TaskOptions describe a new task.
type TaskOptions struct {
	// Name is used as it is. Without one, the task is called by Stem (or "task") and its id.
	Name, Stem string
	// Daemon tasks keep no run alive.
	Daemon bool
	// Place is where the task was made; by default, where the current task stands.
	Place *Place
	// Wait, if set, makes the task begin by waiting. [Task.Return] starts it.
	Wait *Wait
	// OnEnd is called in the task's last turn.
	OnEnd func(*Task)
	// Role is empty for a task that the program starts.
	Role Role

	origin Origin // of a call, a timer or a strand
}

var starting = &Op{Name: "start"}

// Spawn makes a task that performs body, and queues it.
func (k *Kernel) Spawn(body *Op, options TaskOptions) *Task {
	t := k.newTask(options)
	t.start = body
	t.announce(trace.Event{})
	if options.Wait == nil {
		k.ready.push(t)
	} else {
		t.beginWaiting(*options.Wait)
	}
	return t
}

// newTask makes a task that is alive, and neither ready nor waiting yet.
func (k *Kernel) newTask(options TaskOptions) *Task {
	k.lastTask++
	t := k.spare.tasks.get()
	frames := t.frames[:0]
	*t = Task{}
	t.kernel, t.id, t.options, t.op, t.frames = k, k.lastTask, options, Yield, frames
	t.standsFor, t.place, t.flow, t.aftermath = t, options.Place, options.origin.Flow, k.aftermath
	k.hasLoop = k.hasLoop || options.Role.hasOrigin()
	if parent := k.current; parent != nil {
		t.place, t.Inherited = cmp.Or(t.place, parent.place), parent.Inherited
		t.inherit(parent.reach)
	}
	if by := cmp.Or(options.origin.Owner, k.current); by != nil {
		t.Family = by.Family
	}
	if k.live.count >= MaxTasks {
		t.Fail(Limit, "more than "+units.Plural(MaxTasks, "task")+" are alive at once; let some end first, or bound them with a pool")
	}
	k.live.add(t)
	if !options.Daemon {
		k.needed++
	}
	if k.observer != nil {
		k.noteStart(t)
	}
	return t
}

// announce tells the trace of a new task, with the object, text and value of details.
func (t *Task) announce(details trace.Event) {
	k, role := t.kernel, t.options.Role
	if !k.Tracing() {
		return
	}
	event := t.event(trace.Spawn)
	event.By, event.Name, event.Op = k.current.ID(), t.Name(), string(role)
	event.Object, event.Text, event.Value = details.Object, details.Text, details.Value
	if role.hasOrigin() {
		event.By = t.options.origin.Owner.ID()
	} else if role == "" && t.Daemon() {
		event.Op = "daemon"
	}
	k.Emit(event)
}

func (t *Task) beginWaiting(wait Wait) {
	t.op = starting
	if t.options.Role == MainRole {
		t.op = Await
	}
	t.Wait(wait)
	t.park()
}

// ID counts from 1 in order of creation. A nil task, which stands for the top level, has 0.
func (t *Task) ID() int {
	if t == nil {
		return 0
	}
	return t.id
}

// Name is what reports call the task.
func (t *Task) Name() string {
	if t.options.Name != "" {
		return t.options.Name
	}
	return cmp.Or(t.options.Stem, "task") + " " + strconv.Itoa(t.PublicID())
}

// Kernel returns the run that the task belongs to.
func (t *Task) Kernel() *Kernel { return t.kernel }

// Daemon says whether the task keeps no run alive.
func (t *Task) Daemon() bool { return t.options.Daemon }

// Ended says whether the task is over.
func (t *Task) Ended() bool { return t.state == ended }

// Place returns where the task stands in the source, or nil.
func (t *Task) Place() *Place { return t.place }

// Action gives the name and the object of the task's latest action.
func (t *Task) Action() (string, *Object) { return t.op.Name, t.op.Object }

// MoveTo records where the task stands. A [Body] calls it before it yields.
func (t *Task) MoveTo(place *Place) { t.place = place }

func (t *Task) perform(op *Op) {
	k := t.kernel
	t.op, t.parked = op, false
	t.showChanges()
	if op.Object != nil {
		op.Object.touchPart(op.part)
	}
	if op.Do != nil {
		op.Do(t)
	}
	if t.state == waiting {
		t.park()
		return
	} else if t.Ended() {
		return // it crashed itself
	}
	t.state = ready
	k.ready.push(t)
	if k.Tracing() {
		event := t.event(trace.Yield)
		event.Op, event.Object = op.Name, op.Object.ID()
		k.Emit(event)
	}
}

func (t *Task) end() {
	t.showChanges()
	event := trace.Event{Kind: trace.End, Task: t.id, Op: "done"}
	t.err = cmp.Or(t.cleanUpErr, t.err)
	if errors.Is(t.err, ErrUnwind) {
		t.err, event.Op = NewError("Cancelled", "%s was cancelled", t.Name()), "cancelled"
	} else if t.err != nil {
		t.leaveUnreceived()
		event.Op, event.Text = "failed", t.err.Error()
	}
	t.finish(event)
}

// finish takes the task out of the run, and hands on its result.
func (t *Task) finish(event trace.Event) {
	k := t.kernel
	clear(t.frames)
	t.state, t.frames, t.wait, t.group, t.reads, t.endedIn = ended, t.frames[:0], Wait{}, nil, round{}, k.step.Turn
	k.live.count--
	if !t.Daemon() {
		k.needed--
		k.touch(runAlive, Read)
	}
	k.touch(endKey(t), Write)
	if t.options.OnEnd != nil {
		t.options.OnEnd(t)
	}
	for t.joiners.len() > 0 {
		t.handResultTo(t.joiners.pop())
	}
	k.Emit(event)
}

// leaveUnreceived notes that the task's error fails the run, unless somebody receives it.
func (t *Task) leaveUnreceived() {
	k := t.kernel
	if k.failed == nil {
		k.failed = map[int]*Task{}
	}
	k.failed[t.id] = t
}

// Result returns what an ended task gave. From then on its error, if any, is the caller's to
// report, and no longer fails the run.
func (t *Task) Result() (any, error) {
	t.receivers++
	delete(t.kernel.failed, t.id)
	return t.value, t.err
}

func (t *Task) handResultTo(joiner *Task) {
	t.kernel.follow(joiner, t.endedIn)
	joiner.inherit(t.reach)
	joiner.hand(t.Result())
	if t.err != nil && (!t.cancelled || t.cleanUpErr != nil) {
		joiner.OnUnused(func() {
			t.kernel.touch(endKey(t), Write)
			t.receivers--
			if t.receivers == 0 {
				t.leaveUnreceived()
			}
		})
	}
}

// Join waits for the task to end, and gives its result.
func (t *Task) Join() *Op {
	return &Op{Name: "join", joins: t, Do: func(joiner *Task) {
		switch {
		case t == joiner:
			joiner.Return(nil, NewError("Error", "%s joins itself, and would wait for ever; join it from another task", t.Name()))
		case t.Ended():
			t.handResultTo(joiner)
		default:
			entry := t.joiners.push(joiner)
			joiner.Wait(Wait{Tasks: []*Task{t}, Abort: func() { t.joiners.remove(entry) }})
		}
	}}
}

// event starts an event about the task, at its place.
func (t *Task) event(kind trace.Kind) trace.Event {
	return t.place.Mark(trace.Event{Kind: kind, Task: t.id, Flow: t.flow.ID()})
}

func byID(a, b *Task) int { return a.id - b.id }
