package realm

import (
	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// microtaskLog puts each microtask into the trace, with when it was queued. goja's queue is private,
// but first in, first out. So each step begins by queueing a marker: a microtask that runs after n
// markers was queued by the time that the turn's step n was over.
type microtaskLog struct {
	*loop
	// marker has a getter that queues one. Reading a property, unlike a call, runs no microtasks.
	marker *goja.Object
	// steps counts the microtasks of this turn that have begun, and markers those that have run.
	steps, markers int
	// busy is false between two reactions, where goja only takes on the state of a thenable.
	busy, marking bool
}

// reaction is the context of a callback in a traced run. One with no place is the realm's own.
type reaction struct {
	by    *activation
	op    string
	place *kernel.Place
}

type markerContext struct{}

// reactionOps gives the Op of a microtask by the built-in that made it.
var reactionOps = map[string]string{
	"then": "then", "catch": "catch", "finally": "finally", "queueMicrotask": "queueMicrotask",
	"all": "Promise.all", "allSettled": "Promise.allSettled", "race": "Promise.race", "any": "Promise.any",
}

// beginTurn is called before the turn's callback, which is its step 0.
func (m *microtaskLog) beginTurn() { m.steps, m.markers, m.busy = 0, 0, true }

// Grab implements [goja.AsyncContextTracker].
func (m *microtaskLog) Grab() any {
	switch {
	case m.marking:
		return markerContext{}
	case m.awaiting != nil:
		return m.loop.Grab()
	case !m.busy:
		m.begin("adopt", m.running, nil, m.markers)
		return &reaction{by: m.running, op: "resolve"}
	}
	r := &reaction{by: m.running, op: "await"}
	m.frames = m.VM.CaptureCallStack(0, m.frames[:0])
	for _, frame := range m.frames {
		if frame.FuncName() == "watch" && frame.SrcName() == builtInSource {
			return &reaction{by: m.running}
		} else if m.Program.FramePlace(frame) != nil {
			break
		} else if op := reactionOps[frame.FuncName()]; op != "" {
			r.op = op
		}
	}
	r.place = m.Program.PlaceOf(m.frames)
	return r
}

// Resumed implements [goja.AsyncContextTracker].
func (m *microtaskLog) Resumed(context any) {
	m.busy = true
	switch c := context.(type) {
	case markerContext:
		m.markers++
	case *resumption:
		m.begin("await", (*activation)(c), c.flow.Place(), m.markers)
		m.loop.Resumed(c)
	case *reaction:
		if c.op != "" {
			m.begin(c.op, c.by, c.place, m.markers)
		}
		m.loop.Resumed(c.by)
	}
}

// Exited implements [goja.AsyncContextTracker].
func (m *microtaskLog) Exited() {
	m.busy = false
	m.loop.Exited()
}

func (m *microtaskLog) begin(op string, by *activation, place *kernel.Place, queuedBy int) {
	m.marking = true
	m.marker.Get("queue")
	m.marking = false
	m.steps++
	m.Kernel.Emit(place.Mark(trace.Event{
		Kind: trace.Microtask, Op: op, Task: by.scope.task.ID(), Flow: by.flow.ID(), Value: float64(m.steps - queuedBy),
	}))
}
