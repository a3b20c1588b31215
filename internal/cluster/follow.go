package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/manage"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/parallel"
)

// window is how many unfinished jobs a follower watches. It limits no worker.
const window = 1024

// follower gives parallel.Run the jobs of a stored run, and their results in place of running them.
type follower struct {
	Client
	run  broker.Run
	spec message.CommandRun
	// begin, if set, starts the submitting, and inputErr is why that stopped short.
	begin    func()
	inputErr atomic.Pointer[error]

	// monitor is nil in a replay.
	monitor *monitor
	watcher *broker.Watcher
	// gates has a *gate for each job that parallel.Run has been given and has not started.
	gates sync.Map
	// printed counts the results that parallel.Run has taken, and taking waits for that count.
	printed atomic.Int64
	taking  sync.WaitGroup
	// progress wakes a job that waits for a slot.
	progress chan struct{}
}

// gate makes jobs start their watches in order, although each has a goroutine of its own. Otherwise
// a result could be printed before one that was ready earlier.
type gate struct{ previous, taken chan struct{} }

// follow runs until the run is over or given up. It then calls finish, before it stops the
// attempts that this process is making.
func (f *follower) follow(ctx context.Context, options parallel.Options, finish func(error)) (status int, err error) {
	f.monitor, err = f.startMonitor(ctx, f.run.ID)
	if err != nil {
		finish(err)
		return parallel.StatusError, err
	}
	defer f.monitor.leave()
	reading, cancel := context.WithCancel(ctx)
	defer cancel()
	options.Running = func() int { return int(f.monitor.running.Load()) }
	work := parallel.Work{Jobs: f.jobs(reading, f.Broker.Stored(reading, f.readRun)), Count: func() (int, error) { return f.count(reading) }}
	status, err = f.print(ctx, work, options)
	finish(err)
	return status, err
}

// replay prints the results that there are, and then says if some are missing.
func (f *follower) replay(ctx context.Context, now manage.Status, options parallel.Options) (int, error) {
	reading, cancel := context.WithCancel(ctx)
	defer cancel()
	new(notices).relay(ctx, f.Client, f.run.ID)
	f.spec.Halt, f.spec.Delay, options.Delay = "", 0, 0
	work := parallel.Work{Jobs: f.jobs(reading, f.Broker.Finished(reading, f.run.ID)), Count: func() (int, error) { return now.Jobs, nil }}
	status, err := f.print(ctx, work, options)
	printed := int(f.printed.Load())
	switch {
	case err != nil || status > 128, f.run.Sealed && printed == f.run.Jobs, f.run.Verdict == broker.RunHalted:
		return status, err
	case f.run.Unfinished() != nil:
		return parallel.StatusError, f.run.Unfinished()
	}
	return parallel.StatusError, fmt.Errorf("run %d is not over: these are the results of %s of %s; `hocket jobs follow %[1]d` waits for the rest",
		f.run.ID, units.Count(printed), units.Plural(max(now.Jobs, printed), "job"))
}

func (f *follower) print(ctx context.Context, work parallel.Work, options parallel.Options) (int, error) {
	// An interruption reaches the watches through parallel.Run, which then knows them to be stopped.
	f.watcher = f.Broker.StartWatcher(context.WithoutCancel(ctx), f.run.ID)
	defer f.watcher.Stop()
	f.progress = make(chan struct{}, 1)
	options.Execute, options.Workers, options.Attempts, options.Timeout, options.Trace = f.execute, window, 0, 0, ""
	// Output arrives a job at a time, and a live stream would not wait to learn the job's slot.
	options.Grouping, options.Echo = parallel.ByJob, options.Echo && !f.JSON
	status, err := parallel.Run(ctx, work, options)
	if ctx.Err() == nil { // otherwise parallel.Run may have abandoned some
		f.taking.Wait()
	}
	if complete, ok := errors.AsType[broker.RunError](err); ok {
		err = complete
	}
	return status, err
}

func (f *follower) count(ctx context.Context) (int, error) {
	if f.begin != nil {
		f.begin()
	}
	for {
		run, err := f.readRun(ctx)
		if err != nil || run.Sealed {
			return run.Jobs, err
		}
		if err := run.Unfinished(); err != nil {
			return 0, f.explain(err)
		}
		if err := broker.Pause(ctx, broker.Beat/10); err != nil {
			return 0, err
		}
	}
}

// readRun takes a submitter for gone only once it has stopped storing jobs.
func (f *follower) readRun(ctx context.Context) (broker.Run, error) {
	if f.begin == nil {
		return f.Broker.Run(ctx, f.run.ID)
	}
	storing := f.inputErr.Load() == nil
	run, err := f.Broker.Run(ctx, f.run.ID)
	run.Driven = storing
	return run, err
}

