package cluster

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/worker"
)

// monitor is what a process does while it waits for a run: it works on the run's jobs if it has
// slots, gives dead workers' jobs to others, and tells the user when nobody is working.
type monitor struct {
	Client
	run int64
	// own is nil without slots.
	own *worker.Worker
	// slots and running are those of the whole cluster for this run, as of the last heartbeat.
	slots, running atomic.Int64
	alone          bool
	notices        notices

	stopLooking, stopMaintaining func()
}

func (c Client) startMonitor(ctx context.Context, run int64) (_ *monitor, err error) {
	m := &monitor{Client: c, run: run}
	if c.Slots > 0 {
		options := worker.Options{Slots: c.Slots, TempDir: c.TempDir, Say: c.Say, Local: c.Local, Run: run}
		m.own, err = worker.Start(ctx, c.Broker, options)
		if err != nil {
			return nil, err
		}
		m.stopMaintaining = func() {} // the worker does that
	} else {
		m.stopMaintaining = c.Broker.Maintain(ctx, func(string) {})
	}
	m.look(ctx) // the first jobs of a paced run go by the number of slots
	m.stopLooking = broker.Every(ctx, broker.Beat, m.look)
	return m, nil
}

func (m *monitor) look(ctx context.Context) {
	m.notices.relay(ctx, m.Client, m.run)
	attempts, err := m.Broker.Running(ctx, m.run)
	if err != nil {
		return
	}
	slots, err := m.Broker.Slots(ctx, m.run)
	if err != nil {
		return
	}
	running := len(attempts)
	m.running.Store(int64(running))
	m.slots.Store(int64(slots))
	alone := slots+running == 0 && (m.own == nil || !m.own.Taking())
	if alone && !m.alone {
		m.Say(fmt.Sprintf("run %d is waiting for a worker; start one with `hocket worker %s`", m.run, m.Broker.Flag()))
	}
	m.alone = alone
}

// isOwn tells whether a record is of this process's worker.
func (m *monitor) isOwn(record broker.Record) bool {
	return m.own != nil && m.own.Name() == record.Worker
}

// leave gives back the attempts that this process is making.
func (m *monitor) leave() {
	m.stopLooking()
	m.stopMaintaining()
	if m.own != nil {
		m.own.Abort()
		<-m.own.Done()
	}
	ctx, cancel := context.WithTimeout(context.Background(), broker.Beat)
	defer cancel()
	m.notices.relay(ctx, m.Client, m.run)
}

// notices passes a run's notes on to the user, each once. It is safe for concurrent use.
type notices struct{ said sync.Map }

func (n *notices) relay(ctx context.Context, c Client, run int64) {
	notes, _ := c.Broker.Notes(ctx, run) // the run does not depend on them
	for _, note := range notes {
		if _, already := n.said.LoadOrStore(note, true); !already {
			c.Say(note)
		}
	}
}
