package cluster

import (
	"context"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
)

// A conductor keeps at least leastWindow attempts queued or running, so that workers who join find
// some, and at most mostWindow.
const (
	leastWindow = 256
	mostWindow  = 4096
)

// conductor drives the tracker of a map/reduce run. It keeps nothing that the broker lacks: one that
// takes over starts the tracker afresh, and answers it from the stored attempts. It hears of the
// failed ones too, or a task that kills the driver along with its worker would be tried for ever.
type conductor struct {
	broker *broker.Broker
	run    broker.Run
	driver string
	// log and progress are optional.
	log      io.Writer
	progress func(mr.Progress)

	// attempts is how many of a task may fail or be lost.
	attempts int
	watcher  *watcher
	// slots are those of the whole cluster for this run, as of the last heartbeat.
	slots atomic.Int64
	// inherited has the attempts that an earlier driver queued, by Seq.
	inherited map[int]int64
	// claimed has the attempts whose ends the tracker has heard of, or will.
	claimed sync.Map
}

// conduct gives the run its verdict, unless another process drives it or takes over. An error
// leaves the run open.
func (c *conductor) conduct(ctx context.Context) (conducted bool, err error) {
	if held, err := c.broker.Drive(ctx, c.run.ID, c.driver); err != nil || !held {
		return false, err
	}
	driving, leave := drive(ctx, c.broker, c.run.ID, c.driver)
	defer leave()
	plan, err := c.plan(driving)
	if err != nil {
		return true, err
	}
	c.watcher = startWatcher(driving, c.broker, c.run.ID)
	defer c.watcher.stop()
	defer everyBeat(driving, c.countSlots)()
	output, err := mr.Run(driving, plan)
	switch {
	case err != nil && driving.Err() != nil:
		return true, context.Cause(ctx)
	case err != nil:
		return true, c.broker.Conclude(ctx, c.run.ID, c.driver, broker.RunFailed, []byte(err.Error()))
	}
	return true, c.succeed(ctx, output)
}

func (c *conductor) countSlots(ctx context.Context) {
	if slots, err := c.broker.Slots(ctx, c.run.ID); err == nil {
		c.slots.Store(int64(slots))
	}
}

// succeed stores the output, and then frees all other data.
func (c *conductor) succeed(ctx context.Context, output mr.Output) error {
	if err := c.broker.Conclude(ctx, c.run.ID, c.driver, broker.RunDone, encode(output)); err != nil {
		return err
	}
	if run, err := c.broker.Run(ctx, c.run.ID); err != nil || run.Verdict != broker.RunDone {
		return err
	}
	var names []string
	for _, part := range output.Parts {
		names = append(names, part.Blob)
	}
	return c.broker.Blobs(c.run).Keep(ctx, names)
}

func (c *conductor) plan(driving context.Context) (plan mr.Plan, err error) {
	spec, err := SpecOf(c.run)
	if err != nil {
		return plan, err
	}
	c.run, err = c.broker.Run(driving, c.run.ID)
	if err != nil { // it may have been retried since it was read
		return plan, err
	}
	c.inherited, err = c.broker.Pending(driving, c.run.ID)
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
		Workers: mostWindow, Usable: func() int { return max(c.run.Usable(int(c.slots.Load())), least) },
		Store: keepResults{c.broker.Blobs(c.run)}, Split: c.splits, Progress: c.progress,
		Do: func(ctx context.Context, order mr.Order, _ func(float64)) (mr.Result, error) {
			return c.do(ctx, driving, order)
		},
	}, nil
}

func (c *conductor) splits(ctx context.Context, add func(mr.Split) error) error {
	for job, err := range storedJobs(ctx, c.broker, readAsDriver(c.broker, c.run.ID)) {
		if err != nil {
			return err
		}
		split, err := decode[mr.Split](job.Spec)
		if err != nil {
			return err
		}
		if err := add(split); err != nil {
			return err
		}
	}
	return nil
}

func (c *conductor) do(ctx, driving context.Context, order mr.Order) (mr.Result, error) {
	record, err := c.attempt(ctx, driving, order)
	for err == nil && record.Outcome == broker.Returned {
		record, err = c.attempt(ctx, driving, order)
	}
	if err != nil {
		return mr.Result{}, mr.Permanent(err)
	}
	report, err := decode[taskReport](record.Report)
	if c.log != nil && len(report.Log) > 0 {
		_, _ = c.log.Write(report.Log) // not worth failing for
	}
	switch {
	case err != nil, record.Outcome == broker.Done:
		return report.Result, err
	case record.Outcome == broker.Lost:
		return mr.Result{}, tracker.ErrLost
	case report.Error == "":
		report.Error = string(record.Outcome) + " on worker " + record.Worker
	}
	return mr.Result{}, report.err()
}

// attempt returns the task's result if it has or gets one, and otherwise the end of one attempt.
func (c *conductor) attempt(ctx, driving context.Context, order mr.Order) (broker.Record, error) {
	seq := seqOf(order.Task)
	records, err := c.broker.Records(ctx, c.run.ID, nil, seq, seq)
	if err != nil {
		return broker.Record{}, err
	}
	for _, record := range records {
		if record.Counts {
			return record, nil
		}
	}
	for _, record := range records {
		if c.isSetback(record) && c.claim(record.ID) {
			return record, nil
		}
	}
	id := c.inherited[seq]
	if id == 0 || !c.claim(id) {
		ticket := broker.Ticket{Seq: seq, Spec: encode(order), Failures: order.Number - 1}
		ticket.LastChance = c.isLastChance(records)
		id, err = c.broker.Enqueue(driving, c.run, ticket)
		if err != nil {
			return broker.Record{}, err
		}
		c.claim(id)
	}
	watching, cancel := context.WithCancel(ctx)
	defer cancel()
	record, err := c.watcher.watch(watching, seq, id).wait(watching)
	if record.ID != id && driving.Err() == nil {
		_ = c.broker.Withdraw(driving, c.run.ID, id) // it has been overtaken; the verdict withdraws it otherwise
	}
	return record, err
}

// isSetback tells whether an attempt counts against its task.
func (c *conductor) isSetback(record broker.Record) bool {
	return (record.Outcome == broker.Failed || record.Outcome == broker.Lost) && record.Ended.After(c.run.Reopened.Time)
}

// isLastChance tells whether a task with these records has lost a worker, and may lose no other.
func (c *conductor) isLastChance(records []broker.Record) bool {
	setbacks, lost := 0, false
	for _, record := range records {
		if c.isSetback(record) {
			setbacks, lost = setbacks+1, lost || record.Outcome == broker.Lost
		}
	}
	return lost && setbacks+1 >= c.attempts
}

// claim reports whether this is the first call for an attempt.
func (c *conductor) claim(id int64) bool {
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
