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
	// key is even, and the next one is the object's too.
	key Key
	// sided says that those who ask and those who supply have a key each. See [Edge].
	sided    bool
	spinners int
}

// part is what an action uses of its object.
type part uint8

const (
	whole    part = iota
	looks         // it changes nothing
	asks          // for a permit or a message
	supplies      // one
)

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
	o := k.spare.objects.get()
	*o = Object{kernel: k, id: k.lastObject, kind: kind, name: name, key: 2 * Key(k.lastObject)}
	if k.observer != nil {
		o.key = 2 * Key(k.NewName()>>4)
		k.touch(objectIDs, Append)
	}
	return o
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
		o.kernel.Scanned(objectIDs)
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
		o.touchPart(whole)
	}
}

func (o *Object) touchPart(p part) {
	switch k := o.kernel; {
	case p == looks:
		k.touch(o.key, Read)
	case !o.sided:
		k.touch(o.key, Write)
	case p == whole || o.spinners > 0: // a spinner sees the state between a supply and a request
		k.touch(o.key, Write)
		k.touch(o.key+1, Write)
	default:
		k.touch(o.key+Key(p-asks), Write)
	}
}

// hand ends t's action on the object.
func (o *Object) hand(t *Task, value any, err error) {
	if o.sided {
		t.hand(value, err)
	} else {
		t.Return(value, err)
	}
}

// stamps are the turns in which permits, or places in a buffer, became free: the oldest first. Those
// that were free from the start have none. They are kept only for an [Observer].
type stamps []int

func (s *stamps) push(k *Kernel, turn int) {
	if k.observer != nil {
		*s = append(*s, turn)
	}
}

// trim has t follow the turns that freed what it has just used up, which leaves so many free.
func (s *stamps) trim(t *Task, free int) {
	for ; len(*s) > max(free, 0); *s = (*s)[1:] {
		t.kernel.follow(t, (*s)[0])
	}
}

// taken records, for the trace and for deadlock reports, that t holds the object or a part of it.
func (o *Object) taken(t *Task, left int) {
	if o.kernel.holds == nil {
		o.kernel.holds = map[hold]int{}
	}
	if !o.unowned {
		o.kernel.holds[hold{t, o}]++
	}
	o.kernel.Emit(trace.Event{Kind: trace.Acquire, Task: t.id, Object: o.id, Value: float64(left)})
}

func (o *Object) given(t *Task, left int) {
	o.touchPart(supplies)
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
