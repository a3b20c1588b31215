package search

import (
	"cmp"
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// maxCells bounds turns × tasks of a run, which is what its analysis costs in memory.
const maxCells = 20_000_000

// merged sorts accesses by key, and keeps one for each: a write, if there is one.
func merged(accesses []kernel.Access) []kernel.Access {
	sorted := slices.Clone(accesses)
	slices.SortFunc(sorted, func(a, b kernel.Access) int {
		if a.Key != b.Key || a.Write == b.Write {
			return cmp.Compare(a.Key, b.Key)
		} else if a.Write {
			return -1
		}
		return 1
	})
	return slices.CompactFunc(sorted, func(a, b kernel.Access) bool { return a.Key == b.Key })
}

// conflict says whether two merged lists share a key that either writes.
func conflict(a, b []kernel.Access) bool {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].Key < b[0].Key:
			a = a[1:]
		case a[0].Key > b[0].Key:
			b = b[1:]
		case a[0].Write || b[0].Write:
			return true
		default:
			a, b = a[1:], b[1:]
		}
	}
	return false
}

// findRaces asks, for each race that ends at or after path[fresh], for a run that reverses it. It
// returns false if the run is too large. Turns race only between two moves of the clock.
func findRaces(path []*node, fresh int) bool {
	for end := len(path); end > fresh; {
		start := end - 1
		for start > 0 && !path[start].step.AfterClock {
			start--
		}
		h := newHistory(path[start:end])
		if h == nil {
			return false
		}
		for i := range h.nodes {
			h.add(i, start+i >= fresh)
		}
		end = start
	}
	return true
}

// history is the happens-before order of the turns at one instant, as vector clocks.
type history struct {
	nodes  []*node
	column map[int]int // by task
	// clocks has a row for each turn: for each task, 1 + its last turn that happens before this one.
	clocks []int32
	after  map[int][]int // by task: the turns that its next one has to follow
	users  map[int]*users
}

// users are the turns that the next access of a key can conflict with.
type users struct {
	writer  int // -1 if none
	readers []int
}

func newHistory(nodes []*node) *history {
	h := &history{nodes: nodes, column: map[int]int{}, after: map[int][]int{}, users: map[int]*users{}}
	for _, n := range nodes {
		if _, known := h.column[n.step.Task]; !known {
			h.column[n.step.Task] = len(h.column)
		}
	}
	if len(nodes)*len(h.column) > maxCells {
		return nil
	}
	h.clocks = make([]int32, len(nodes)*len(h.column))
	return h
}

func (h *history) clock(turn int) []int32 {
	return h.clocks[turn*len(h.column):][:len(h.column)]
}

func (h *history) precedes(earlier, later int) bool {
	return int(h.clock(later)[h.column[h.nodes[earlier].step.Task]]) > earlier
}

func (h *history) follow(earlier, later int) {
	clock := h.clock(later)
	for i, value := range h.clock(earlier) {
		clock[i] = max(clock[i], value)
	}
}

func (h *history) add(turn int, isNew bool) {
	step := h.nodes[turn].step
	for _, earlier := range h.after[step.Task] {
		h.follow(earlier, turn)
	}
	var races []int
	for _, rival := range slices.Backward(h.rivals(turn)) {
		if !h.precedes(rival, turn) {
			races = append(races, rival)
			h.follow(rival, turn)
		}
	}
	h.clock(turn)[h.column[step.Task]] = int32(turn + 1)
	h.after[step.Task] = append(h.after[step.Task][:0], turn)
	for _, task := range step.Enabled {
		h.after[task] = append(h.after[task], turn)
	}
	if isNew {
		for _, rival := range races {
			h.reverse(rival, turn)
		}
	}
}

// rivals lists, in order, the latest turns that this one conflicts with, and notes its accesses.
func (h *history) rivals(turn int) []int {
	var rivals []int
	for _, access := range h.nodes[turn].step.Accesses {
		u := h.users[access.Key]
		if u == nil {
			u = &users{writer: -1}
			h.users[access.Key] = u
		}
		if u.writer >= 0 {
			rivals = append(rivals, u.writer)
		}
		if access.Write {
			rivals = append(rivals, u.readers...)
			u.writer, u.readers = turn, u.readers[:0]
		} else {
			u.readers = append(u.readers, turn)
		}
	}
	slices.Sort(rivals)
	return rivals
}

// reverse makes sure that some task is tried in place of the turn first, such that second can come
// before it. Any task will do that can begin the turns between them that do not depend on first.
func (h *history) reverse(first, second int) {
	n := h.nodes[first]
	var openers []int // each task's first turn among those
	starter := 0
	for turn := first + 1; turn <= second; turn++ {
		task := h.nodes[turn].step.Task
		if turn < second && h.precedes(first, turn) || slices.ContainsFunc(openers, func(o int) bool { return h.nodes[o].step.Task == task }) {
			continue
		}
		if !slices.ContainsFunc(openers, func(o int) bool { return h.precedes(o, turn) }) && slices.Contains(n.ready, task) {
			if slices.Contains(n.wanted, task) || n.sleeps(task) {
				return
			}
			starter = task
		}
		openers = append(openers, turn)
	}
	if starter != 0 {
		n.want(starter)
		return
	}
	for _, task := range n.ready {
		n.want(task)
	}
}
