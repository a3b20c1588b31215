package kernel

import (
	"cmp"
	"fmt"

	"github.com/hocket-dev/hocket/core/trace"
)

// Flow is one call of an async function, or the code of a task outside any such call. Flows only
// describe a run, for its trace and its reports: they decide nothing but which reads a
// [Spin] waits on. A nil Flow does nothing.
type Flow struct {
	kernel *Kernel
	id     int // 0 for a root
	name   string
	owner  *Task
	caller *Flow
	// place is the latest await, and awaited what it waits for, if it still does.
	place   *Place
	awaited any
	entry   *entry[*Flow] // in the kernel's list, while it waits

	ended    bool
	children int
	// inline is its one child, for as long as nothing else of it has gone on beside that.
	inline *Flow
	reads  round
}

// RootFlow returns the flow of a task's own code. A nil task is the top level.
func (k *Kernel) RootFlow(owner *Task) *Flow { return &Flow{kernel: k, owner: owner} }

// Call begins the flow of an async function, whose name may be empty, and which stands at place.
func (f *Flow) Call(name string, place *Place) *Flow {
	k := f.kernel
	k.lastFlow++
	child := &Flow{kernel: k, id: k.lastFlow, name: name, owner: f.owner, caller: f, place: place}
	if k.Tracing() {
		k.Emit(place.Mark(trace.Event{Kind: trace.Begin, Flow: child.id, Task: f.owner.ID(), By: f.id, Name: name}))
	}
	f.split()
	f.inline, f.children = child, f.children+1
	if f.children > 1 || f.ended {
		f.split()
	}
	return child
}

// split notes that the inline child does not have its caller's lane to itself after all.
func (f *Flow) split() {
	if f.inline != nil {
		f.kernel.Emit(trace.Event{Kind: trace.Overlap, Flow: f.inline.id})
		f.inline = nil
	}
}

// Await notes that the flow waits at place, for a value that [Options.MadeAt] knows.
func (f *Flow) Await(place *Place, awaited any) {
	f.place, f.awaited = place, awaited
	if f.entry == nil {
		f.entry = f.kernel.awaiting.push(f)
	}
	f.emit(trace.Await)
}

// Resume notes that the wait is over.
func (f *Flow) Resume() {
	if f.entry != nil {
		f.kernel.awaiting.remove(f.entry)
	}
	f.entry, f.awaited = nil, nil
	f.split()
	f.emit(trace.Resume)
}

// End notes that the function has returned or thrown.
func (f *Flow) End() {
	f.ended = true
	f.caller.children--
	if f.caller.inline == f {
		f.caller.inline = nil
	}
	f.caller.round().absorb(&f.reads)
	if f.kernel.Tracing() {
		f.kernel.Emit(trace.Event{Kind: trace.Finish, Flow: f.id, Task: f.owner.ID()})
	}
	if f.caller.ended {
		f.caller = nil // or an endless chain of calls would be kept whole
	}
}

func (f *Flow) emit(kind trace.Kind) {
	if f.kernel.Tracing() {
		f.kernel.Emit(f.place.Mark(trace.Event{Kind: kind, Flow: f.id, Task: f.owner.ID()}))
	}
}

// ID counts from 1 in order of creation. It is 0 for a root, and for nil.
func (f *Flow) ID() int {
	if f == nil {
		return 0
	}
	return f.id
}

// Name is that of the function, or of the task for a root.
func (f *Flow) Name() string {
	switch {
	case f.id != 0:
		return cmp.Or(f.name, "an async function")
	case f.owner != nil:
		return f.owner.Name()
	}
	return "the top level"
}

// Caller is nil for a root.
func (f *Flow) Caller() *Flow { return f.caller }

// Waiting says whether the flow stands at an await.
func (f *Flow) Waiting() bool { return f.entry != nil }

// Place is the flow's latest await, or else its function.
func (f *Flow) Place() *Place { return f.place }

// describeWait is the flow's line in a deadlock report.
func (f *Flow) describeWait() string {
	what := "a promise"
	if madeAt := f.kernel.options.MadeAt; madeAt != nil && madeAt(f.awaited) != nil {
		what += " that was made at " + madeAt(f.awaited).Short()
	} else if f.inline != nil {
		what = f.inline.Name()
	}
	if f.place == nil {
		return f.Name() + " awaits " + what
	}
	return fmt.Sprintf("%s awaits %s (%s)", f.Name(), what, f.place.Short())
}
