// Package coordinator runs the tracker of a map/reduce run, with a broker's workers as its workers.
package coordinator

import (
	"context"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
)

// A coordinator keeps at least leastWindow attempts queued or running, so that workers who join find
// some, and at most mostWindow.
const (
	leastWindow = 256
	mostWindow  = 4096
)

// Coordinator drives the tracker of a map/reduce run. It keeps nothing that the broker lacks: one that
// takes over starts the tracker afresh, and answers it from the stored attempts. It hears of the
// failed ones too, or a task that kills the driver along with its worker would be tried for ever.
type Coordinator struct {
	Broker *broker.Broker
	Run    broker.Run
	// Driver is the name under which it holds the run's lease.
	Driver string
	// Log and Progress are optional.
	Log      io.Writer
	Progress func(mr.Progress)

	// attempts is how many of a task may fail or be lost.
	attempts int
	watcher  *broker.Watcher
	// slots are those of the whole cluster for this run, as of the last heartbeat.
	slots atomic.Int64
	// inherited has the attempts that an earlier driver queued, by Seq.
	inherited map[int]int64
	// claimed has the attempts whose ends the tracker has heard of, or will.
	claimed sync.Map
}

// Coordinate gives the run its verdict, unless another process drives it or takes over. An error
// leaves the run open.
func (c *Coordinator) Coordinate(ctx context.Context) (coordinated bool, err error) {
	if held, err := c.Broker.Drive(ctx, c.Run.ID, c.Driver); err != nil || !held {
		return false, err
	}
	driving, leave := c.Broker.KeepDriving(ctx, c.Run.ID, c.Driver)
	defer leave()
	plan, err := c.plan(driving)
	if err != nil {
		return true, err
	}
	c.watcher = c.Broker.StartWatcher(driving, c.Run.ID)
	defer c.watcher.Stop()
	defer broker.Every(driving, broker.Beat, c.countSlots)()
	output, err := mr.Run(driving, plan)
	switch {
	case err != nil && driving.Err() != nil:
		return true, context.Cause(ctx)
	case err != nil:
		return true, c.Broker.CloseRun(ctx, c.Run.ID, c.Driver, broker.RunFailed, []byte(err.Error()))
	}
	return true, c.succeed(ctx, output)
}

func (c *Coordinator) countSlots(ctx context.Context) {
	if slots, err := c.Broker.Slots(ctx, c.Run.ID); err == nil {
		c.slots.Store(int64(slots))
	}
}

// succeed stores the output, and then frees all other data.
func (c *Coordinator) succeed(ctx context.Context, output mr.Output) error {
	if err := c.Broker.CloseRun(ctx, c.Run.ID, c.Driver, broker.RunDone, message.Encode(output)); err != nil {
		return err
	}
	if run, err := c.Broker.Run(ctx, c.Run.ID); err != nil || run.Verdict != broker.RunDone {
		return err
	}
	var names []string
	for _, part := range output.Parts {
		names = append(names, part.Blob)
	}
	return c.Broker.Blobs(c.Run).Keep(ctx, names)
}

func (c *Coordinator) plan(driving context.Context) (plan mr.Plan, err error) {
	spec, err := message.SpecOf(c.Run)
	if err != nil {
		return plan, err
	}
	c.Run, err = c.Broker.Run(driving, c.Run.ID)
	if err != nil { // it may have been retried since it was read
		return plan, err
	}
	c.inherited, err = c.Broker.Pending(driving, c.Run.ID)
	if err != nil {
		return plan, err
	}
	c.attempts = spec.Attempts
	least := leastWindow
	if spec.BackupAfter > 0 {
		least = 1 // to the tracker, a task that waits in the queue is one that lags
	}
	return mr.Plan{
		Settings: spec.Settings, Rules: tracker.Config{Attempts: spec.Attempts, BackupAfter: spec.BackupAfter},
		Workers: mostWindow, Usable: func() int { return max(c.Run.Usable(int(c.slots.Load())), least) },
		Store: keepResults{c.Broker.Blobs(c.Run)}, Split: c.splits, Progress: c.Progress,
		Do: func(ctx context.Context, order mr.Order, _ func(float64)) (mr.Result, error) {
			return c.do(ctx, driving, order)
		},
	}, nil
}

