package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/coordinator"
	"github.com/hocket-dev/hocket/internal/cluster/manage"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/mapjob/dataset"
)

// MapReduceJob is a job to submit.
type MapReduceJob struct {
	Spec  message.MapReduceSpec
	Input *dataset.Input
	// Workers is the least number of slots to size the splits for.
	Workers int
}

// Observer hears how a map/reduce run goes. Log gets what the job's code prints. Progress may be nil.
type Observer struct {
	Log      io.Writer
	Progress func(mr.Progress)
}

func (c Client) createMapReduce(ctx context.Context, job MapReduceJob) (broker.Run, string, error) {
	if size := job.Input.Size(); c.Store == "" && size > broker.MostStored {
		return broker.Run{}, "", fmt.Errorf("the input has %s, but %w", units.FormatSize(size), broker.ErrFull)
	}
	spec := job.Spec
	spec.Dir, spec.Inputs = message.WorkingDir(), len(job.Input.Files)
	unsent := newUnsent(nil, c.warnOfStage)
	for _, command := range spec.Commands() {
		unsent.check(command)
	}
	title := console.Fit(cmp.Or(spec.Program.File, spec.Program.Mapper, spec.Program.Reducer, spec.Program.Combiner), 200)
	return c.create(ctx, broker.Run{Kind: message.MapReduce, Title: title}, spec)
}

// submitSplits copies the input to the run's store, as fast as it can be read.
func (c Client) submitSplits(ctx context.Context, run broker.Run, job MapReduceJob) (broker.Run, error) {
	others, err := c.Broker.Slots(ctx, 0)
	if err != nil {
		return run, err
	}
	job.Input.CopyAll = true
	err = job.Input.Split(ctx, c.Broker.Blobs(run), max(job.Workers, c.Slots+others), func(split mr.Split) error {
		return c.Broker.Add(ctx, &run, []broker.Job{{Seq: run.Jobs + 1, Spec: message.Encode(split)}}, false, false)
	})
	if err == nil {
		err = c.Broker.Add(ctx, &run, nil, false, true)
	}
	return run, err
}

// giveUp closes a run whose submitter cannot go on. Part of an input is of no use, so that is freed.
func (c Client) giveUp(ctx context.Context, run broker.Run) {
	c.closeRun(ctx, run.ID, broker.RunCancelled)
	if !run.Sealed {
		ctx, done := broker.ForCleanup(ctx)
		defer done()
		_ = c.Broker.Blobs(run).Keep(ctx, nil) // pruning frees the rest
	}
}

// DetachMapReduce stores a job and its input, and leaves it to a worker to drive.
func (c Client) DetachMapReduce(ctx context.Context, job MapReduceJob) (broker.Run, error) {
	run, driver, err := c.createMapReduce(ctx, job)
	if err != nil {
		return run, err
	}
	_, leave := c.Broker.KeepDriving(ctx, run.ID, driver)
	defer leave()
	run, err = c.submitSplits(ctx, run, job)
	if err != nil {
		c.giveUp(ctx, run)
	}
	return run, err
}

// RunMapReduce is mr.Run through the broker. Unless this process is killed, the run ends with it.
func (c Client) RunMapReduce(ctx context.Context, job MapReduceJob, observer Observer) (broker.Run, mr.Output, error) {
	run, driver, err := c.createMapReduce(ctx, job)
	if err != nil {
		return run, mr.Output{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var submitter sync.WaitGroup
	var submitted broker.Run
	submitter.Go(func() {
		var err error
		submitted, err = c.submitSplits(ctx, run, job)
		if err != nil && !errors.Is(err, broker.ErrClosed) {
			cancel(err)
		}
	})
	output, err := c.await(ctx, run, driver, observer)
	cancel(nil)
	submitter.Wait()
	if err != nil {
		c.giveUp(ctx, submitted)
	}
	return run, output, err
}

// FollowMapReduce waits for the output of a run, and drives the run if nobody else does.
func (c Client) FollowMapReduce(ctx context.Context, run broker.Run, observer Observer) (mr.Output, error) {
	if run.Unfinished() != nil {
		new(notices).relay(ctx, c, run.ID)
		return c.outcome(ctx, run, observer.Log)
	}
	return c.await(ctx, run, "", observer)
}

// await drives the run from the start if it is given the submitter's name as the driver.
func (c Client) await(ctx context.Context, run broker.Run, submitter string, observer Observer) (mr.Output, error) {
	monitor, err := c.startMonitor(ctx, run.ID)
	if err != nil {
		return mr.Output{}, err
	}
	defer monitor.leave()
	for log := observer.Log; ; {
		if submitter != "" || run.Sealed && !run.Driven {
			tracking := coordinator.Coordinator{
				Broker: c.Broker, Run: run, Driver: cmp.Or(submitter, rand.Text()), Log: log, Progress: observer.Progress,
			}
			coordinated, err := tracking.Coordinate(ctx)
			if err != nil {
				return mr.Output{}, err
			} else if coordinated {
				log = nil // the log has been printed as it came
			}
		} else if err := c.observe(ctx, run, observer); err != nil {
			return mr.Output{}, err
		}
		run, err = c.Broker.Run(ctx, run.ID)
		if err != nil {
			return mr.Output{}, err
		}
		submitter = ""
		if run.Unfinished() != nil {
			return c.outcome(ctx, run, log)
		}
	}
}

// observe reports on a run that another process drives, and lets a moment pass.
func (c Client) observe(ctx context.Context, run broker.Run, observer Observer) error {
	if observer.Progress != nil {
		now, err := manage.Describe(ctx, c.Broker, run)
		if err != nil {
			return err
		}
		progress := mr.Progress{Phase: tracker.Map, Done: now.Done, Tasks: run.Jobs}
		if run.Sealed && now.Done >= run.Jobs {
			progress = mr.Progress{Phase: tracker.Reduce, Done: now.Done - run.Jobs, Tasks: now.Jobs - run.Jobs}
		}
		progress.Fraction = float64(progress.Done) / float64(max(progress.Tasks, 1))
		observer.Progress(progress)
	}
	return broker.Pause(ctx, broker.Beat/10)
}

// outcome reads that of a run which is over, and writes what its attempts printed to log, if set.
func (c Client) outcome(ctx context.Context, run broker.Run, log io.Writer) (mr.Output, error) {
	if log != nil {
		for record, err := range c.Broker.History(ctx, run.ID) {
			if err != nil {
				return mr.Output{}, err
			}
			report, _ := message.Decode[message.TaskReport](record.Report) // a damaged one has no log
			_, _ = log.Write(report.Log)                                   // not worth failing for
		}
	}
	switch run.Verdict {
	case broker.RunDone:
		return message.Decode[mr.Output](run.Summary)
	case broker.RunFailed:
		return mr.Output{}, errors.New(string(run.Summary))
	}
	return mr.Output{}, run.Unfinished()
}

// OutputStore returns the store from which to read a run's output. What a merge of very many parts
// writes goes to scratch.
func OutputStore(b *broker.Broker, run broker.Run, scratch shuffle.Store) shuffle.Store {
	return &overlay{Store: scratch, under: b.Blobs(run)}
}

type overlay struct {
	shuffle.Store
	under   shuffle.Store
	created sync.Map
}

func (o *overlay) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	o.created.Store(name, true)
	return o.Store.Create(ctx, name)
}

func (o *overlay) Open(ctx context.Context, name string, offset, size int64) (io.ReadCloser, error) {
	if _, own := o.created.Load(name); own {
		return o.Store.Open(ctx, name, offset, size)
	}
	return o.under.Open(ctx, name, offset, size)
}
