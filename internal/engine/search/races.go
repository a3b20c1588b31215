package search

import (
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

const (
	// maxCells bounds turns × tasks of a run, which is what its analysis costs in memory, and turns ×
	// races, which is what it costs in time.
	maxCells = 20_000_000
	// maxPlanned bounds the memory of the wakeup trees.
	maxPlanned = 2_000_000
)

// planReversals plans a run that reverses each race of the path. It returns false if that is too
// much. Turns race only between two moves of the clock.
func (d *reduced) planReversals() bool {
	budget := maxCells
	for end := len(d.path); end >= max(d.fresh, 1); {
		start := end - 1
		for start > 0 && !d.path[start].step.AfterClock && d.path[start-1].event.task > 0 {
			start--
		}
		h := newHistory(d.path[start:end])
		if h == nil {
			return false
		}
		races := h.races()
		if end < len(d.path) && h.nodes[0].step.EarlyTimers {
			races = append(races, h.racesWithClock()...)
		}
		for _, r := range races {
			// A race that was there in the last run matters again if later turns can join its reversal.
			if h.nodes[r.first].event.exclusive() || start+r.second < d.fresh && !h.steady(r.second) {
				continue
			}
			budget -= len(h.nodes) - r.first
			if budget < 0 || d.planned > maxPlanned {
				return false
			}
			d.want(h.nodes[r.first], h.reversal(r))
		}
		end = start
	}
	return true
}

// race is a pair of conflicting turns that nothing else keeps in their order. If second is beyond
// the last turn, it is the next move of the clock.
type race struct{ first, second int }

// history is the happens-before order of the turns at one instant, as vector clocks.
type history struct {
	nodes   []*node
	columns []int // of each turn's task
	width   int
	// clocks has a row for each turn: for each task, 1 + its last turn that happens before this one.
	clocks   []int32
	users    map[kernel.Key]*users
	sequence []*event // is used again by each reversal
}

// users are the turns that the next access of a key can conflict with: the latest, which have one
// mode and commute with each other, and those that the latest conflicted with.
type users struct {
	mode           kernel.Mode
	latest, before []int
}

func newHistory(nodes []*node) *history {
	h := &history{nodes: nodes, columns: make([]int, len(nodes)), users: map[kernel.Key]*users{}}
	column := map[int]int{}
	for i, n := range nodes {
		if _, known := column[n.event.task]; !known {
			column[n.event.task] = len(column)
		}
		h.columns[i] = column[n.event.task]
	}
	h.width = len(column)
	if len(nodes)*h.width > maxCells {
		return nil
	}
	h.clocks = make([]int32, len(nodes)*h.width)
	return h
}

func (h *history) clock(turn int) []int32 { return h.clocks[turn*h.width:][:h.width] }

func (h *history) precedes(earlier, later int) bool {
	return later == len(h.nodes) || int(h.clock(later)[h.columns[earlier]]) > earlier
}

func (h *history) follow(earlier, later int) {
	clock := h.clock(later)
	for i, value := range h.clock(earlier) {
		clock[i] = max(clock[i], value)
	}
}

func (h *history) steady(turn int) bool { return turn < len(h.nodes) && h.nodes[turn].step.Steady }

// races fills in the clocks, and lists the races.
func (h *history) races() []race {
	var races []race
	after := map[int][]int{} // by task: the turns that its next one has to follow
	for turn, n := range h.nodes {
		task := n.event.task
		for _, earlier := range after[task] {
			h.follow(earlier, turn)
		}
		for _, rival := range slices.Backward(h.rivals(turn)) {
			if !h.precedes(rival, turn) {
				races = append(races, race{rival, turn})
				h.follow(rival, turn)
			}
		}
		h.clock(turn)[h.columns[turn]] = int32(turn + 1)
		after[task] = append(after[task][:0], turn)
		for _, edge := range n.step.Edges {
			if earlier := turn - (n.step.Turn - edge.Turn); earlier >= 0 {
				after[edge.Task] = append(after[edge.Task], earlier)
			}
		}
	}
	return races
}

// racesWithClock lists the turns that no other follows: an early timer could have fired before each.
func (h *history) racesWithClock() []race {
	var races []race
	followed := make([]int32, h.width)
	for turn := range slices.Backward(h.nodes) {
		if int(followed[h.columns[turn]]) <= turn {
			races = append(races, race{turn, len(h.nodes)})
			for i, value := range h.clock(turn) {
				followed[i] = max(followed[i], value)
			}
		}
	}
	return races
}

// rivals lists, in order, the latest turns that this one conflicts with, and notes its accesses.
func (h *history) rivals(turn int) []int {
	var rivals []int
	for _, access := range h.nodes[turn].event.touched {
		u := h.users[access.Key]
		if u == nil {
			u = new(users)
			h.users[access.Key] = u
		}
		if access.Mode != u.mode || access.Mode == kernel.Write {
			u.mode, u.before, u.latest = access.Mode, u.latest, u.before[:0]
		}
		rivals, u.latest = append(rivals, u.before...), append(u.latest, turn)
	}
	slices.Sort(rivals)
	return rivals
}

// reversal lists turns that can take the place of the race's first, and ends with its second. For a
// steady second, they are all that do not depend on the first; otherwise only those that it needs.
func (h *history) reversal(r race) []*event {
	steady, end := h.steady(r.second), r.second
	h.sequence = h.sequence[:0]
	if steady {
		end = len(h.nodes)
	}
	for turn := r.first + 1; turn < end; turn++ {
		if !h.precedes(r.first, turn) && (steady || h.precedes(turn, r.second)) {
			h.sequence = append(h.sequence, h.nodes[turn].event)
		}
	}
	last := &event{task: clock, unsure: true}
	if steady {
		last = h.nodes[r.second].event
	} else if r.second < len(h.nodes) {
		last.task = h.nodes[r.second].event.task
	}
	h.sequence = append(h.sequence, last)
	return h.sequence
}
