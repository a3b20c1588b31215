package simpool

import (
	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// meter reports what happens at one object to the trace and to the statistics.
type meter struct {
	kernel  *kernel.Kernel
	object  *kernel.Object
	station *capacity.Station
	level   capacity.Level
}

var outcomeWords = map[capacity.Outcome]string{
	capacity.Done: "done", capacity.Rejected: "rejected", capacity.TimedOut: "timeout",
	capacity.Failed: "failed", capacity.Cancelled: "cancelled",
}

// Name is what reports call the object.
func (m *meter) Name() string { return m.object.Name() }

func (m *meter) now() float64 { return trace.Millis(m.kernel.Now()) }

func (m *meter) emit(event trace.Event) {
	event.Object = m.object.ID()
	m.kernel.Emit(event)
}

func (m *meter) arrive() capacity.Job { return m.station.Arrive(m.now()) }

func (m *meter) occupy(visit *capacity.Job, lane int, task *kernel.Task) {
	visit.Start(m.now())
	if m.kernel.Tracing() {
		m.emit(trace.Event{Kind: trace.Occupy, Lane: lane, Task: task.ID()})
	}
}

func (m *meter) vacate(lane int, outcome capacity.Outcome) {
	if m.kernel.Tracing() {
		m.emit(trace.Event{Kind: trace.Vacate, Lane: lane, Op: outcomeWords[outcome]})
	}
}

// leave ends a visit: with its times if it was done, and otherwise with a note of how it was lost.
func (m *meter) leave(visit capacity.Job, outcome capacity.Outcome) {
	m.station.Leave(visit, outcome, m.now())
	switch {
	case !m.kernel.Tracing():
	case outcome == capacity.Done:
		m.emit(trace.Event{Kind: trace.Sample, Name: "wait", Value: visit.Wait()})
		m.emit(trace.Event{Kind: trace.Sample, Name: "response", Value: m.now() - visit.Arrived()})
	default:
		m.emit(trace.Event{Kind: trace.Note, Op: outcomeWords[outcome]})
	}
}

func (m *meter) setLevel(level capacity.Level) {
	if waiting := level.Queued + level.Blocked; m.kernel.Tracing() && waiting != m.level.Queued+m.level.Blocked {
		m.emit(trace.Event{Kind: trace.Gauge, Name: "queue", Value: float64(waiting)})
	}
	m.level = level
	m.station.SetLevel(level, m.now())
}

// setPresent sets the level of a place that has so many lanes and no bound on its queue.
func (m *meter) setPresent(present, lanes int) {
	m.setLevel(capacity.Level{Running: min(present, lanes), Queued: max(0, present-lanes)})
}
