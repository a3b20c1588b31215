package simpool

import (
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// eventLoop is a server's single thread. It handles its events one at a time, in order of arrival.
type eventLoop struct {
	meter
	queue []event // the first is in progress
	timer *kernel.Timer
}

type event struct {
	name  string
	cost  time.Duration
	then  func()
	visit capacity.Job
}

// do calls then when the loop has spent cost on it. What is free does not queue.
func (l *eventLoop) do(name string, cost time.Duration, then func()) {
	if cost == 0 {
		then()
		return
	}
	l.object.Touch()
	l.queue = append(l.queue, event{name, cost, then, l.arrive()})
	l.setPresent(len(l.queue), 1)
	if len(l.queue) == 1 {
		l.begin()
	}
}

func (l *eventLoop) begin() {
	c := &l.queue[0]
	c.visit.Start(l.now())
	l.emit(trace.Event{Kind: trace.Occupy, Lane: 1, Name: c.name})
	l.timer = l.kernel.After(c.cost, l.finish)
}

func (l *eventLoop) finish() {
	c := l.queue[0]
	l.queue[0], l.queue = event{}, l.queue[1:]
	l.vacate(1, capacity.Done)
	l.station.Leave(c.visit, capacity.Done, l.now())
	l.setPresent(len(l.queue), 1)
	if len(l.queue) > 0 {
		l.begin()
	}
	c.then()
}

func (l *eventLoop) stop() {
	if len(l.queue) > 0 {
		l.timer.Stop()
		l.queue = nil
		l.vacate(1, capacity.Cancelled)
		l.setPresent(0, 1)
	}
}
