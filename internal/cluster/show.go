package cluster

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
)

// The states of a job besides the outcomes of its attempts.
const (
	jobRunning = "running"
	// jobRetrying: its last attempt came to nothing, and it waits for another.
	jobRetrying = "retrying"
)

// tailSize is how much of the end of a job's output a [JobStatus] has.
const tailSize = 2000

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
	for record, err := range setbacks(ctx, b, run.ID) {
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
	if run.Kind == MapReduce {
		task := taskOf(record.Seq)
		report, err := decode[taskReport](record.Report)
		job.Job, job.Phase, job.Error = task.Index+1, task.Phase, cmp.Or(job.Error, report.Error)
		job.Stderr = string(report.Log[max(len(report.Log)-tailSize, 0):])
		return job, err
	}
	spec, report, err := commandOf(ctx, b, run, record)
	if err != nil {
		return job, err
	}
	job.Command = report.fill(string(spec.Command))
	if record.Outcome == broker.Failed && len(record.Report) > 0 {
		job.Error = report.result(time.Time{}).String()
	}
	job.Stdout, job.Stderr = report.Stdout.tail(ctx, b.Blobs(run)), report.Stderr.tail(ctx, b.Blobs(run))
	return job, nil
}

func commandOf(ctx context.Context, b *broker.Broker, run broker.Run, record broker.Record) (
	spec commandJob, report commandReport, err error,
) {
	stored, err := b.Job(ctx, run.ID, record.Seq)
	if err == nil {
		spec, err = decode[commandJob](stored.Spec)
	}
	if err == nil {
		report, err = decode[commandReport](record.Report)
	}
	return spec, report, err
}

// PrintAttempt prints all that a command printed in its last attempt, however that ended. With
// c.JSON, it prints that as `hocket jobs results` does.
func (c Client) PrintAttempt(ctx context.Context, run broker.Run, seq int, stdout, stderr io.Writer) error {
	records, err := c.Broker.Records(ctx, run.ID, nil, seq, seq)
	if err != nil {
		return err
	} else if len(records) == 0 {
		return fmt.Errorf("run %d has no job %d that has ended; `hocket jobs show %[1]d` lists those that run",
			run.ID, seq)
	}
	record := records[len(records)-1]
	spec, report, err := commandOf(ctx, c.Broker, run, record)
	store := c.Broker.Blobs(run)
	switch {
	case err != nil:
		return err
	case len(record.Report) == 0:
		return fmt.Errorf("job %d was %s, and worker %s has handed in no output", seq, record.Outcome, record.Worker)
	case c.JSON:
		return writeJSONLine(ctx, store, spec.job(seq), record, report, stdout)
	}
	return cmp.Or(report.Stdout.copyTo(ctx, store, stdout), report.Stderr.copyTo(ctx, store, stderr))
}

// nameSetbacks says which of a run's commands failed, and which were cancelled as they ran.
func (c Client) nameSetbacks(ctx context.Context, run broker.Run) error {
	var failed, cancelled []int
	for record, err := range setbacks(ctx, c.Broker, run.ID) {
		switch {
		case err != nil:
			return err
		case record.Counts:
			failed = append(failed, record.Seq)
		case record.Outcome == broker.Cancelled && run.Verdict != "":
			cancelled = append(cancelled, record.Seq)
		}
	}
	if len(failed) > 0 {
		c.Say(fmt.Sprintf("%s failed; `hocket jobs show %d` says how", nameJobs(failed), run.ID))
	}
	if len(cancelled) > 0 {
		c.Say(fmt.Sprintf("%s did not finish; `hocket jobs show %d %d` prints what job %[3]d had printed",
			nameJobs(cancelled), run.ID, cancelled[0]))
	}
	return nil
}

// nameJobs gives "job 3", "jobs 3, 4 and 7", or the first few and a count.
func nameJobs(seqs []int) string {
	const most = 20
	names := strings.Fields(strings.Trim(fmt.Sprint(seqs[:min(len(seqs), most)]), "[]"))
	if len(seqs) == 1 {
		return "job " + names[0]
	} else if len(seqs) > most {
		names = append(names, fmt.Sprint(len(seqs)-most, " more"))
	}
	return "jobs " + strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}
