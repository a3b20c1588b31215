// Package cluster runs `hocket parallel` and `hocket mapreduce` on many machines, through a [broker].
//
// A submitter stores the jobs of a run, and any [Worker] makes their attempts. Neither engine is
// written again here. For commands, runner.Run gets an Executor that waits for a stored result. For
// map/reduce, mr.Run gets a Do that queues an attempt. Both can start over from what is stored, so a
// run outlives its submitter.
package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
)

// The kinds of run. They are stored, so their text never changes.
const (
	Parallel  = "parallel"
	MapReduce = "mapreduce"
)

// Client is one process's part in a run.
type Client struct {
	Broker *broker.Broker
	// Slots is how many of the run's jobs this process works on at once. It may be 0.
	Slots int
	// Store, if set, is a shared folder for a new run's data.
	Store string
	// MaxRunning, if not 0, is how many of a new run's jobs may run at once, on all workers together.
	MaxRunning int
	// Env names the variables that a new run's commands get from this process.
	Env []string
	// TempDir is that of this process's worker.
	TempDir string
	// JSON prints a line of JSON for each command, in place of its output.
	JSON bool
	// Say gets lines for the user, such as that there is no worker.
	Say func(line string)
	// Local, if set, stands in for runner.Local.
	Local Executors
}

// create stores a run with no jobs yet, and returns the name under which this process drives it.
func (c Client) create(ctx context.Context, run broker.Run, spec any) (_ broker.Run, driver string, err error) {
	if c.Store != "" {
		run.Folder, err = broker.NewFolder(c.Store)
		if err != nil {
			return run, "", err
		}
	}
	run.Spec, run.MaxRunning, driver = encode(spec), c.MaxRunning, rand.Text()
	run, err = c.Broker.Create(ctx, run, driver)
	return run, driver, err
}

// RunError says that a run came to no end of its own. Its text is complete.
type RunError string

func (e RunError) Error() string { return string(e) }

// unfinished explains why a run that has stopped lacks results, or returns nil if it goes on.
func unfinished(run broker.Run) error {
	switch {
	case run.Verdict != "" && !run.Sealed:
		return RunError(fmt.Sprintf("run %d was %s before all its input was read", run.ID, run.Verdict))
	case run.Verdict != "":
		return RunError(fmt.Sprintf("run %d was %s; `hocket jobs retry %[1]d` runs what is left", run.ID, run.Verdict))
	case run.Abandoned():
		return RunError(fmt.Sprintf("the submitter of run %d ended before all its input was read, after job %d; submit the rest anew", run.ID, run.Jobs))
	}
	return nil
}

// The stored forms are plain structs, which always encode.
func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func decode[T any](data []byte) (value T, err error) {
	if len(data) > 0 {
		err = json.Unmarshal(data, &value)
		if err != nil {
			err = fmt.Errorf("the broker holds damaged data: %w", err)
		}
	}
	return value, err
}

// everyBeat calls work now and at each heartbeat, on a goroutine, until stop is called or ctx ends.
func everyBeat(ctx context.Context, work func(context.Context)) (stop func()) {
	return every(ctx, broker.Beat, work)
}

func every(ctx context.Context, interval time.Duration, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var beating sync.WaitGroup
	beating.Go(func() {
		for ctx.Err() == nil {
			bounded, cancel := context.WithTimeout(ctx, broker.Lease)
			work(bounded)
			cancel()
			_ = broker.Pause(ctx, interval) // the loop checks ctx
		}
	})
	return func() {
		cancel()
		beating.Wait()
	}
}

const lastWordsWithin = 3 * time.Second

// outlast returns a context that ends a short while after ctx does, or with done.
func outlast(ctx context.Context) (_ context.Context, done func()) {
	longer, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(lastWordsWithin, func() { cancel(errNoAnswer) }) })
	return longer, func() {
		stop()
		cancel(nil)
	}
}

var errNoAnswer = errors.New("the broker does not answer")

// lastWords gives a short while to tidy up, even though ctx may have ended.
func lastWords(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(context.WithoutCancel(ctx), lastWordsWithin, errNoAnswer)
}

// errNotDriver ends the work of a process that no longer holds a run's lease.
var errNotDriver = errors.New("another process drives the run")

// drive renews the lease of a run until leave is called. The context ends if the lease is lost.
func drive(ctx context.Context, b *broker.Broker, run int64, driver string) (_ context.Context, leave func()) {
	driving, cancel := context.WithCancelCause(ctx)
	stop := everyBeat(driving, func(ctx context.Context) {
		if held, err := b.Drive(ctx, run, driver); err == nil && !held {
			cancel(errNotDriver)
		}
	})
	return driving, func() {
		stop()
		cancel(nil)
		ctx, done := lastWords(ctx)
		defer done()
		_ = b.Leave(ctx, run, driver) // otherwise the lease runs out
	}
}

// conclude closes a run that this process gives up, unless the run has come to its own end.
func (c Client) conclude(ctx context.Context, id int64, verdict broker.Verdict) {
	ctx, done := lastWords(ctx)
	defer done()
	run, err := c.Broker.Run(ctx, id)
	var status Status
	if err == nil && run.Sealed {
		status, err = Describe(ctx, c.Broker, run)
	}
	if err == nil && !status.Over() {
		err = c.Broker.Conclude(ctx, id, "", verdict, nil)
	}
	if err != nil {
		c.Say(fmt.Sprintf("run %d may go on (%v); end it with `hocket jobs cancel %[1]d`", id, err))
	}
}
