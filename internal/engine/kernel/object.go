package kernel

import (
	"maps"
	"strconv"

	"github.com/hocket-dev/hocket/core/trace"
)

// Object is the identity of something that tasks share: its name in reports, its id in the trace,
// and its key for partial-order reduction.
type Object struct {
	kernel      *Kernel
	id          int
	kind, name  string
	waitPhrases map[string]string // by action: how a wait on the object is worded
	unowned     bool              // permits are given back by others than their takers
}

type hold struct {
	task   *Task
	object *Object
}

// NewObject announces an object. Kind and size are the Op and Value of its [trace.Object] event.
// Without a name it is called by its kind and id.
func (k *Kernel) NewObject(kind, name string, size int) *Object {
	o := k.newObject(kind, name)
	if k.Tracing() {
		event := o.announcement()
		event.Value = float64(size)
		k.Emit(event)
	}
	return o
}

func (k *Kernel) newObject(kind, name string) *Object {
	k.lastObject++
	return &Object{kernel: k, id: k.lastObject, kind: kind, name: name}
}

func (o *Object) announcement() trace.Event {
	return trace.Event{Kind: trace.Object, Object: o.id, Op: o.kind, Name: o.Name()}
}

// ID is 0 for a nil object.
func (o *Object) ID() int {
	if o == nil {
		return 0
	}
	return o.id
}

// Name is what reports call the object.
func (o *Object) Name() string {
	if o.name == "" {
		return o.kind + " " + strconv.Itoa(o.id)
	}
	return o.name
}

// Kind is the object's type, such as "mutex".
func (o *Object) Kind() string { return o.kind }

// Touch records that the current turn changes the object. The kernel does so for the object of an
// action and of an aborted wait; any other use of its state, such as from OnEnd, needs this call.
func (o *Object) Touch() {
	if o != nil {
		o.kernel.touch(o.id, true)
	}
}

// taken records, for the trace and for deadlock reports, that t holds the object or a part of it.
func (o *Object) taken(t *Task, left int) {
	if !o.unowned {
		o.kernel.holds[hold{t, o}]++
	}
	o.kernel.Emit(trace.Event{Kind: trace.Acquire, Task: t.id, Object: o.id, Value: float64(left)})
}

func (o *Object) given(t *Task, left int) {
	o.Touch()
	holds, key := o.kernel.holds, hold{t, o}
	switch count := holds[key]; {
	case count > 1:
		holds[key]--
	case count == 1:
		delete(holds, key)
	case !o.unowned:
		o.unowned = true
		maps.DeleteFunc(holds, func(h hold, _ int) bool { return h.object == o })
	}
	o.kernel.Emit(trace.Event{Kind: trace.Release, Task: t.id, Object: o.id, Value: float64(left)})
}

// Shared is a value whose every use ends a turn.
type Shared struct {
	*Object
	value any
}

// NewShared returns a shared value.
func (k *Kernel) NewShared(name string, value any) *Shared {
	s := &Shared{k.newObject("shared", name), value}
	if k.Tracing() {
		k.emitValue(s.announcement(), value)
	}
	return s
}

// Peek reads the value without ending the turn.
func (s *Shared) Peek() any {
	s.kernel.touch(s.id, false)
	return s.value
}

// Get gives the value.
func (s *Shared) Get() *Op {
	return &Op{Name: "get", Object: s.Object, Reads: true, Do: func(t *Task) { t.Return(s.value, nil) }}
}

// Set replaces the value.
func (s *Shared) Set(value any) *Op {
	return &Op{Name: "set", Object: s.Object, Do: func(t *Task) { s.store(t, value) }}
}

// Update replaces the value by what change makes of it, in one step, and gives the new value.
func (s *Shared) Update(change func(any) (any, error)) *Op {
	return &Op{Name: "update", Object: s.Object, Do: func(t *Task) {
		value, err := change(s.value)
		if err == nil {
			s.store(t, value)
		}
		t.Return(value, err)
	}}
}

func (s *Shared) store(t *Task, value any) {
	s.value = value
	s.kernel.emitValue(trace.Event{Kind: trace.Set, Task: t.id, Object: s.id}, value)
}
