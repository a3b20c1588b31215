package search

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// reduced is optimal dynamic partial-order reduction, with sleep sets and wakeup trees (Abdulla et
// al., 2014 and 2017). It runs one schedule, finds the pairs of turns that race, and plans only the
// orders that reverse a race. It goes depth first, one run at a time.
//
// The algorithm assumes that a turn does the same wherever it is moved to, and that no turn keeps
// another from happening. Three rules cover the rest:
//   - A turn whose footprint may depend on the race is planned as unsure, and conflicts with all.
//   - Each way to make the choices within a turn is an event of its own.
//   - Where a timer can fire, or a turn conflicts with all, every ready task is tried.
//
// It makes two guesses, and checks them in every run. Appends to a key commute, unless the program looks
// at their order. And it does not matter which turn sets a sequel off, unless that races with something.
// When a guess proves wrong for a key, the search begins again, with that key's appends as writes.
type reduced struct {
	scale scale
	// longest is the most turns that a run may have.
	longest int
	orders  kernel.Orders
	// contended has the keys that two turns have appended to in an order that nothing else fixes.
	contended map[kernel.Key]bool

	path     []*node
	fresh    int // the first node whose event differs from the last run's
	planned  int // branches in all wakeup trees
	busy     bool
	finished bool
	gap      string
}

// node is a state of the run, and the event now being tried there.
type node struct {
	ready []int
	timer bool // could fire here
	// asleep holds the turns that need no trying, here or until something that they conflict with
	// has happened, because an equivalent order has been tried.
	asleep []*event
	// root has the wakeup tree: what has yet to be tried here.
	root branch
	// opened holds the choices within a turn whose other options are in the tree.
	opened map[string]bool

	tries   int
	plan    *branch // what is being tried, and what is to follow it
	event   *event  // what came of that
	options []int32 // for each of the event's picks
	step    kernel.Step
	touched []kernel.Access // by the event's task, over all of its picks
	// appended has the keys that the event appends to, and sequels what it set off as the last to do so.
	appended []kernel.Key
	sequels  []*node
}

func newReduced(s scale) *reduced {
	return &reduced{scale: s, longest: s.maxTurns / 2, orders: newOrders(), contended: map[kernel.Key]bool{}}
}

func newOrders() kernel.Orders {
	return kernel.Orders{Scanned: map[kernel.Key]bool{}, Kept: map[kernel.Key]bool{}}
}

// note keeps what came of the node's event.
func (n *node) note(step *kernel.Step) {
	n.event.touched, n.step = merged(step.Accesses), *step
	n.step.Accesses, n.step.Edges = nil, slices.Clone(step.Edges)
	for _, access := range step.Accesses {
		if access.Mode == kernel.Append {
			n.appended = append(n.appended, access.Key)
		}
	}
}

func (n *node) sleeps(task int) bool {
	return slices.ContainsFunc(n.asleep, func(e *event) bool { return e.task == task })
}

// allows says whether the task can go here, and needs to.
func (n *node) allows(task int) bool {
	return !n.sleeps(task) && (slices.Contains(n.ready, task) || task == clock && n.timer || task == nobody)
}

func (d *reduced) next() *trial {
	if d.busy || d.finished {
		return nil
	}
	d.busy = true
	// Only this run touches the path, so neither it nor the analysis needs a lock.
	w := &walker{reduced: d, fairness: d.scale.fairness(len(d.path))}
	more, kept := false, len(d.orders.Kept)
	return &trial{
		chooser: w, observer: w, disown: func() { w.gap = gapUnsteady },
		analyse: func() { more = d.analyse(w, kept) },
		done:    func(*Recorder) { d.busy, d.gap, d.finished = false, w.gap, !more || w.gap != "" },
	}
}

// analyse plans what the run of w calls for, and says whether another is needed. Before that run, so
// many keys were kept in order.
func (d *reduced) analyse(w *walker, kept int) bool {
	if w.gap == "" && w.depth < len(d.path) {
		w.gap = gapUnsteady
	}
	if w.gap == "" {
		for _, n := range d.path[min(d.fresh, len(d.path)):] {
			d.widen(n)
		}
		if !d.planReversals() {
			w.gap = gapTooLong
		}
	}
	for key := range d.contended {
		if d.orders.Scanned[key] {
			d.orders.Kept[key] = true
			delete(d.contended, key)
		}
	}
	if len(d.orders.Kept) > kept {
		d.path, d.fresh, d.planned, w.gap = nil, 0, 0, ""
		return true
	}
	return w.gap == "" && d.backtrack()
}