// readRun knows that the run's driver lives, even if a renewal is late.
func (c *Coordinator) readRun(ctx context.Context) (broker.Run, error) {
	run, err := c.Broker.Run(ctx, c.Run.ID)
	run.Driven = true
	return run, err
}

func (c *Coordinator) splits(ctx context.Context, add func(mr.Split) error) error {
	for job, err := range c.Broker.Stored(ctx, c.readRun) {
		if err != nil {
			return err
		}
		split, err := message.Decode[mr.Split](job.Spec)
		if err != nil {
			return err
		}
		if err := add(split); err != nil {
			return err
		}
	}
	return nil
}

func (c *Coordinator) do(ctx, driving context.Context, order mr.Order) (mr.Result, error) {
	record, err := c.attempt(ctx, driving, order)
	for err == nil && record.Outcome == broker.Returned {
		record, err = c.attempt(ctx, driving, order)
	}
	if err != nil {
		return mr.Result{}, mr.Permanent(err)
	}
	report, err := message.Decode[message.TaskReport](record.Report)
	if c.Log != nil && len(report.Log) > 0 {
		_, _ = c.Log.Write(report.Log) // not worth failing for
	}
	switch {
	case err != nil, record.Outcome == broker.Done:
		return report.Result, err
	case record.Outcome == broker.Lost:
		return mr.Result{}, tracker.ErrLost
	case report.Error == "":
		report.Error = string(record.Outcome) + " on worker " + record.Worker
	}
	return mr.Result{}, report.Err()
}

// attempt returns the task's result if it has or gets one, and otherwise the end of one attempt.
func (c *Coordinator) attempt(ctx, driving context.Context, order mr.Order) (broker.Record, error) {
	seq := message.SeqOf(order.Task)
	records, err := c.Broker.Records(ctx, c.Run.ID, nil, seq, seq)
	if err != nil {
		return broker.Record{}, err
	}
	for _, record := range records {
		if record.Counts {
			return record, nil
		}
	}
	for _, record := range records {
		if c.isFailure(record) && c.claim(record.ID) {
			return record, nil
		}
	}
	id := c.inherited[seq]
	if id == 0 || !c.claim(id) {
		ticket := broker.Ticket{Seq: seq, Spec: message.Encode(order), Failures: order.Number - 1}
		ticket.Final = c.isFinal(records)
		id, err = c.Broker.Enqueue(driving, c.Run, ticket)
		if err != nil {
			return broker.Record{}, err
		}
		c.claim(id)
	}
	watching, cancel := context.WithCancel(ctx)
	defer cancel()
	record, err := c.watcher.Watch(watching, seq, id).Wait(watching)
	if record.ID != id && driving.Err() == nil {
		_ = c.Broker.Withdraw(driving, c.Run.ID, id) // it has been overtaken; the verdict withdraws it otherwise
	}
	return record, err
}

// isFailure tells whether an attempt counts against its task.
func (c *Coordinator) isFailure(record broker.Record) bool {
	return (record.Outcome == broker.Failed || record.Outcome == broker.Lost) && record.Ended.After(c.Run.Reopened.Time)
}

// isFinal tells whether a task with these records has lost a worker, and may lose no other.
func (c *Coordinator) isFinal(records []broker.Record) bool {
	failures, lost := 0, false
	for _, record := range records {
		if c.isFailure(record) {
			failures, lost = failures+1, lost || record.Outcome == broker.Lost
		}
	}
	return lost && failures+1 >= c.attempts
}

// claim reports whether this is the first call for an attempt.
func (c *Coordinator) claim(id int64) bool {
	_, already := c.claimed.LoadOrStore(id, true)
	return !already
}

// keepResults lets the coordinator remove only input. Rival attempts all report the one result that
// counts, and a driver that takes over needs every result.
type keepResults struct{ shuffle.Store }

func (s keepResults) Remove(ctx context.Context, name string) {
	if strings.HasPrefix(name, "input-") {
		s.Store.Remove(ctx, name)
	}
}