// explain prefers the submitter's own reason for a run's short input.
func (f *follower) explain(err error) error {
	if cause := f.inputErr.Load(); cause != nil && !errors.Is(*cause, broker.ErrClosed) {
		return *cause
	}
	return err
}

func (f *follower) jobs(ctx context.Context, stored iter.Seq2[broker.Job, error]) iter.Seq2[parallel.Job, error] {
	return func(yield func(parallel.Job, error) bool) {
		if f.begin != nil {
			f.begin()
		}
		given, previous := 0, make(chan struct{})
		close(previous)
		blank := []byte{} // stands in for every job's input, since the job log needs only its size
		for job, err := range stored {
			var spec message.CommandJob
			if err == nil {
				spec, err = message.Decode[message.CommandJob](job.Spec)
			}
			given++
			if err == nil && f.spec.Paced() {
				err = f.awaitSlot(ctx, given)
			}
			if err != nil {
				yield(parallel.Job{}, f.explain(err))
				return
			}
			next := spec.Job(job.Seq)
			if f.JSON {
				next.Tag, next.Results = "", ""
			}
			if spec.Stdin != nil {
				size := int(spec.Stdin.Len())
				blank = slices.Grow(blank, size)
				next.Stdin = blank[:size:size]
			}
			taken := make(chan struct{})
			f.gates.Store(job.Seq, &gate{previous, taken})
			previous = taken
			if !yield(next, nil) {
				return
			}
		}
	}
}

// awaitSlot holds back the nth job until a slot is free for it, and parallel.Run has seen why.
func (f *follower) awaitSlot(ctx context.Context, n int) error {
	for int64(n)-f.printed.Load() > int64(f.run.Usable(max(int(f.monitor.slots.Load()), f.Slots, 1))) {
		select {
		case <-f.progress:
		case <-time.After(broker.Beat): // a worker may have joined
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (f *follower) awaitPrinted(ctx context.Context, count int) (err error) {
	for err == nil && f.printed.Load() < int64(count) {
		err = broker.Pause(ctx, broker.Beat)
	}
	return err
}

// execute is a parallel.Executor. parallel.Run ends ctx when it takes the outcome.
func (f *follower) execute(ctx context.Context, job parallel.Job, _ int, stdout, stderr io.Writer) (outcome parallel.Outcome, err error) {
	watch, err := f.watchInOrder(ctx, job.Seq)
	var record broker.Record
	if err == nil {
		record, err = watch.Wait(ctx)
	}
	if err == nil {
		outcome, err = f.deliver(ctx, job, record, stdout, stderr)
	}
	if err != nil && ctx.Err() != nil {
		outcome.Stopped = true
		return outcome, nil
	}
	if err == nil {
		f.taking.Add(1)
		context.AfterFunc(ctx, func() {
			f.printed.Add(1)
			f.taking.Done()
			select {
			case f.progress <- struct{}{}:
			default:
			}
		})
	}
	return outcome, err
}

func (f *follower) watchInOrder(ctx context.Context, seq int) (*broker.Watch, error) {
	stored, _ := f.gates.LoadAndDelete(seq)
	gate := stored.(*gate)
	<-gate.previous
	defer close(gate.taken)
	if f.spec.Paced() {
		// The watcher finds out that a run is closed, and gives the results that it still has.
		if err := f.Broker.Release(ctx, f.run, seq); err != nil && !errors.Is(err, broker.ErrClosed) {
			return nil, err
		}
	}
	return f.watcher.Watch(ctx, seq, 0), nil
}

func (f *follower) deliver(ctx context.Context, job parallel.Job, record broker.Record, stdout, stderr io.Writer) (parallel.Outcome, error) {
	report, err := message.ReportOf(record)
	if err != nil {
		return parallel.Outcome{}, err
	}
	outcome := parallel.Outcome{Result: report.Result(record.Started.Time), Slot: report.Slot}
	if f.monitor == nil || !f.monitor.isOwn(record) {
		_, outcome.Host, _ = strings.Cut(record.Worker, "@")
	}
	store := f.Broker.Blobs(f.run)
	if f.JSON {
		return outcome, writeJSONLine(ctx, store, job, record, report, stdout)
	}
	if err := report.Stdout.CopyTo(ctx, store, stdout); err != nil {
		return outcome, err
	}
	return outcome, report.Stderr.CopyTo(ctx, store, stderr)
}
