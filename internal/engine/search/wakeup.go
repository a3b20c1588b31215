package search

import (
	"cmp"
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// The events that are no task's turn. They conflict with all others.
const (
	clock  = -1 // a timer fires although something is ready
	nobody = -2 // choices are made between turns
)

// exclusion is the access of an event that conflicts with all others.
var exclusion = kernel.Access{Key: kernel.Everything, Mode: kernel.Write}

// event is a turn of a task, with the choices made within it.
type event struct {
	task int
	// picks are followed by as many zeros as the turn needs.
	picks   []int32
	touched []kernel.Access // merged
	// unsure says that the event has not been seen in this place, where it may touch anything.
	unsure bool
}

func (e *event) pick(i int) int32 {
	if i < len(e.picks) {
		return e.picks[i]
	}
	return 0
}

func (e *event) begins(picks []int32) bool {
	for i, pick := range picks {
		if e.pick(i) != pick {
			return false
		}
	}
	return true
}

func (e *event) exclusive() bool { return slices.Contains(e.touched, exclusion) }

// conflicts says whether the order of two events may matter.
func (e *event) conflicts(other *event) bool {
	a, b := e.touched, other.touched
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].Key < b[0].Key:
			a = a[1:]
		case a[0].Key > b[0].Key:
			b = b[1:]
		case a[0].Mode != b[0].Mode || a[0].Mode == kernel.Write:
			return true
		default:
			a, b = a[1:], b[1:]
		}
	}
	return e.unsure || other.unsure
}

// sharesData says whether two events conflict over something that a driver keeps, such as a variable.
func (e *event) sharesData(other *event) bool {
	data := func(e *event) *event {
		first, _ := slices.BinarySearchFunc(e.touched, kernel.DataKey(0), func(a kernel.Access, key kernel.Key) int { return cmp.Compare(a.Key, key) })
		return &event{touched: e.touched[first:]}
	}
	return data(e).conflicts(data(other))
}

// merged sorts accesses by key, and keeps one for each: a write, unless all have the same mode.
// An append becomes an add.
func merged(accesses []kernel.Access) []kernel.Access {
	sorted := slices.Clone(accesses)
	for i := range sorted {
		sorted[i].Mode = min(sorted[i].Mode, kernel.Add)
	}
	slices.SortFunc(sorted, func(a, b kernel.Access) int { return cmp.Compare(a.Key, b.Key) })
	kept := sorted[:0]
	for _, access := range sorted {
		if last := len(kept) - 1; last < 0 || kept[last].Key != access.Key {
			kept = append(kept, access)
		} else if kept[last].Mode != access.Mode {
			kept[last].Mode = kernel.Write
		}
	}
	return slices.Clone(kept)
}

// leads says whether e can go first in a run that is equivalent to one beginning with sequence: in
// the paper's words, whether it is a weak initial. At is its task's first turn there, or -1.
func (e *event) leads(sequence []*event) (at int, ok bool) {
	at = slices.IndexFunc(sequence, func(other *event) bool { return other.task == e.task })
	if at < 0 {
		return at, !slices.ContainsFunc(sequence, e.conflicts)
	}
	if e.unsure {
		e = sequence[at]
	}
	return at, !slices.ContainsFunc(sequence[:at], e.conflicts)
}

// branch is a node of a wakeup tree. Each path from the root is the beginning of a run to be made.
type branch struct {
	*event
	next []*branch
}

func (b *branch) size() int {
	size := 1
	for _, next := range b.next {
		size += next.size()
	}
	return size
}

// want plans a run that goes on from n with sequence, unless an equivalent one has been made or
// planned. It may change sequence.
func (d *reduced) want(n *node, sequence []*event) {
	for _, sleeper := range n.asleep {
		if _, ok := sleeper.leads(sequence); ok {
			return
		}
	}
	b := &n.root
	for i := 0; i < len(b.next); i++ {
		next := b.next[i]
		at, ok := next.leads(sequence)
		if !ok || at >= 0 && !next.unsure && !sequence[at].unsure && !slices.Equal(next.picks, sequence[at].picks) {
			continue
		}
		if at >= 0 {
			copy(sequence[1:], sequence[:at])
			sequence = sequence[1:]
		}
		if len(next.next) == 0 || len(sequence) == 0 {
			return // the races of that run lead to the rest
		}
		b, i = next, -1
	}
	d.graft(b, sequence)
}

func (d *reduced) graft(b *branch, sequence []*event) {
	d.planned += len(sequence)
	for _, e := range sequence {
		next := &branch{event: e}
		b.next, b = append(b.next, next), next
	}
}
