package manage

import (
	"context"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/message"
)

// The states of a run that has no verdict. One that has is in the state of that name.
const (
	stateWaiting = "waiting"
	stateRunning = "running"
	// stateIncomplete: its submitter ended before it had read all the input.
	stateIncomplete = "incomplete"
)

// Status is how a run stands. Its JSON is that of `hocket jobs --json`.
type Status struct {
	ID    int64  `json:"id"`
	Kind  string `json:"kind"`
	Title string `json:"title"`
	State string `json:"state"`
	// Jobs counts those submitted so far. For map/reduce, it counts the tasks of both phases.
	Jobs int `json:"jobs"`
	broker.Tally
	Submitted time.Time `json:"submitted"`
	// Ended is zero until the run is over.
	Ended time.Time `json:"ended,omitzero"`
	Error string    `json:"error,omitempty"`
}

// Over tells whether nothing more will happen in the run, unless it is retried.
func (s Status) Over() bool { return !s.Ended.IsZero() }

// Describe finds out how a run stands.
func Describe(ctx context.Context, b *broker.Broker, run broker.Run) (status Status, err error) {
	status = Status{ID: run.ID, Kind: run.Kind, Title: run.Title, Jobs: run.Jobs, Submitted: run.Created.Time}
	status.Tally, err = b.Tally(ctx, run.ID)
	if err != nil {
		return status, err
	}
	allRan := run.Kind == message.Parallel && status.Done+status.Failed >= run.Jobs
	if run.Kind == message.MapReduce {
		spec, err := message.SpecOf(run)
		if err != nil {
			return status, err
		}
		status.Jobs += spec.Settings.Reducers
	}
	last := run.Created.Time
	if status.Latest.After(last) {
		last = status.Latest.Time
	}
	switch {
	case run.Verdict != "":
		status.State, status.Ended = string(run.Verdict), run.Closed.Time
	case run.Abandoned() && (allRan || run.Kind == message.MapReduce):
		status.State, status.Ended = stateIncomplete, last
	case allRan && run.Sealed && status.Failed > 0:
		status.State, status.Ended = string(broker.RunFailed), last
	case allRan && run.Sealed:
		status.State, status.Ended = string(broker.RunDone), last
	case status.Running > 0:
		status.State = stateRunning
	default:
		status.State = stateWaiting
	}
	if run.Verdict == broker.RunFailed {
		status.Error = string(run.Summary)
	}
	return status, nil
}

// Latest describes the latest runs, oldest first.
func Latest(ctx context.Context, b *broker.Broker, most int) ([]Status, error) {
	runs, err := b.Runs(ctx, most)
	statuses := make([]Status, len(runs))
	for i := 0; i < len(runs) && err == nil; i++ {
		statuses[i], err = Describe(ctx, b, runs[i])
	}
	return statuses, err
}
