// Package cluster runs `hocket parallel` and `hocket mapreduce` on many machines, through a database.
// This package submits a run and follows it. Its folders are the other parts:
//
//   - broker keeps runs, jobs, leases and results in the database.
//   - message has the stored forms of jobs and results.
//   - worker makes the attempts.
//   - coordinator decides which tasks of map/reduce run.
//   - manage describes, retries, cancels and prunes runs.
//
// Neither engine is written again here. For commands, parallel.Run gets an Executor that waits for a
// stored result. For map/reduce, mr.Run gets a Do that queues an attempt. Both can start over from
// what is stored, so a run outlives its submitter.
package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/manage"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/cluster/worker"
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
	// Lease, if not 0, is how long the worker of a new run's job may be silent before another gets it.
	Lease time.Duration
	// Env names the variables that a new run's commands get from this process.
	Env []string
	// TempDir is that of this process's worker.
	TempDir string
	// JSON prints a line of JSON for each command, in place of its output.
	JSON bool
	// Say gets lines for the user, such as that there is no worker.
	Say func(line string)
	// Local, if set, stands in for runner.Local.
	Local worker.Executors
}

// create stores a run with no jobs yet, and returns the name under which this process drives it.
func (c Client) create(ctx context.Context, run broker.Run, spec any) (_ broker.Run, driver string, err error) {
	if c.Store != "" {
		run.Folder, err = broker.NewFolder(c.Store)
		if err != nil {
			return run, "", err
		}
	}
	run.Spec, run.MaxRunning, run.Lease = message.Encode(spec), c.MaxRunning, c.Lease
	driver = rand.Text()
	run, err = c.Broker.Create(ctx, run, driver)
	return run, driver, err
}

// closeRun closes a run that this process gives up, unless the run has come to its own end.
func (c Client) closeRun(ctx context.Context, id int64, verdict broker.Verdict) {
	ctx, done := broker.ForCleanup(ctx)
	defer done()
	run, err := c.Broker.Run(ctx, id)
	var status manage.Status
	if err == nil && run.Sealed {
		status, err = manage.Describe(ctx, c.Broker, run)
	}
	if err == nil && !status.Over() {
		err = c.Broker.CloseRun(ctx, id, "", verdict, nil)
	}
	if err != nil {
		c.Say(fmt.Sprintf("run %d may go on (%v); end it with `hocket jobs cancel %[1]d`", id, err))
	}
}
