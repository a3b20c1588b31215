package search

import "slices"

// deviations visits the schedules of a [lineUp] by rising cost.
//
// A statement that comes late, and one that comes on time and whose reply is late, lead to the same
// states, unless the statement conflicts with something that overtakes it. So the first is visited only
// once a run has shown such a conflict.
type deviations struct {
	// queues holds the schedules to come by cost, and then by their late replies, so that the first
	// failure is also the easiest to follow.
	queues  [][][]*schedule
	current *schedule
}

// schedule makes the usual choices, except at a few decisions.
type schedule struct {
	steps      []deviation
	cost, late int
}

// deviation picks an option of the decision with that index.
type deviation struct {
	index, pick, options int
	// instead, on a late reply, is the schedule in which its statement is late, until that is queued.
	instead **schedule
}

func newDeviations() *deviations {
	q := &deviations{}
	q.push(&schedule{})
	return q
}

func (s *schedule) follow(w *lineUp, d *decision) int {
	for _, step := range s.steps {
		if step.index == len(w.decisions) {
			w.strayed = w.strayed || step.options != d.options
			return step.pick
		}
	}
	return 0
}

func (s *schedule) with(index, pick int, d *decision) *schedule {
	next := &schedule{append(slices.Clone(s.steps), deviation{index: index, pick: pick, options: d.options}), s.cost, s.late}
	if d.costly() {
		next.cost++
	}
	if d.turn && !d.line[0].arrival {
		next.late++
	}
	return next
}

func (q *deviations) push(s *schedule) {
	for len(q.queues) <= s.cost {
		q.queues = append(q.queues, make([][]*schedule, len(q.queues)+1))
	}
	q.queues[s.cost][s.late] = append(q.queues[s.cost][s.late], s)
}

// peek gives the schedule to run next. All that cost less have been covered.
func (q *deviations) peek() (*schedule, bool) {
	for _, level := range q.queues {
		for _, queue := range level {
			if len(queue) > 0 {
				q.current = queue[0]
				return q.current, true
			}
		}
	}
	return &schedule{}, false
}

func (q *deviations) finished() bool {
	_, more := q.peek()
	return !more
}

// advance takes the decisions of the run that peek's schedule gave.
func (q *deviations) advance(decisions []*decision) {
	s := q.current
	q.queues[s.cost][s.late] = q.queues[s.cost][s.late][1:]
	from := 0
	for _, step := range s.steps {
		from = step.index + 1
		if step.instead != nil && *step.instead != nil && overtakenInConflict(decisions[step.index:]) {
			q.push(*step.instead)
			*step.instead = nil
		}
	}
	for i := from; i < len(decisions); i++ {
		d := decisions[i]
		if i+1 < len(decisions) && onlyReplies(d, decisions[i+1]) && !conflictsWithOthers(decisions, i) {
			for pick := 1; pick < d.options; pick++ {
				lateReply := s.with(i+1, pick, decisions[i+1])
				lateReply.steps[len(s.steps)].instead = new(s.with(i, pick, d))
				q.push(lateReply)
			}
			i++
			continue
		}
		for pick := 1; pick < d.options; pick++ {
			q.push(s.with(i, pick, d))
		}
	}
}

// onlyReplies says whether d is an arrival that changed nothing in the line but to make its own reply next.
func onlyReplies(d, next *decision) bool {
	sameTask := func(a, b pending) bool { return a.task == b.task }
	return d.turn && next.turn && d.line[0].arrival && slices.EqualFunc(d.line, next.line, sameTask)
}

// overtakenInConflict is given the decisions from one that held a reply back. It says whether that
// reply's statement conflicts with a turn that came before the reply.
func overtakenInConflict(decisions []*decision) bool {
	if len(decisions) == 0 {
		return false
	}
	held := decisions[0].line[0].task
	reply := slices.IndexFunc(decisions, func(d *decision) bool { return d.turn && d.taken().task == held })
	if reply < 0 {
		return true
	}
	return slices.ContainsFunc(decisions[:reply], func(d *decision) bool { return d.affects(decisions[reply].footprint) })
}

// affects says whether the decision let something happen that a statement could notice.
func (d *decision) affects(statement footprint) bool {
	if !d.turn {
		return d.pick > 0 // time has passed, or a call is lost
	}
	taken := d.taken()
	return (taken.arrival || taken.call == nil) && d.footprint.conflicts(statement)
}

// conflictsWithOthers says whether the arrival at index conflicts with a later turn that it did not lead to.
func conflictsWithOthers(decisions []*decision, index int) bool {
	follows := map[int]bool{index: true}
	for i := index + 1; i < len(decisions); i++ {
		d := decisions[i]
		switch {
		case !d.turn:
		case follows[d.taken().cause]:
			follows[i] = true
		case d.affects(decisions[index].footprint):
			return true
		}
	}
	return false
}
