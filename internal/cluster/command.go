package cluster

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/parallel"
	"github.com/hocket-dev/hocket/internal/parallel/template"
	"github.com/hocket-dev/hocket/internal/system/proc"
)

// The stored forms of `hocket parallel`. Text that need not be UTF-8 is kept as bytes.

// commandRun is the Spec of a run.
type commandRun struct {
	Shell     string        `json:"shell"`
	Dir       []byte        `json:"dir,omitempty"`
	Env       [][]byte      `json:"env,omitempty"`
	Timeout   time.Duration `json:"timeout,omitempty"`
	Delay     time.Duration `json:"delay,omitempty"`
	Halt      string        `json:"halt,omitempty"`
	KeepOrder bool          `json:"keepOrder,omitempty"`
	Echo      bool          `json:"echo,omitempty"`
}

// paced says that whether or when a job starts depends on the others. Such jobs are queued one by
// one, by whoever follows the run.
func (r commandRun) paced() bool { return r.Halt != "" || r.Delay > 0 }

// commandJob is the Spec of a job.
type commandJob struct {
	Command []byte   `json:"command"`
	Dir     []byte   `json:"dir,omitempty"`
	Stdin   *payload `json:"stdin,omitempty"`
	Tag     []byte   `json:"tag,omitempty"`
	Results []byte   `json:"results,omitempty"`
	Digest  string   `json:"digest,omitempty"`
	Refusal string   `json:"refusal,omitempty"`
}

func storeJob(ctx context.Context, store shuffle.Store, job parallel.Job) (broker.Job, error) {
	stored := commandJob{[]byte(job.Command), []byte(job.Dir), nil, []byte(job.Tag), []byte(job.Results), job.Digest, job.Refusal}
	if job.Stdin != nil {
		writer := payloadWriter{ctx: ctx, store: store, name: fmt.Sprint("stdin-", job.Seq)}
		_, _ = writer.Write(job.Stdin) // finish gives the error
		stdin, err := writer.finish()
		if err != nil {
			return broker.Job{}, err
		}
		stored.Stdin = &stdin
	}
	return broker.Job{Seq: job.Seq, Spec: encode(stored)}, nil
}

// job leaves out the input.
func (j commandJob) job(seq int) parallel.Job {
	return parallel.Job{
		Seq: seq, Command: string(j.Command), Dir: string(j.Dir), Tag: string(j.Tag), Results: string(j.Results),
		Digest: j.Digest, Refusal: j.Refusal,
	}
}

// commandReport is the Report of an attempt.
type commandReport struct {
	Code      int           `json:"code,omitempty"`
	Signal    int           `json:"signal,omitempty"`
	TimedOut  bool          `json:"timedOut,omitempty"`
	Leftovers bool          `json:"leftovers,omitempty"`
	Runtime   time.Duration `json:"runtime,omitempty"`
	Slot      int           `json:"slot,omitempty"`
	Stdout    payload       `json:"stdout,omitzero"`
	Stderr    payload       `json:"stderr,omitzero"`
}

func (r commandReport) result(started time.Time) proc.Result {
	return proc.Result{
		Code: r.Code, Signal: syscall.Signal(r.Signal), Stopped: r.TimedOut, TimedOut: r.TimedOut, Leftovers: r.Leftovers,
		Started: started, Runtime: r.Runtime,
	}
}

// fill puts the attempt's slot into a job's text.
func (r commandReport) fill(text string) string {
	return strings.ReplaceAll(text, template.Slot, strconv.Itoa(r.Slot))
}

// mishap reports a job that failed through no exit status of its own.
func mishap(seq int, cause any) commandReport {
	return commandReport{Code: parallel.StatusError, Slot: 1, Stderr: payload{Data: fmt.Appendf(nil, "hocket: job %d: %v\n", seq, cause)}}
}

// reportOf reads a record. One that has no report is told in words.
func reportOf(record broker.Record) (commandReport, error) {
	switch {
	case record.Outcome == broker.Lost:
		return mishap(record.Seq, "every attempt lost its worker, the last being "+record.Worker+"; does the job kill it, or use up its memory?"), nil
	case len(record.Report) == 0:
		return mishap(record.Seq, fmt.Sprintf("%s on worker %s; see that worker's log", record.Outcome, record.Worker)), nil
	}
	return decode[commandReport](record.Report)
}

// commands runs the jobs of one run on this machine.
type commands struct {
	// dir is the submitter's folder, if this machine has it.
	dir     string
	store   shuffle.Store
	execute parallel.Executor
	// timed applies the run's time-out, and is nil without one.
	timed *pool.Pool
}

func (w *Worker) commandAttempter(ctx context.Context, run broker.Run) (attempter, error) {
	spec, err := decode[commandRun](run.Spec)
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
	c := commands{dir: dir, store: w.broker.Blobs(run), execute: w.Local(spec.Shell, env...)}
	if spec.Timeout > 0 {
		c.timed = pool.New(pool.Config{Workers: math.MaxInt, Timeout: spec.Timeout})
	}
	return c.attempt, nil
}

func (c commands) attempt(ctx context.Context, attempt broker.Attempt, slot int) (broker.Outcome, []byte) {
	report, stopped, err := c.run(ctx, attempt, slot)
	if (stopped || err != nil) && ctx.Err() != nil {
		return broker.Returned, encode(report)
	}
	if err != nil {
		report = mishap(attempt.Seq, err)
	}
	if !report.result(time.Time{}).OK() {
		return broker.Failed, encode(report)
	}
	return broker.Done, encode(report)
}

func (c commands) run(ctx context.Context, attempt broker.Attempt, slot int) (report commandReport, stopped bool, err error) {
	job, err := c.load(ctx, attempt)
	if err != nil {
		return report, false, err
	}
	storing, done := outlast(ctx) // a job that is stopped keeps what it had printed
	defer done()
	stdout := &payloadWriter{ctx: storing, store: c.store, name: fmt.Sprint("stdout-", attempt.ID)}
	stderr := &payloadWriter{ctx: storing, store: c.store, name: fmt.Sprint("stderr-", attempt.ID)}
	outcome, err := c.executeInTime(ctx, job, slot, stdout, stderr)
	report = commandReport{
		Code: outcome.Code, Signal: int(outcome.Signal), TimedOut: outcome.TimedOut, Leftovers: outcome.Leftovers, Runtime: outcome.Runtime, Slot: slot,
	}
	var stdoutErr, stderrErr error
	report.Stdout, stdoutErr = stdout.finish()
	report.Stderr, stderrErr = stderr.finish()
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
	spec, err := decode[commandJob](attempt.Spec)
	job := spec.job(attempt.Seq)
	if c.dir != "" && !filepath.IsAbs(job.Dir) {
		job.Dir = filepath.Join(c.dir, job.Dir)
	}
	if err != nil || spec.Stdin == nil {
		return job, err
	}
	stdin := bytes.NewBuffer(make([]byte, 0, spec.Stdin.size()+bytes.MinRead))
	err = spec.Stdin.copyTo(ctx, c.store, stdin)
	job.Stdin = stdin.Bytes()
	return job, err
}
