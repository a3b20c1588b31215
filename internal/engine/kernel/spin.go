package kernel

import (
	"slices"
	"strings"
)

// A round records at most so many reads. The limit is low until the task has called Spin once, since
// every task pays for the record. A Spin after more reads than that does not wait.
const (
	maxFirstReads = 16
	maxReads      = 1024
)

// source is something that a loop can poll: a cell, a mutex, or one end of a channel.
type source interface {
	// look gives its state, in a form that same can compare.
	look() any
	same(a, b any) bool
	// touchRead records that the current turn depends on that state.
	touchRead()
	object() *Object
}

// round is what a task has read since it last spun.
type round struct {
	reads []reading
	// unsettled says that another round might go differently although nothing changes any more.
	unsettled bool
	// snapshots says that some of what was read can change in place.
	snapshots bool
}

// reading is the state of a source when it was first read, and when it was last read or written.
type reading struct {
	source
	first, last any
}

func (r *round) find(s source) *reading {
	for i := range r.reads {
		if r.reads[i].source == s {
			return &r.reads[i]
		}
	}
	return nil
}

// note adds a read by t, which is nil at the top level.
func (r *round) note(t *Task, s source) {
	if r.unsettled {
		return
	}
	cell, _ := s.(*Shared)
	mutable := cell != nil && cell.mutable
	if !t.spins() && (mutable || len(r.reads) == maxFirstReads) || len(r.reads) == maxReads {
		r.unsettled = true
		return
	}
	if mutable {
		r.snapshots = true
		s.touchRead()
	}
	if state, known := s.look(), r.find(s); known == nil {
		r.reads = append(r.reads, reading{s, state, state})
	} else {
		r.unsettled = !s.same(known.last, state)
	}
}

func (r *round) wrote(t *Task, s *Shared) {
	if r.unsettled {
		return
	}
	if known := r.find(s); known != nil && s.mutable && !t.spins() {
		r.unsettled = true
	} else if known != nil {
		known.last = s.look()
	}
}

// reread is for the start of a turn, in which the task may look into any object that it has got.
func (r *round) reread(t *Task) {
	for _, read := range r.reads {
		if cell, _ := read.source.(*Shared); cell != nil && cell.mutable {
			r.note(t, cell)
		}
	}
}

// changed says whether another round would read anything else than this one did.
func (r *round) changed() bool {
	return r.unsettled || slices.ContainsFunc(r.reads, func(read reading) bool {
		return !read.same(read.first, read.last) || !read.same(read.first, read.look())
	})
}

func (r *round) touchReads() {
	for _, read := range r.reads {
		read.touchRead()
	}
}

// absorb moves the reads of later to the end of these.
func (r *round) absorb(later *round) {
	r.snapshots = r.snapshots || later.snapshots
	r.unsettled = r.unsettled || later.unsettled || len(r.reads)+len(later.reads) > maxReads
	for _, read := range later.reads {
		if r.unsettled {
			break
		} else if known := r.find(read.source); known == nil {
			r.reads = append(r.reads, read)
		} else {
			r.unsettled, known.last = !read.same(known.last, read.first), read.last
		}
	}
	*later = round{}
}

func (r *round) empty() bool { return len(r.reads) == 0 && !r.unsettled }

func (t *Task) spins() bool { return t != nil && t.standsFor.hasSpun }

// round gives where the task's reads are noted. One task can await in several loops at once, so each
// call of an async function has its own, which passes to its caller at its end.
func (t *Task) round() *round {
	if f := t.flow; f.ID() != 0 && !f.ended {
		return &f.reads
	}
	return &t.standsFor.reads
}

func (f *Flow) round() *round {
	if f.id == 0 && f.owner != nil {
		return &f.owner.standsFor.reads
	}
	return &f.reads
}

// endRound takes what the task has read. In async code that includes the reads of each caller that
// only waits for this call.
func (t *Task) endRound() (taken round) {
	taken.absorb(t.round())
	for f := t.flow; f != nil && f.caller != nil && (f.caller.inline == f || taken.empty()); f = f.caller {
		var earlier round
		earlier.absorb(f.caller.round())
		earlier.absorb(&taken)
		taken = earlier
	}
	if f := t.flow; f != nil && f.id == 0 {
		taken.absorb(f.round())
	}
	return taken
}

// spinner is a task that waits in [Spin].
type spinner struct {
	task *Task
	round
}

// Spin says that this round of a loop achieved nothing. It waits until something that the task has
// read since its last Spin differs from what it read: a cell, a mutex that TryLock found locked, or
// a channel that a select with a default found unready.
var Spin = &Op{Name: "spin", Do: func(t *Task) {
	k, s := t.kernel, &spinner{t, t.endRound()}
	t.standsFor.hasSpun, k.watched = true, true
	if s.empty() {
		t.Fail(Uncaught, "livelock: "+t.Self().Name()+" has read nothing since its last spin(), so nothing can end this one; "+
			"spin() does not see plain variables or the clock: keep what the loop tests in a shared(), or sleep")
		return
	}
	s.touchReads()
	if s.changed() {
		return
	}
	var names []string
	for _, read := range s.reads {
		read.object().spinners++
		if len(names) < 8 && !slices.Contains(names, read.object().Name()) {
			names = append(names, read.object().Name())
		}
	}
	k.spinners = append(k.spinners, s)
	t.Wait(Wait{For: "a change of " + strings.Join(names, " or "), Abort: func() {
		s.stop()
		k.spinners = slices.DeleteFunc(k.spinners, func(other *spinner) bool { return other == s })
	}})
}}

func (s *spinner) stop() {
	s.touchReads()
	for _, read := range s.reads {
		read.object().spinners--
	}
}

// wakeSpinners follows every turn. A turn that wakes nobody does not depend on what they watch.
func (k *Kernel) wakeSpinners() {
	k.spinners = slices.DeleteFunc(k.spinners, func(s *spinner) bool {
		if !s.changed() {
			return false
		}
		s.stop()
		s.task.Return(nil, nil)
		return true
	})
}
