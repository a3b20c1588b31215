package manage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
)

// The states of a job besides the outcomes of its attempts.
const (
	jobRunning = "running"
	// jobRetrying: its last attempt came to nothing, and it waits for another.
	jobRetrying = "retrying"
)

// JobStatus is a job that runs, or whose last attempt did not succeed. Its JSON is that of
// `hocket jobs show --json`.
type JobStatus struct {
	// Job is the number of a command, or that of a task within its Phase.
	Job     int           `json:"job"`
	Phase   tracker.Phase `json:"phase,omitempty"`
	Command string        `json:"command,omitempty"`
	State   string        `json:"state"`
	Worker  string        `json:"worker"`
	Started time.Time     `json:"started"`
	Seconds float64       `json:"seconds"`
	// Error says how the attempt ended, and Stdout and Stderr are the ends of what it printed.
	Error  string `json:"error,omitempty"`
	Stdout string `json:"stdout,omitempty"`
	Stderr string `json:"stderr,omitempty"`
}

// Show returns a run's running jobs, and then up to most of those that failed or were cancelled. more
// says that there are others.
func Show(ctx context.Context, b *broker.Broker, run broker.Run, most int) (jobs []JobStatus, more bool, err error) {
	running, err := b.Running(ctx, run.ID)
	if err != nil {
		return nil, false, err
	}
	now, err := b.Now(ctx)
	if err != nil {
		return nil, false, err
	}
	jobs = []JobStatus{}
	for _, attempt := range running {
		job, err := statusOf(ctx, b, run, broker.Record{
			Seq: attempt.Seq, Outcome: jobRunning, Worker: attempt.Worker,
			Started: attempt.Started, Ended: broker.Time{Time: now},
		})
		if err != nil {
			return nil, false, err
		}
		jobs = append(jobs, job)
	}
	for record, err := range b.Failures(ctx, run.ID) {
		if err != nil {
			return nil, false, err
		}
		if slices.ContainsFunc(running, func(a broker.Attempt) bool { return a.Seq == record.Seq }) {
			continue
		}
		if len(jobs)-len(running) == most {
			return jobs, true, nil
		}
		job, err := statusOf(ctx, b, run, record)
		if err != nil {
			return nil, false, err
		}
		if !record.Counts && run.Verdict == "" {
			job.State = jobRetrying
		}
		jobs = append(jobs, job)
	}
	return jobs, false, nil
}

func statusOf(ctx context.Context, b *broker.Broker, run broker.Run, record broker.Record) (JobStatus, error) {
	job := JobStatus{
		Job: record.Seq, State: string(record.Outcome), Worker: record.Worker,
		Started: record.Started.Time, Seconds: record.Ended.Sub(record.Started.Time).Seconds(),
	}
	if record.Outcome == broker.Lost {
		job.Error = "its worker fell silent"
	}
	if run.Kind == message.MapReduce {
		task := message.TaskOf(record.Seq)
		report, err := message.Decode[message.TaskReport](record.Report)
		job.Job, job.Phase, job.Error = task.Index+1, task.Phase, cmp.Or(job.Error, report.Error)
		job.Stderr = string(report.Log[max(len(report.Log)-message.TailSize, 0):])
		return job, err
	}
	spec, report, err := CommandOf(ctx, b, run, record)
	if err != nil {
		return job, err
	}
	job.Command = report.Fill(string(spec.Command))
	if record.Outcome == broker.Failed && len(record.Report) > 0 {
		job.Error = report.Result(time.Time{}).String()
	}
	job.Stdout, job.Stderr = report.Stdout.Tail(ctx, b.Blobs(run)), report.Stderr.Tail(ctx, b.Blobs(run))
	return job, nil
}

func CommandOf(ctx context.Context, b *broker.Broker, run broker.Run, record broker.Record) (
	spec message.CommandJob, report message.CommandReport, err error,
) {
	stored, err := b.Job(ctx, run.ID, record.Seq)
	if err == nil {
		spec, err = message.Decode[message.CommandJob](stored.Spec)
	}
	if err == nil {
		report, err = message.Decode[message.CommandReport](record.Report)
	}
	return spec, report, err
}
