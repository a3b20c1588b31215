package search

import (
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// reduced is dynamic partial-order reduction with source sets and sleep sets (Abdulla et al.,
// 2014). It runs one schedule, finds the pairs of turns that race, and tries only the orders that
// reverse a race. It goes depth first, one run at a time.
type reduced struct {
	scale    scale
	path     []*node // a node for each turn
	fresh    int     // the first node whose turn differs from the last run's
	busy     bool
	finished bool
	gap      string
}

// node is the state before a turn, and the turn now being tried there.
type node struct {
	ready []int
	// wanted lists the tasks that have to be tried here.
	wanted []int
	// asleep holds the turns that need no trying, here or until something that they conflict with
	// has happened, because an equivalent order has been tried.
	asleep []sleeper

	step    kernel.Step
	inner   []point         // the choices within the turn
	touched []kernel.Access // by the turn, over all of those choices
}

type sleeper struct {
	task    int
	touched []kernel.Access
}

func (n *node) sleeps(task int) bool {
	return slices.ContainsFunc(n.asleep, func(s sleeper) bool { return s.task == task })
}

func (n *node) want(task int) {
	if !slices.Contains(n.wanted, task) {
		n.wanted = append(n.wanted, task)
	}
}

func (d *reduced) next() *trial {
	if d.busy || d.finished {
		return nil
	}
	d.busy = true
	// Only this run touches the path, so the analysis needs no lock.
	walker := &walker{fairness: d.scale.fairness(len(d.path)), path: d.path, limit: d.scale.maxTurns / 2}
	more := false
	return &trial{
		chooser: walker, observer: walker,
		analyse: func() {
			d.path = walker.path[:walker.depth]
			if walker.gap == "" && !findRaces(d.path, d.fresh) {
				walker.gap = gapTooLong
			}
			// The end of a run cuts off the daemons, which could have gone first.
			if last := len(d.path) - 1; last >= 0 && !walker.redundant {
				for _, task := range d.path[last].ready {
					d.path[last].want(task)
				}
			}
			more = d.backtrack()
		},
		done: func(*Recorder) {
			d.busy, d.finished = false, !more
			if walker.gap != "" {
				d.gap, d.finished = walker.gap, true
			}
		},
	}
}

// backtrack sets the path up for the next run, if there is one.
func (d *reduced) backtrack() bool {
	for ; len(d.path) > 0; d.path = d.path[:len(d.path)-1] {
		d.fresh = len(d.path) - 1
		n := d.path[d.fresh]
		for ; len(n.inner) > 0; n.inner = n.inner[:len(n.inner)-1] {
			if last := &n.inner[len(n.inner)-1]; last.pick+1 < last.options {
				last.pick++
				return true
			}
		}
		n.asleep = append(n.asleep, sleeper{n.step.Task, n.touched})
		for _, task := range n.wanted {
			if !n.sleeps(task) {
				n.step.Task, n.touched = task, nil
				return true
			}
		}
	}
	return false
}

func (d *reduced) progress() coverage { return coverage{finished: d.finished, gap: d.gap} }

// walker follows the path, and extends it to the end of the run.
type walker struct {
	fairness
	path  []*node
	depth int // nodes entered
	inner int // choices made within this turn
	limit int
	cells int // of all ready lists
	// redundant says that every ready task is asleep: the rest repeats an order already tried.
	redundant bool
	gap       string
}

func (w *walker) offPath() bool { return w.redundant || w.gap != "" }

func (w *walker) Choose(choice kernel.Choice) int {
	switch {
	case w.offPath():
		return w.made(choice, w.usual(choice))
	case choice.Ready == nil:
		return w.chooseWithin(choice)
	case w.depth == len(w.path) && !w.extend(choice):
		return w.Choose(choice)
	}
	n := w.path[w.depth]
	pick := slices.Index(n.ready, n.step.Task)
	if len(n.ready) != choice.Options || choice.Ready[pick].ID() != n.step.Task {
		w.gap = gapUnsteady
		return 0
	}
	w.depth, w.inner = w.depth+1, 0
	return w.made(choice, pick)
}

func (w *walker) chooseWithin(choice kernel.Choice) int {
	n := w.path[w.depth-1]
	if w.inner == len(n.inner) {
		n.inner = append(n.inner, point{options: int32(choice.Options)})
	}
	w.inner++
	return min(int(n.inner[w.inner-1].pick), choice.Options-1)
}

func (w *walker) extend(choice kernel.Choice) bool {
	if w.cells += choice.Options; w.depth >= w.limit || w.cells > maxCells {
		w.gap = gapTooLong
		return false
	}
	n := new(node)
	for _, t := range choice.Ready {
		n.ready = append(n.ready, t.ID())
	}
	if w.depth > 0 {
		parent := w.path[w.depth-1]
		for _, s := range parent.asleep {
			if !conflict(s.touched, parent.step.Accesses) {
				n.asleep = append(n.asleep, s)
			}
		}
	}
	pick := w.usual(choice)
	if n.sleeps(n.ready[pick]) {
		pick = slices.IndexFunc(n.ready, func(task int) bool { return !n.sleeps(task) })
	}
	if w.redundant = pick < 0; w.redundant {
		return false
	}
	n.step.Task, n.wanted = n.ready[pick], []int{n.ready[pick]}
	w.path = append(w.path, n)
	return true
}

// AfterTurn implements [kernel.Observer].
func (w *walker) AfterTurn(step *kernel.Step) {
	if w.offPath() || w.depth < len(w.path) {
		return // the turn is known from the last run
	}
	n := w.path[w.depth-1]
	n.step.Accesses, n.step.Enabled, n.step.AfterClock = merged(step.Accesses), slices.Clone(step.Enabled), step.AfterClock
	n.touched = merged(slices.Concat(n.touched, step.Accesses))
}
