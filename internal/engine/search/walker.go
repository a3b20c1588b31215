package search

import (
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// walker is the chooser of a reduced search. It follows the path, then the wakeup tree, and then
// makes the usual choices among the tasks that are awake.
type walker struct {
	*reduced
	fairness
	depth int // nodes entered
	// open says that choices are still within the last node's event, and picked counts those.
	open   bool
	picked int
	// declined says that the last node was entered at a timer, which did not fire.
	declined bool
	cells    int // of all ready lists
	// redundant says that every ready task is asleep: the rest repeats an order already tried.
	redundant bool
	gap       string
}

func (w *walker) offPath() bool { return w.redundant || w.gap != "" }

func (w *walker) Choose(choice kernel.Choice) int {
	pick := 0
	switch {
	case w.offPath():
	case choice.Kind == kernel.TimerChoice:
		pick = w.chooseTimer(choice)
	case choice.Ready != nil:
		pick = w.chooseTask(choice)
	default:
		pick = w.chooseWithin(choice)
	}
	if w.offPath() {
		pick = w.usual(choice)
	}
	return w.made(choice, pick)
}

func (w *walker) chooseTimer(choice kernel.Choice) int {
	n := w.enter(choice.Overtaken, true)
	if n == nil {
		return 0
	}
	if n.plan == nil && !slices.ContainsFunc(n.ready, n.allows) {
		n.try(&branch{event: &event{task: clock}})
	}
	w.declined = n.plan == nil || n.plan.task != clock
	if w.declined {
		return 0
	}
	return 1
}

func (w *walker) chooseTask(choice kernel.Choice) int {
	if !w.declined && w.enter(choice.Ready, false) == nil {
		return 0
	}
	n := w.path[w.depth-1]
	if n.plan == nil {
		awake := slices.IndexFunc(n.ready, n.allows)
		w.redundant = awake < 0
		if w.redundant {
			w.depth--
			w.path = w.path[:w.depth]
			return 0
		}
		task := choice.Ready[w.usual(choice)].Lineage()
		if n.sleeps(task) {
			task = n.ready[awake]
		}
		n.try(&branch{event: &event{task: task}})
	}
	w.declined, w.open = false, true
	pick := slices.IndexFunc(choice.Ready, func(t *kernel.Task) bool { return t.Lineage() == n.plan.task })
	if pick < 0 {
		w.gap = gapUnsteady
	}
	return pick
}

// chooseWithin makes a choice within a turn. Those outside any turn make up an event of nobody.
func (w *walker) chooseWithin(choice kernel.Choice) int {
	if !w.open {
		n := w.enter(nil, false)
		if n == nil {
			return 0
		}
		w.open = true
		if n.plan == nil {
			n.try(&branch{event: &event{task: nobody}})
		}
	}
	n := w.path[w.depth-1]
	if w.depth > w.fresh {
		n.event.picks, n.options = append(n.event.picks, n.plan.pick(w.picked)), append(n.options, int32(choice.Options))
	}
	pick := int(n.event.pick(w.picked))
	w.picked++
	if pick >= choice.Options {
		w.gap = gapUnsteady
	}
	return pick
}

// enter moves on to the next node, or gives nil. A new one has a plan only if the wakeup tree has one.
func (w *walker) enter(ready []*kernel.Task, timer bool) *node {
	w.open, w.picked = false, 0
	if w.depth < len(w.path) {
		n := w.path[w.depth]
		if n.timer != timer || !slices.EqualFunc(n.ready, ready, func(id int, t *kernel.Task) bool { return id == t.Lineage() }) {
			w.gap = gapUnsteady
			return nil
		}
		w.depth++
		return n
	}
	w.cells += len(ready)
	if w.depth >= w.longest || w.cells > maxCells {
		w.gap = gapTooLong
		return nil
	}
	n := &node{ready: make([]int, len(ready)), timer: timer}
	for i, t := range ready {
		n.ready[i] = t.Lineage()
	}
	if w.depth > 0 {
		parent := w.path[w.depth-1]
		for _, sleeper := range parent.asleep {
			if !sleeper.conflicts(parent.event) {
				n.asleep = append(n.asleep, sleeper)
			}
		}
		n.root.next, parent.plan.next = parent.plan.next, nil
	}
	w.beginNext(n)
	w.path, w.depth = append(w.path, n), w.depth+1
	return n
}

// AfterTurn implements [kernel.Observer].
func (w *walker) AfterTurn(step *kernel.Step) {
	w.open = false
	if w.offPath() || w.depth <= w.fresh {
		return // the turn is known from the last run
	}
	n := w.path[w.depth-1]
	if step.Follows != 0 {
		sequel := &node{event: &event{task: step.Task}}
		n.sequels = append(n.sequels, sequel)
		n = sequel
	}
	n.note(step)
}

// Orders implements [kernel.Observer].
func (w *walker) Orders() *kernel.Orders { return &w.orders }
