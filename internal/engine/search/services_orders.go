package search

import (
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// orders visits every order of the statements that conflict, with each reply on time. It is DPOR with
// source sets and sleep sets (Abdulla et al., 2014), whose transitions are an arrival or a timer with
// the replies that follow it.
//
// Two statements that commute may still send their successors in either order, which swaps the ids of
// those. So it compares ids only within one prefix of choices, where they are the same in every run.
type orders struct {
	path     []*fork
	depth    int
	finished bool
	// asleep are the arrivals that need not be next, as a run has been made in which they came earlier.
	asleep []sleeper
	// redundant says that all that is ready is asleep, so the rest of the run repeats an order.
	redundant bool
}

// fork is a decision at which the search may go another way.
type fork struct {
	decision int
	options  int
	pick     int
	// wanted are the options that have to be tried, and tried what came of those that have been.
	wanted []int
	tried  []sleeper
	asleep []sleeper
	// footprint is that of the pick, from its latest run.
	footprint footprint
}

type sleeper struct {
	task      int
	footprint footprint
}

// begin gives the decide function of the next run.
func (o *orders) begin() func(*lineUp, *decision) int {
	o.depth, o.asleep, o.redundant = 0, nil, false
	return o.decide
}

func (o *orders) decide(w *lineUp, d *decision) int {
	o.wake(w.decisions, d)
	prompt := slices.IndexFunc(d.line, func(p pending) bool { return !p.arrival })
	switch {
	case d.turn && prompt >= 0:
		return prompt
	case prompt >= 0 || d.kind == kernel.DelayChoice || o.redundant:
		return 0
	}
	if o.depth == len(o.path) {
		f := &fork{decision: len(w.decisions), options: d.options, asleep: slices.Clone(o.asleep)}
		if d.turn {
			f.pick = slices.IndexFunc(d.line, func(p pending) bool { return !sleeps(f.asleep, p.task) })
		}
		o.redundant = f.pick < 0
		if o.redundant {
			return 0
		}
		for option := 1; option < d.options && !d.turn; option++ {
			f.wanted = append(f.wanted, option)
		}
		o.path = append(o.path, f)
	}
	f := o.path[o.depth]
	o.depth++
	w.strayed = w.strayed || f.options != d.options
	if d.turn {
		o.asleep = slices.Concat(f.asleep, f.tried)
	}
	return f.pick
}

// wake drops the sleepers that conflict with the latest decision.
func (o *orders) wake(earlier []*decision, now *decision) {
	if len(earlier) == 0 || len(o.asleep) == 0 {
		return
	}
	last := earlier[len(earlier)-1]
	var done footprint
	if last.turn {
		done = footprintOf(last.taken().call)
	}
	done.unknown = done.unknown || !last.turn && last.pick > 0
	o.asleep = slices.DeleteFunc(o.asleep, func(s sleeper) bool {
		// A key made of a random id is another in this run than in the one that the sleeper is from.
		at := slices.IndexFunc(now.line, func(p pending) bool { return p.task == s.task })
		return s.footprint.conflicts(done) || at < 0 || footprintOf(now.line[at].call).conflicts(done)
	})
}

func sleeps(asleep []sleeper, task int) bool {
	return slices.ContainsFunc(asleep, func(s sleeper) bool { return s.task == task })
}

// transition is an arrival or a timer, with the replies that follow it.
type transition struct {
	decision  int
	footprint footprint
	// after has a bit for each earlier transition that has to come before it.
	after bitSet
}

// bitSet stands in for math/big, which the npm package's engine would be slower to load.
type bitSet []uint64

func (s bitSet) has(n int) bool { return n/64 < len(s) && s[n/64]>>(n%64)&1 == 1 }

func (s *bitSet) add(n int) {
	for len(*s) <= n/64 {
		*s = append(*s, 0)
	}
	(*s)[n/64] |= 1 << (n % 64)
}

func (s bitSet) meets(other bitSet) bool {
	for i := range min(len(s), len(other)) {
		if s[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

// advance takes the decisions of a run, and moves on to the next order.
func (o *orders) advance(decisions []*decision) {
	transitions, causes := transitionsOf(decisions)
	for j, later := range transitions {
		if cause := causes[j]; cause >= 0 {
			later.follow(transitions, cause)
		}
		for i := j - 1; i >= 0; i-- {
			if !later.after.has(i) && later.footprint.conflicts(transitions[i].footprint) {
				o.reverse(decisions, transitions[:j+1], i)
				later.follow(transitions, i)
			}
		}
		if f := o.forkAt(later.decision); f != nil {
			f.footprint = later.footprint
		}
	}
	o.backtrack(decisions)
}

func (t *transition) follow(transitions []*transition, earlier int) {
	t.after.add(earlier)
	for i, word := range transitions[earlier].after { // all of them come before earlier
		t.after[i] |= word
	}
}

// transitionsOf also gives, for each, the one that led to it, or -1.
func transitionsOf(decisions []*decision) (transitions []*transition, causes []int) {
	within := make([]int, len(decisions)) // the transition that each decision is part of
	for i, d := range decisions {
		switch {
		case !d.turn:
		case d.taken().arrival || d.taken().call == nil:
			cause := d.taken().cause
			if cause >= 0 {
				cause = within[cause]
			}
			transitions = append(transitions, &transition{decision: i, footprint: d.footprint})
			causes = append(causes, cause)
		case len(transitions) > 0: // a reply, which may be that of a statement that was blocked
			last := &transitions[len(transitions)-1].footprint
			*last = footprint{slices.Concat(last.accesses, d.footprint.accesses), last.unknown || d.footprint.unknown}
		}
		within[i] = len(transitions) - 1
	}
	return transitions, causes
}

func (o *orders) forkAt(decision int) *fork {
	at := slices.IndexFunc(o.path, func(f *fork) bool { return f.decision == decision })
	if at < 0 {
		return nil
	}
	return o.path[at]
}

// reverse sees to it that a run is made in which the last of transitions comes before the ith.
func (o *orders) reverse(decisions []*decision, transitions []*transition, i int) {
	f := o.forkAt(transitions[i].decision)
	if f == nil {
		return // it is a timer, and each place for one is tried anyway
	}
	line := decisions[f.decision].line
	var before bitSet // those that do not depend on the ith, and so could come before it
	var firsts []int
	for k := i + 1; k < len(transitions); k++ {
		t := transitions[k]
		if t.after.has(i) {
			continue
		}
		if !t.after.meets(before) {
			task := decisions[t.decision].taken().task
			firsts = append(firsts, slices.IndexFunc(line, func(p pending) bool { return p.task == task }))
		}
		before.add(k)
	}
	covered := func(option int) bool {
		return option == f.pick || slices.Contains(f.wanted, option) || sleeps(f.tried, line[option].task) || sleeps(f.asleep, line[option].task)
	}
	switch {
	case slices.Contains(firsts, -1): // a timer is among them, and anything may have led to that
		for option := range line {
			if !covered(option) {
				f.wanted = append(f.wanted, option)
			}
		}
	case !slices.ContainsFunc(firsts, covered):
		f.wanted = append(f.wanted, firsts[0])
	}
}

// backtrack moves the last fork that has an option left on to that.
func (o *orders) backtrack(decisions []*decision) {
	for len(o.path) > 0 {
		f := o.path[len(o.path)-1]
		if len(f.wanted) == 0 {
			o.path = o.path[:len(o.path)-1]
			continue
		}
		if d := decisions[f.decision]; d.turn {
			f.tried = append(f.tried, sleeper{d.taken().task, f.footprint})
		}
		f.pick, f.wanted = f.wanted[0], f.wanted[1:]
		return
	}
	o.finished = true
}
