package parallel

import (
	"context"
	"time"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/internal/parallel/template"
)

// task is a job from its first start until it has been printed.
type task struct {
	Job
	ticket         pool.Ticket
	slot           int
	cancel         context.CancelCauseFunc
	stdout, stderr stream
	sent           int64
	// began is when the latest attempt started. evicted: it was told to stop, for lack of memory.
	began            time.Duration
	running, evicted bool

	// The end of the latest attempt.
	outcome Outcome
	err     error

	// finished: the outcome counts, because the job was not stopped early.
	opened, over, finished bool
}

func (t *task) command() string { return template.InSlot(t.Command, t.slot) }

// attempt runs the job once, and blocks until it is over.
func (t *task) attempt(ctx context.Context, execute Executor) {
	tag := template.InSlot(t.Tag, t.slot)
	t.stdout.restart(tag)
	t.stderr.restart(tag)
	t.outcome, t.err = execute(ctx, t.Job, t.slot, &t.stdout, &t.stderr)
	if t.outcome.Slot != 0 {
		tag = template.InSlot(t.Tag, t.outcome.Slot)
		t.stdout.retag(tag)
		t.stderr.retag(tag)
	}
}
