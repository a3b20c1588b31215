package parallel

import (
	"context"

	"github.com/hocket-dev/hocket/core/pool"
)

// task is a job from its first start until it has been printed.
type task struct {
	Job
	ticket         pool.Ticket
	slot           int
	cancel         context.CancelCauseFunc
	stdout, stderr stream
	sent           int64

	// The end of the latest attempt.
	outcome Outcome
	err     error

	// finished: the outcome counts, because the job was not stopped early.
	opened, over, finished bool
}

func (t *task) command() string { return inSlot(t.Command, t.slot) }

// attempt runs the job once, and blocks until it is over.
func (t *task) attempt(ctx context.Context, execute Executor) {
	tag := inSlot(t.Tag, t.slot)
	t.stdout.restart(tag)
	t.stderr.restart(tag)
	t.outcome, t.err = execute(ctx, t.Job, t.slot, &t.stdout, &t.stderr)
	if t.outcome.Slot != 0 {
		tag = inSlot(t.Tag, t.outcome.Slot)
		t.stdout.retag(tag)
		t.stderr.retag(tag)
	}
}
