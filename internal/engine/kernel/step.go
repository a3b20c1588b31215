package kernel

import "slices"

// Observer is a chooser that also learns what each turn touched. Partial-order reduction rests on
// it: two turns that touch nothing in common, or only read it, may swap places.
type Observer interface {
	// AfterTurn must not keep step or its slices.
	AfterTurn(step *Step)
	Orders() *Orders
}

// Step is the footprint of a turn.
type Step struct {
	// Task is a [Task.Lineage], here and in an [Edge].
	Task int
	// Turn counts the steps, from 1.
	Turn     int
	Accesses []Access
	Edges    []Edge
	// Follows, unless 0, is the key whose [Kernel.Sequel] this step is.
	Follows Key
	// Steady says that the turn has this footprint whatever other tasks have done since its task's last,
	// unless they have used the same [DataKey].
	Steady bool
	// AfterClock says that timers fired just before, so that no earlier turn can follow this one.
	AfterClock bool
	// EarlyTimers says that a timer may fire although tasks are ready.
	EarlyTimers bool
	// Timed says that a timer was set, which could overtake calls in this state or a later one.
	Timed bool
}

// Edge says that the next turn of Task cannot come before Turn.
//
// Asking for a lock and giving it up leave the same state in either order, and so do a join and an
// end, or a send and a receive. So those turns do not conflict. It is the turn after the wait that
// depends on both, whether or not there was a wait.
type Edge struct{ Task, Turn int }

// Key names something shared. It is the same in runs that differ only in the order of independent turns.
type Key int64

// Access is a use of something shared.
type Access struct {
	Key  Key
	Mode Mode
}

// Mode is a way to use something. Two uses commute if they have the same mode, and that is not Write.
type Mode uint8

// The modes.
const (
	Write Mode = iota
	Read
	Add
	// Append is Add, until the search finds that the order matters: see [Orders].
	Append
)

// The shared state that belongs to no object, and that a driver may touch.
const (
	Output     Key = -1
	Randomness Key = -2
	// Everything is read by every turn, so the turn that writes it commutes with no other.
	Everything Key = -3
)

const (
	taskIDs    Key = -4
	timerOrder Key = -5 // of the timers with callbacks, whose order at one instant can matter
	runAlive   Key = -6 // the end of the last other task cuts the daemons off
	ports      Key = -7
	clockKey   Key = -8 // events add to the time, and the program reads it
	objectIDs  Key = -9
	crashes    Key = -10
	firstTask  Key = -11
)

// DataKey gives the key of a driver's own shared thing, such as a row, by a number from 0 up.
func DataKey(number int64) Key { return 1<<62 + Key(number) }

// Lineage tells the tasks of an observed run apart. Unlike the id, it does not depend on the order of
// turns that only start tasks.
func (t *Task) Lineage() int { return t.lineage }

// noteStart gives a new task its lineage.
func (k *Kernel) noteStart(t *Task) {
	t.lineage = int(k.NewName()>>4) + 1
	k.lineages = append(k.lineages, t.lineage)
	if t.options.Role == "" {
		k.touch(taskIDs, Append)
	} else {
		k.touch(taskIDs, Add) // no program sees its id
	}
	if t.options.origin.Owner != nil {
		k.touch(crashes, Read)
	}
	k.enable(t)
}

// PublicID is [Task.ID] for the program's own use.
func (t *Task) PublicID() int {
	t.kernel.Scanned(taskIDs)
	return t.id
}

func taskKey(t *Task) Key { return firstTask - 2*Key(t.lineage) }
func endKey(t *Task) Key  { return taskKey(t) - 1 }

// Touch records that the current turn changes global.
func (k *Kernel) Touch(global Key) { k.touch(global, Write) }

func (k *Kernel) touch(key Key, mode Mode) {
	if k.observer == nil || k.current == nil {
		return
	}
	if mode == Append && k.observer.Orders().Kept[key] {
		mode = Write
	}
	k.step.Accesses = append(k.step.Accesses, Access{key, mode})
}

// enable records that the next turn of t cannot come before this one.
func (k *Kernel) enable(t *Task) { k.follow(t, k.step.Turn) }

// follow records that the next turn of t cannot come before turn, unless that is 0.
func (k *Kernel) follow(t *Task, turn int) {
	if k.observer != nil && k.current != nil && turn != 0 {
		k.step.Edges = append(k.step.Edges, Edge{t.lineage, turn})
	}
}

func (k *Kernel) beginStep(t *Task) {
	k.current = nil
	k.flush() // what came between turns is before all that follows
	k.current = t
	t.turns++
	k.lastName = Mix(uint64(t.lineage), uint64(t.turns))
	k.nextStep(t.lineage)
	k.touch(taskKey(t), Write)
	if t.Daemon() {
		k.touch(runAlive, Add)
	}
	if k.narrowed {
		k.Touch(Everything)
	}
}

func (k *Kernel) nextStep(task int) {
	step := &k.step
	step.Task, step.Turn, step.Accesses, step.Edges = task, step.Turn+1, step.Accesses[:0], step.Edges[:0]
	step.Steady, step.EarlyTimers, step.Follows = true, k.options.EarlyTimers, 0
	step.Timed = k.hasCalls && len(k.timers) > 0
	k.touch(Everything, Read)
}

// endStep reports the turn of t, whose action was op, if it had one. The first own accesses are
// those that every turn of t makes.
func (k *Kernel) endStep(t *Task, op *Op, own int) {
	k.flush()
	if k.needed == 0 && k.ready.len() > 0 {
		k.Touch(Everything) // had any other task been the last to end, a daemon might have gone first
	}
	step := &k.step
	step.Steady = step.Steady && op != nil && op.steady && !k.watched && !slices.ContainsFunc(step.Accesses[own:], func(a Access) bool {
		return a.Key != Output && a.Key != taskKey(t) && a.Key&^1 != op.Object.key && !a.Key.IsData()
	})
	k.observer.AfterTurn(step)
	step.AfterClock, step.Follows = false, 0
}
