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
	// Retrying: its last attempt came to nothing, and it waits for another.
	Retrying = "retrying"
)

// Attempt is one at a job. Its JSON is that of `hocket jobs show --json`.
type Attempt struct {
	// Job is the number of a command, or that of a task within its Phase.
	Job   int           `json:"job"`
	Phase tracker.Phase `json:"phase,omitempty"`
	// Number counts the job's attempts from 1.
	Number  int       `json:"attempt"`
	Command string    `json:"command,omitempty"`
	State   string    `json:"state"`
	Worker  string    `json:"worker"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	// Error says why an attempt ended that did not succeed. Stdout and Stderr are the ends of what it printed.
	Error  string `json:"error,omitempty"`
	Stdout string `json:"stdout,omitempty"`
	Stderr string `json:"stderr,omitempty"`
}

// Details are the attempts of a run.
type Details struct {
	// Jobs has the latest attempt of each job that runs, and then of each that has not succeeded.
	Jobs []Attempt `json:"jobs"`
	// Attempts has every attempt of those jobs, then of the jobs that needed several, then of the rest.
	Attempts []Attempt `json:"attempts"`
	// More says that jobs were left out.
	More bool `json:"-"`
}

// Show describes the attempts of a run's running jobs, and of up to most others.
func Show(ctx context.Context, b *broker.Broker, run broker.Run, most int) (Details, error) {
	details := Details{Jobs: []Attempt{}, Attempts: []Attempt{}}
	jobs, err := runningJobs(ctx, b, run.ID)
	if err != nil {
		return details, err
	}
	ended, err := endedJobs(ctx, b, run.ID, jobs, most+1)
	if err != nil {
		return details, err
	}
	details.More = len(ended) > most
	describer := describer{broker: b, run: run}
	for _, records := range slices.Concat(jobs, ended[:min(len(ended), most)]) {
		failure, failed := broker.LastFailure(records)
		running := records[len(records)-1].Outcome == jobRunning
		for i, record := range records {
			attempt, err := describer.describe(ctx, record, true)
			if err != nil {
				return details, err
			}
			attempt.Number = i + 1
			details.Attempts = append(details.Attempts, attempt)
			if failed && !running && record.ID == failure.ID {
				if !record.Counts && run.Verdict == "" {
					attempt.State = Retrying
				}
				details.Jobs = append(details.Jobs, attempt)
			} else if record.Outcome == jobRunning {
				details.Jobs = append(details.Jobs, attempt)
			}
		}
	}
	return details, nil
}

// runningJobs returns the records of each job that runs, and after those one for each attempt under way.
func runningJobs(ctx context.Context, b *broker.Broker, run int64) (jobs [][]broker.Record, err error) {
	running, err := b.Running(ctx, run)
	if err != nil {
		return nil, err
	}
	now, err := b.Now(ctx)
	if err != nil {
		return nil, err
	}
	for i, a := range running {
		if i == 0 || running[i-1].Seq != a.Seq {
			records, err := b.Records(ctx, run, nil, a.Seq, a.Seq)
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, records)
		}
		last := &jobs[len(jobs)-1]
		if !slices.ContainsFunc(*last, func(r broker.Record) bool { return r.ID == a.ID }) { // it may have just ended
			*last = append(*last, broker.Record{
				Seq: a.Seq, ID: a.ID, Outcome: jobRunning, Worker: a.Worker, Started: a.Started, Ended: broker.Time{Time: now},
			})
		}
	}
	return jobs, nil
}

// endedJobs returns the records of up to most jobs besides those that run, in the order of [Details.Attempts].
func endedJobs(ctx context.Context, b *broker.Broker, run int64, running [][]broker.Record, most int) ([][]broker.Record, error) {
	listed := map[int]bool{}
	for _, records := range running {
		listed[records[0].Seq] = true
	}
	var failed, others [][]broker.Record
	for records, err := range b.Troubled(ctx, run) {
		if err != nil || len(failed) == most {
			return failed, err
		}
		_, isFailed := broker.LastFailure(records)
		switch {
		case listed[records[0].Seq]:
		case isFailed:
			failed = append(failed, records)
		case len(others) < most:
			others = append(others, records)
		}
		listed[records[0].Seq] = true
	}
	jobs := slices.Concat(failed, others)
	for record, err := range b.History(ctx, run) {
		if err != nil || len(jobs) >= most {
			return jobs, err
		}
		if !listed[record.Seq] {
			jobs = append(jobs, []broker.Record{record})
		}
	}
	return jobs, nil
}

// describer puts the records of a run into words. It is quickest with jobs in order.
type describer struct {
	broker *broker.Broker
	run    broker.Run
	// page has the jobs that were read last.
	page []broker.Job
}

// reasons stand in where a record has none, as before schema 3.
var reasons = map[broker.Outcome]string{
	broker.Lost:      "its worker was silent for longer than the lease",
	broker.Returned:  "its worker gave it back",
	broker.Cancelled: "it was cancelled",
}

// describe leaves the attempt's Number out, and unless withOutput also what it printed.
func (d *describer) describe(ctx context.Context, record broker.Record, withOutput bool) (Attempt, error) {
	attempt := Attempt{
		Job: record.Seq, State: string(record.Outcome), Worker: record.Worker, Error: cmp.Or(record.Reason, reasons[record.Outcome]),
		Started: record.Started.Time, Seconds: record.Ended.Sub(record.Started.Time).Seconds(),
	}
	withOutput = withOutput && record.Outcome != broker.Done
	if d.run.Kind == message.MapReduce {
		task := message.TaskOf(record.Seq)
		report, err := message.Decode[message.TaskReport](record.Report)
		attempt.Job, attempt.Phase, attempt.Error = task.Index+1, task.Phase, cmp.Or(attempt.Error, report.Error)
		if withOutput {
			attempt.Stderr = string(report.Log[max(len(report.Log)-message.TailSize, 0):])
		}
		return attempt, err
	}
	job, err := d.job(ctx, record.Seq)
	if err != nil {
		return attempt, err
	}
	report, err := message.Decode[message.CommandReport](record.Report)
	attempt.Command = report.Fill(string(job.Command))
	if record.Outcome == broker.Failed && len(record.Report) > 0 {
		attempt.Error = report.Result(time.Time{}).String()
	}
	if store := d.broker.Blobs(d.run); withOutput {
		attempt.Stdout, attempt.Stderr = report.Stdout.Tail(ctx, store), report.Stderr.Tail(ctx, store)
	}
	return attempt, err
}

func (d *describer) job(ctx context.Context, seq int) (job message.CommandJob, err error) {
	at, found := slices.BinarySearchFunc(d.page, seq, func(job broker.Job, seq int) int { return cmp.Compare(job.Seq, seq) })
	if !found {
		at = 0
		d.page, err = d.broker.Jobs(ctx, d.run.ID, seq-1)
		if err != nil || len(d.page) == 0 {
			return job, cmp.Or(err, broker.ErrClosed) // it is being pruned
		}
	}
	return message.Decode[message.CommandJob](d.page[at].Spec)
}
