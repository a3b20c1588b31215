package worker

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/parallel"
	"github.com/hocket-dev/hocket/internal/system/proc"
)

// commands runs the jobs of one run on this machine.
type commands struct {
	// dir is the submitter's folder, if this machine has it.
	dir     string
	store   shuffle.Store
	execute parallel.Executor
	// stopTime is how long a job may take to stop.
	stopTime time.Duration
	// timed applies the run's time-out, and is nil without one.
	timed *pool.Pool
}

func (w *Worker) commandRunner(ctx context.Context, run broker.Run) (runner, error) {
	spec, err := message.Decode[message.CommandRun](run.Spec)
	if err != nil {
		return nil, err
	}
	// The same shell may live at another path here.
	if _, err := exec.LookPath(spec.Shell); err != nil {
		if path, err := exec.LookPath(filepath.Base(spec.Shell)); err == nil {
			spec.Shell = path
		}
	}
	env := make([]string, len(spec.Env))
	for i, entry := range spec.Env {
		env[i] = string(entry)
	}
	dir := w.dirHere(ctx, run.ID, spec.Dir)
	stop := w.TermSeq
	if spec.TermSeq != "" {
		if err := stop.Set(spec.TermSeq); err != nil {
			return nil, err
		}
	}
	c := commands{dir: dir, store: w.broker.Blobs(run), execute: w.Local(spec.Shell, stop, env...), stopTime: stop.Duration()}
	if spec.Timeout > 0 {
		c.timed = pool.New(pool.Config{Workers: math.MaxInt, Timeout: spec.Timeout})
	}
	return c.attempt, nil
}

func (c commands) attempt(ctx context.Context, attempt broker.Attempt, slot int) (broker.Outcome, []byte) {
	report, stopped, err := c.run(ctx, attempt, slot)
	if (stopped || err != nil) && ctx.Err() != nil {
		return broker.Returned, message.Encode(report)
	}
	if err != nil {
		report = message.ErrorReport(attempt.Seq, err)
	}
	if !report.Result(time.Time{}).OK() {
		return broker.Failed, message.Encode(report)
	}
	return broker.Done, message.Encode(report)
}

func (c commands) run(ctx context.Context, attempt broker.Attempt, slot int) (report message.CommandReport, stopped bool, err error) {
	job, err := c.load(ctx, attempt)
	if err != nil {
		return report, false, err
	}
	storing, done := broker.WithGrace(ctx, c.stopTime) // a job that is stopped keeps what it had printed
	defer done()
	stdout := message.NewPayloadWriter(storing, c.store, fmt.Sprint("stdout-", attempt.ID))
	stderr := message.NewPayloadWriter(storing, c.store, fmt.Sprint("stderr-", attempt.ID))
	outcome, err := c.executeInTime(ctx, job, slot, stdout, stderr)
	report = message.CommandReport{
		Code: outcome.Code, Signal: int(outcome.Signal), TimedOut: outcome.TimedOut, Leftovers: outcome.Leftovers, Runtime: outcome.Runtime, Slot: slot,
	}
	var stdoutErr, stderrErr error
	report.Stdout, stdoutErr = stdout.Finish()
	report.Stderr, stderrErr = stderr.Finish()
	return report, outcome.Stopped, cmp.Or(stdoutErr, stderrErr, err)
}

func (c commands) executeInTime(ctx context.Context, job parallel.Job, slot int, stdout, stderr io.Writer) (parallel.Outcome, error) {
	if c.timed == nil {
		return c.execute(ctx, job, slot, stdout, stderr)
	}
	outcome := parallel.Outcome{Result: proc.Result{Stopped: true}} // if ctx ends before the job starts
	var failure error
	future, err := pool.Submit(ctx, c.timed, func(ctx context.Context) (struct{}, error) {
		outcome, failure = c.execute(ctx, job, slot, stdout, stderr)
		return struct{}{}, nil
	})
	if err != nil {
		return outcome, err
	}
	<-future.Done()
	return outcome, failure
}

func (c commands) load(ctx context.Context, attempt broker.Attempt) (parallel.Job, error) {
	spec, err := message.Decode[message.CommandJob](attempt.Spec)
	job := spec.Job(attempt.Seq)
	if c.dir != "" && !filepath.IsAbs(job.Dir) {
		job.Dir = filepath.Join(c.dir, job.Dir)
	}
	if err != nil || spec.Stdin == nil {
		return job, err
	}
	stdin := bytes.NewBuffer(make([]byte, 0, spec.Stdin.Len()+bytes.MinRead))
	err = spec.Stdin.CopyTo(ctx, c.store, stdin)
	job.Stdin = stdin.Bytes()
	return job, err
}
