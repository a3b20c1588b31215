package message

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/parallel"
	"github.com/hocket-dev/hocket/internal/parallel/template"
	"github.com/hocket-dev/hocket/internal/system/proc"
)

// The stored forms of `hocket parallel`. Text that need not be UTF-8 is kept as bytes.

// CommandRun is the Spec of a run.
type CommandRun struct {
	Shell     string        `json:"shell"`
	Dir       []byte        `json:"dir,omitempty"`
	Env       [][]byte      `json:"env,omitempty"`
	Timeout   time.Duration `json:"timeout,omitempty"`
	TermSeq   string        `json:"termSeq,omitempty"`
	Delay     time.Duration `json:"delay,omitempty"`
	Halt      string        `json:"halt,omitempty"`
	KeepOrder bool          `json:"keepOrder,omitempty"`
	Echo      bool          `json:"echo,omitempty"`
}

// Paced says that whether or when a job starts depends on the others. Such jobs are queued one by
// one, by whoever follows the run.
func (r CommandRun) Paced() bool { return r.Halt != "" || r.Delay > 0 }

// CommandJob is the Spec of a job.
type CommandJob struct {
	Command []byte   `json:"command"`
	Dir     []byte   `json:"dir,omitempty"`
	Stdin   *Payload `json:"stdin,omitempty"`
	Tag     []byte   `json:"tag,omitempty"`
	Results []byte   `json:"results,omitempty"`
	Digest  string   `json:"digest,omitempty"`
	Refusal string   `json:"refusal,omitempty"`
}

// Job leaves out the input.
func (j CommandJob) Job(seq int) parallel.Job {
	return parallel.Job{
		Seq: seq, Command: string(j.Command), Dir: string(j.Dir), Tag: string(j.Tag), Results: string(j.Results),
		Digest: j.Digest, Refusal: j.Refusal,
	}
}

// StoreJob gives the stored form of a job. A big input goes to store.
func StoreJob(ctx context.Context, store shuffle.Store, job parallel.Job) (broker.Job, error) {
	stored := CommandJob{[]byte(job.Command), []byte(job.Dir), nil, []byte(job.Tag), []byte(job.Results), job.Digest, job.Refusal}
	if job.Stdin != nil {
		writer := NewPayloadWriter(ctx, store, fmt.Sprint("stdin-", job.Seq))
		_, _ = writer.Write(job.Stdin) // finish gives the error
		stdin, err := writer.Finish()
		if err != nil {
			return broker.Job{}, err
		}
		stored.Stdin = &stdin
	}
	return broker.Job{Seq: job.Seq, Spec: Encode(stored)}, nil
}

// CommandReport is the Report of an attempt.
type CommandReport struct {
	Code      int           `json:"code,omitempty"`
	Signal    int           `json:"signal,omitempty"`
	TimedOut  bool          `json:"timedOut,omitempty"`
	Leftovers bool          `json:"leftovers,omitempty"`
	Runtime   time.Duration `json:"runtime,omitempty"`
	Slot      int           `json:"slot,omitempty"`
	Stdout    Payload       `json:"stdout,omitzero"`
	Stderr    Payload       `json:"stderr,omitzero"`
}

func (r CommandReport) Result(started time.Time) proc.Result {
	return proc.Result{
		Code: r.Code, Signal: syscall.Signal(r.Signal), Stopped: r.TimedOut, TimedOut: r.TimedOut, Leftovers: r.Leftovers,
		Started: started, Runtime: r.Runtime,
	}
}

// Fill puts the attempt's slot into a job's text.
func (r CommandReport) Fill(text string) string {
	return strings.ReplaceAll(text, template.Slot, strconv.Itoa(r.Slot))
}

// ErrorReport reports a job that failed through no exit status of its own.
func ErrorReport(seq int, cause any) CommandReport {
	return CommandReport{Code: parallel.StatusError, Slot: 1, Stderr: Payload{Data: fmt.Appendf(nil, "hocket: job %d: %v\n", seq, cause)}}
}

// ReportOf reads a record. One that has no report is told in words.
func ReportOf(record broker.Record) (CommandReport, error) {
	switch {
	case record.Outcome == broker.Lost:
		return ErrorReport(record.Seq, "every attempt lost its worker, the last being "+record.Worker+"; does the job kill it, or use up its memory?"), nil
	case record.Reason != "":
		return ErrorReport(record.Seq, record.Reason), nil
	case len(record.Report) == 0:
		return ErrorReport(record.Seq, fmt.Sprintf("%s on worker %s; see that worker's log", record.Outcome, record.Worker)), nil
	}
	return Decode[CommandReport](record.Report)
}