// widen plans the events at n that no race would ask for.
func (d *reduced) widen(n *node) {
	e := n.event
	n.touched = merged(slices.Concat(n.touched, e.touched))
	key := binary.AppendVarint(nil, int64(e.task))
	for i, pick := range e.picks {
		if !n.opened[string(key)] {
			if n.opened == nil {
				n.opened = map[string]bool{}
			}
			n.opened[string(key)] = true
			d.planOtherPicks(n, i)
		}
		key = binary.AppendVarint(key, int64(pick))
	}
	for _, sequel := range n.sequels {
		// No race shows what it does to a turn that is asleep, or that it cuts off.
		if slices.ContainsFunc(n.asleep, sequel.event.conflicts) || sequel.event.exclusive() && len(n.ready) > 1 {
			d.orders.Kept[sequel.step.Follows] = true
		}
	}
	if !n.timer && !n.step.Timed && !e.exclusive() {
		return
	}
	for _, task := range append(slices.Clip(n.ready), clock) {
		if task != e.task && n.allows(task) && !slices.ContainsFunc(n.root.next, func(b *branch) bool { return b.task == task }) {
			d.graft(&n.root, []*event{{task: task, unsure: true}})
		}
	}
}

// planOtherPicks plans the other options of the ith choice within n's event.
func (d *reduced) planOtherPicks(n *node, i int) {
	e := n.event
	taken := map[int32]bool{e.picks[i]: true}
	for _, b := range n.root.next {
		if b.task == e.task && b.begins(e.picks[:i]) {
			taken[b.pick(i)] = true
		}
	}
	for option := range n.options[i] {
		if !taken[option] {
			d.graft(&n.root, []*event{{task: e.task, picks: append(e.picks[:i:i], option), unsure: true}})
		}
	}
}

// backtrack sets the path up for the next run, if there is one.
func (d *reduced) backtrack() bool {
	for ; len(d.path) > 0; d.path = d.path[:len(d.path)-1] {
		d.fresh = len(d.path) - 1
		n := d.path[d.fresh]
		d.planned -= n.plan.size() - 1
		// A task goes to sleep only once it has been tried with all its picks.
		if i := slices.IndexFunc(n.root.next, func(b *branch) bool { return b.task == n.event.task }); i >= 0 {
			d.begin(n, i)
			return true
		}
		n.asleep, n.touched = append(n.asleep, &event{task: n.event.task, touched: n.touched}), nil
		if d.beginNext(n) {
			return true
		}
	}
	return false
}

// beginNext takes the first branch of n's tree that can and need be tried.
func (d *reduced) beginNext(n *node) bool {
	for ; len(n.root.next) > 0; n.root.next = n.root.next[1:] {
		if n.allows(n.root.next[0].task) {
			d.begin(n, 0)
			return true
		}
		d.planned -= n.root.next[0].size()
	}
	return false
}

func (d *reduced) begin(n *node, i int) {
	d.planned--
	n.try(n.root.next[i])
	n.root.next = slices.Delete(n.root.next, i, i+1)
}

func (n *node) try(plan *branch) {
	n.plan, n.event, n.options, n.step = plan, &event{task: plan.task}, nil, kernel.Step{}
	n.appended, n.sequels = nil, nil
	n.tries++
	if plan.task < 0 {
		n.event.touched, n.step.AfterClock = []kernel.Access{exclusion}, true
	}
}

// logSize guesses the logarithm of how many runs there are in all, from how the present path branches.
func (d *reduced) logSize() (size float64) {
	for _, n := range d.path {
		size += math.Log(float64(n.tries + len(n.root.next)))
	}
	return size
}

func (d *reduced) progress() coverage {
	return coverage{finished: d.finished, gap: d.gap, reduced: true}
}
