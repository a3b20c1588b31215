package kernel

// Observer is a chooser that also learns what each turn touched. Partial-order reduction rests on
// it: two turns that touch nothing in common, or only read it, may swap places.
type Observer interface {
	// AfterTurn must not keep step or its slices.
	AfterTurn(step *Step)
}

// Step is the footprint of a turn.
type Step struct {
	Task     int
	Accesses []Access
	// Enabled lists the tasks whose next turn cannot come before this one.
	Enabled []int
	// AfterClock says that timers fired just before, so that no earlier turn can follow this one.
	AfterClock bool
}

// Access is a use of something shared. Keys from 1 up are objects.
type Access struct {
	Key   int
	Write bool
}

// Global is shared state that belongs to no object.
type Global int

// The globals that a driver may touch.
const (
	Output     Global = -1
	Randomness Global = -2
	// Everything is read by every turn, so the turn that writes it commutes with no other.
	Everything Global = -3
)

const (
	taskIDs    = -4
	timerOrder = -5 // of the timers with callbacks, whose order at one instant can matter
	runAlive   = -6 // the end of the last other task cuts the daemons off
	ports      = -7
	firstTask  = -8
)

func taskKey(t *Task) int { return firstTask - 2*t.id }
func endKey(t *Task) int  { return taskKey(t) - 1 }

// Touch records that the current turn changes global.
func (k *Kernel) Touch(global Global) { k.touch(int(global), true) }

func (k *Kernel) touch(key int, write bool) {
	if k.observer != nil && k.current != nil {
		k.step.Accesses = append(k.step.Accesses, Access{key, write})
	}
}

func (k *Kernel) enable(t *Task) {
	if k.observer != nil && k.current != nil {
		k.step.Enabled = append(k.step.Enabled, t.id)
	}
}

func (k *Kernel) beginStep(t *Task) {
	k.step.Task, k.step.Accesses, k.step.Enabled = t.id, k.step.Accesses[:0], k.step.Enabled[:0]
	k.touch(taskKey(t), true)
	k.touch(int(Everything), false)
	if t.Daemon() {
		k.touch(runAlive, true)
	}
}
