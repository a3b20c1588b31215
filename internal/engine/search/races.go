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
		start := instantStart(d.path, end)
		h := newHistory(d.path[start:end], d.contended)
		if h == nil {
			return false
		}
		races := h.races()
		if end < len(d.path) && h.nodes[0].step.EarlyTimers {
			races = append(races, h.racesWithClock()...)
		}
		fresh := 0
		if start < d.fresh {
			fresh = len(withSequels(d.path[start:min(d.fresh, end)]))
		}
		for _, r := range races {
			// A race that was there in the last run matters again if later turns can join its reversal.
			if d.keepsSequel(h, r) || h.nodes[r.first].event.exclusive() || r.second < fresh && !h.steady(r) {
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

// instantStart gives the first of the turns that come before end with no move of the clock between.
func instantStart(path []*node, end int) int {
	start := end - 1
	for start > 0 && !path[start].step.AfterClock && path[start-1].event.task > 0 {
		start--
	}
	return start
}

// keepsSequel says whether a sequel takes part in a race, and if so gives up the guess that it does not.
func (d *reduced) keepsSequel(h *history, r race) (found bool) {
	for _, turn := range [...]int{r.first, r.second} {
		if turn < len(h.nodes) && h.nodes[turn].step.Follows != 0 {
			d.orders.Kept[h.nodes[turn].step.Follows], found = true, true
		}
	}
	return found
}

func withSequels(path []*node) []*node {
	nodes := make([]*node, 0, len(path)+1)
	for _, n := range path {
		nodes = append(append(nodes, n), n.sequels...)
	}
	return nodes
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
	clocks    []int32
	users     map[kernel.Key]*users
	contended map[kernel.Key]bool
	sequence  []*event // is used again by each reversal
}

// users are the turns that the next access of a key can conflict with: the latest, which have one
// mode and commute with each other, and those that the latest conflicted with.
type users struct {
	mode           kernel.Mode
	latest, before []int
	// appender is 1 + the place in latest of the last turn that appended.
	appender int
}

// newHistory gives nil if the path is too long. Its races adds to contended.
func newHistory(path []*node, contended map[kernel.Key]bool) *history {
	nodes := withSequels(path)
	h := &history{nodes: nodes, columns: make([]int, len(nodes)), users: make(map[kernel.Key]*users, 4*len(nodes)), contended: contended}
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

// steady says whether the second turn of a race does the same when it goes first.
func (h *history) steady(r race) bool {
	return r.second < len(h.nodes) && h.nodes[r.second].step.Steady && !h.nodes[r.second].event.sharesData(h.nodes[r.first].event)
}

// races fills in the clocks, and lists the races.
func (h *history) races() []race {
	var races []race
	after := map[int][]int{} // by task: the turns that its next one has to follow
	for turn, n := range h.nodes {
		task := n.event.task
		for _, earlier := range after[task] {
			h.follow(earlier, turn)
		}
		if u := h.users[n.step.Follows]; u != nil {
			for _, earlier := range u.latest {
				h.follow(earlier, turn)
			}
		}
		for _, rival := range slices.Backward(h.rivals(turn)) {
			if !h.precedes(rival, turn) {
				races = append(races, race{rival, turn})
				h.follow(rival, turn)
			}
		}
		h.clock(turn)[h.columns[turn]] = int32(turn + 1)
		h.checkAppends(turn)
		after[task] = append(after[task][:0], turn)
		for _, edge := range n.step.Edges {
			if earlier := turn - (n.step.Turn - edge.Turn); earlier >= 0 {
				after[edge.Task] = append(after[edge.Task], earlier)
			}
		}
	}
	return races
}

// checkAppends notes the keys for which it matters that a turn's add or append is taken to commute.
func (h *history) checkAppends(turn int) {
	n := h.nodes[turn]
	for _, access := range n.event.touched {
		if access.Mode != kernel.Add {
			continue
		}
		u := h.users[access.Key]
		others := u.latest[max(u.appender-1, 0):u.appender]
		if slices.Contains(n.appended, access.Key) {
			others, u.appender = u.latest[max(u.appender-1, 0):], len(u.latest)
		}
		if slices.ContainsFunc(others, func(other int) bool { return !h.precedes(other, turn) }) {
			h.contended[access.Key] = true
		}
	}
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
			u.mode, u.before, u.latest, u.appender = access.Mode, u.latest, u.before[:0], 0
		}
		rivals, u.latest = append(rivals, u.before...), append(u.latest, turn)
	}
	slices.Sort(rivals)
	return rivals
}

// reversal lists turns that can take the place of the race's first, and ends with its second. For a
// steady second, they are all that do not depend on the first; otherwise only those that it needs.
func (h *history) reversal(r race) []*event {
	steady, end := h.steady(r), r.second
	h.sequence = h.sequence[:0]
	if steady {
		end = len(h.nodes)
	}
	for turn := r.first + 1; turn < end; turn++ {
		if h.nodes[turn].step.Follows == 0 && !h.precedes(r.first, turn) && (steady || h.precedes(turn, r.second)) {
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
