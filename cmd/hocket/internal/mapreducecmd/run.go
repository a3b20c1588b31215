package mapreducecmd

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/system/signals"
)

const (
	// Room for the runtime itself, on top of --memory.
	mapreduceOverhead = 32 << 20
	// How long an interrupted job may take to stop. Nothing can stop a built-in of JavaScript.
	mapreducePatience = 5 * time.Second
)

// run reports on perform, which does the work and delivers the results.
func (job *mapreduceJob) run(ctx context.Context, perform func(context.Context) error) (err error) {
	ctx, stop := signals.Interruptible(ctx, signals.Children)
	defer stop()
	defer context.AfterFunc(ctx, func() {
		time.Sleep(mapreducePatience)
		os.Exit(base.ExitInterrupted)
	})()
	job.tuneCollector()
	job.report, err = startMapreduceReport(job)
	if err != nil {
		return err
	}
	err = perform(ctx)
	switch {
	case err == nil, errors.As(err, new(base.ExitError)):
	case ctx.Err() != nil:
		err = base.Exit(base.ExitInterrupted, errors.New("interrupted; the job has no result"))
	case errors.Is(err, syscall.EPIPE): // the reader, such as head, has seen enough
		err = base.Exit(128+int(syscall.SIGPIPE), nil)
	default:
		err = base.Failed(errors.New(base.SafeLines(err.Error())))
	}
	return cmp.Or(err, base.Failed(job.report.finish(err)))
}

func (job *mapreduceJob) perform(ctx context.Context) error {
	switch {
	case job.onBroker:
		return job.submit(ctx)
	case job.Spec.Stage == "map":
		counters, err := job.Filter(ctx, os.Stdout)
		job.report.output = &mr.Output{Counters: counters}
		return err
	}
	return job.Run(ctx, job.deliver)
}

// tuneCollector spends the memory that the job may use on fewer collections.
func (job *mapreduceJob) tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(job.Memory + mapreduceOverhead)
	}
}
