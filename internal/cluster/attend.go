package cluster

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
)

// attendance is what a process does while it waits for a run: it works on the run's jobs if it has
// slots, gives dead workers' jobs to others, and tells the user when nobody is working.
type attendance struct {
	Client
	run int64
	// own is nil without slots.
	own *Worker
	// slots and running are those of the whole cluster for this run, as of the last heartbeat.
	slots, running atomic.Int64
	alone          bool
	notices        notices
	stop           func()
}

func (c Client) attend(ctx context.Context, run int64) (_ *attendance, err error) {
	a := &attendance{Client: c, run: run}
	if c.Slots > 0 {
		a.own, err = StartWorker(ctx, c.Broker, WorkerOptions{Slots: c.Slots, TempDir: c.TempDir, Say: c.Say, Local: c.Local, run: run})
		if err != nil {
			return nil, err
		}
	}
	a.look(ctx) // the first jobs of a paced run go by the number of slots
	a.stop = everyBeat(ctx, a.look)
	if a.own == nil { // otherwise the worker tidies
		stopLooking, stopTidying := a.stop, everyBeat(ctx, func(ctx context.Context) { _ = c.Broker.Tidy(ctx) })
		a.stop = func() {
			stopLooking()
			stopTidying()
		}
	}
	return a, nil
}

func (a *attendance) look(ctx context.Context) {
	if a.own == nil { // otherwise the worker does
		_ = a.Broker.Reap(ctx) // the next beat tries again
	}
	a.notices.relay(ctx, a.Client, a.run)
	attempts, err := a.Broker.Running(ctx, a.run)
	if err != nil {
		return
	}
	slots, err := a.Broker.Slots(ctx, a.run)
	if err != nil {
		return
	}
	running := len(attempts)
	a.running.Store(int64(running))
	a.slots.Store(int64(slots))
	alone := slots+running == 0 && (a.own == nil || a.own.taking.Err() != nil)
	if alone && !a.alone {
		a.Say(fmt.Sprintf("run %d is waiting for a worker; start one with `hocket worker %s`", a.run, a.Broker.Flag()))
	}
	a.alone = alone
}

// isOwn tells whether a record is of this process's worker.
func (a *attendance) isOwn(record broker.Record) bool {
	return a.own != nil && a.own.Name() == record.Worker
}

// leave gives back the attempts that this process is making.
func (a *attendance) leave() {
	a.stop()
	if a.own != nil {
		a.own.Abort()
		<-a.own.Done()
	}
	ctx, cancel := context.WithTimeout(context.Background(), broker.Beat)
	defer cancel()
	a.notices.relay(ctx, a.Client, a.run)
}
