package kernel

import (
	"slices"

	"github.com/hocket-dev/hocket/core/trace"
)

// Values is what the kernel has to know about a program's values.
type Values interface {
	// Mutable says whether the value can be changed in place.
	Mutable(value any) bool
	// Snapshot gives what a mutable value is now, in a form that later changes leave alone.
	Snapshot(value any) any
	// Same compares snapshots, and values that are not mutable.
	Same(a, b any) bool
}

// Shared is a value whose every use ends a turn.
type Shared struct {
	*Object
	values  Values
	value   any
	mutable bool
	shown   string // the value, as the trace last had it
}

// maxTracedReach bounds the cells whose values are worded anew after each turn of a task.
const maxTracedReach = 32

// NewShared returns a shared value.
func (k *Kernel) NewShared(name string, value any, values Values) *Shared {
	s := &Shared{Object: k.newObject("shared", name), values: values, value: value, mutable: values.Mutable(value)}
	if k.Tracing() {
		event := s.announcement()
		s.shown = k.options.Show(value)
		event.Text = s.shown
		k.Emit(event)
	}
	if k.current != nil {
		s.hold(k.current)
	}
	return s
}

// Peek reads the value without ending the turn. By is the async code that does so, or nil.
func (s *Shared) Peek(by *Flow) any {
	k, t := s.kernel, s.kernel.current
	k.step.Steady = false
	if k.evaluating {
		k.touch(s.key, Read)
		return s.value
	}
	k.touch(s.key, Read)
	if t != nil {
		s.hold(t)
		s.showChange(nil)
	}
	if t != nil && (by == nil || by.id == 0 && by.owner == t) {
		t.round().note(t, s)
	} else if by != nil {
		by.round().note(t, s)
	}
	return s.value
}

// Get gives the value.
func (s *Shared) Get() *Op {
	return &Op{Name: "get", Object: s.Object, part: looks, steady: true, Do: func(t *Task) {
		s.read(t)
		t.Return(s.value, nil)
	}}
}

// Set replaces the value.
func (s *Shared) Set(value any) *Op {
	return &Op{Name: "set", Object: s.Object, steady: true, Do: func(t *Task) { s.store(t, value) }}
}

// Update replaces the value by what change makes of it, in one step, and gives the new value.
func (s *Shared) Update(change func(any) (any, error)) *Op {
	return &Op{Name: "update", Object: s.Object, Do: func(t *Task) {
		s.read(t)
		value, err := change(s.value)
		if err == nil {
			s.store(t, value)
		}
		t.Return(value, err)
	}}
}

func (s *Shared) read(t *Task) {
	s.hold(t)
	s.showChange(nil)
	t.round().note(t, s)
}

func (s *Shared) store(t *Task, value any) {
	s.value, s.mutable = value, s.values.Mutable(value)
	s.hold(t)
	t.round().wrote(t, s)
	if k := s.kernel; k.Tracing() {
		s.shown = k.options.Show(value)
		k.Emit(trace.Event{Kind: trace.Set, Task: t.id, Object: s.id, Text: s.shown})
	}
}

// hold notes that t has the value. If that is mutable, any later turn of t may change it.
func (s *Shared) hold(t *Task) {
	if s.mutable && s.kernel.Tracing() {
		t.inherit([]*Shared{s})
	}
}

// inherit adds to the cells whose objects the task may have.
func (t *Task) inherit(cells []*Shared) {
	for _, cell := range cells {
		if !slices.Contains(t.reach, cell) {
			t.reach = append(t.reach, cell)
		}
	}
	t.reach = t.reach[max(len(t.reach)-maxTracedReach, 0):]
}

// showChanges tells the trace of what the task has changed in place.
func (t *Task) showChanges() {
	for _, cell := range t.reach {
		cell.showChange(t)
	}
}

// showChange tells the trace if the value is no longer what it last showed. By is nil if unknown.
func (s *Shared) showChange(by *Task) {
	if k := s.kernel; s.mutable && k.Tracing() {
		if text := k.options.Show(s.value); text != s.shown {
			s.shown = text
			k.Emit(trace.Event{Kind: trace.Set, Op: "changed", Task: by.ID(), Object: s.id, Text: text})
		}
	}
}

func (s *Shared) look() any {
	if s.mutable {
		return s.values.Snapshot(s.value)
	}
	return s.value
}

func (s *Shared) same(a, b any) bool { return s.values.Same(a, b) }

func (s *Shared) touchRead() {
	s.kernel.touch(s.key, Read)
	if s.kernel.memory != nil {
		s.look() // which reads what is in it
	}
}

func (s *Shared) object() *Object { return s.Object }
