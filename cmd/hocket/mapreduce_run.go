package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/hocket-dev/hocket/internal/dataset"
	"github.com/hocket-dev/hocket/internal/mr"
	"github.com/hocket-dev/hocket/internal/mr/shuffle"
)

const (
	// As a shell reports a command that Ctrl+C ended.
	mapreduceInterrupted = 130
	// Room for the runtime itself, on top of --memory.
	mapreduceOverhead = 32 << 20
)

func (job *mapreduceJob) run(ctx context.Context) (err error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	if job.report, err = startMapreduceReport(job); err != nil {
		return err
	}
	err = job.engine(ctx, job)
	if err != nil && ctx.Err() != nil {
		err = exitError{mapreduceInterrupted, errors.New("interrupted; the job has no result")}
	} else if !errors.As(err, new(exitError)) {
		err = failed(err)
	}
	return cmp.Or(err, failed(job.report.finish(err)))
}

// mapreduceLocally is the engine whose workers are goroutines.
func mapreduceLocally(ctx context.Context, job *mapreduceJob) error {
	store, err := dataset.NewScratch(job.tmpdir)
	if err != nil {
		return err
	}
	defer store.Close()
	job.tuneCollector()
	plan := job.plan
	plan.Store = store
	plan.Split = func(ctx context.Context, add func(mr.Split) error) error {
		return job.input.Split(ctx, store, plan.Workers, add)
	}
	workers := make([]*mr.Worker, plan.Workers)
	plan.Do = func(ctx context.Context, order mr.Order, heartbeat func(float64)) (mr.Result, error) {
		if workers[order.Worker] == nil {
			code, err := job.spec.Build(job.report.log)
			if err != nil {
				return mr.Result{}, mr.Permanent(err)
			}
			workers[order.Worker] = &mr.Worker{Job: code, Store: store, Memory: int(job.memory) / plan.Workers, OpenFile: job.input.OpenPiece}
		}
		return workers[order.Worker].Do(ctx, order, heartbeat)
	}
	output, err := mr.Run(ctx, plan)
	if err != nil {
		return err
	}
	return job.deliver(ctx, store, output)
}

// tuneCollector spends the memory that the job may use on fewer collections.
func (job *mapreduceJob) tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(job.memory + mapreduceOverhead)
	}
}

// deliver prints the results, or writes their folder.
func (job *mapreduceJob) deliver(ctx context.Context, store shuffle.Store, output mr.Output) error {
	job.report.startWriting(output)
	format := mr.AppendLine
	if job.json {
		format = mr.AppendJSONLine
	}
	if job.folder != nil {
		return job.folder.Write(ctx, store, output, format)
	}
	return dataset.Print(job.report.progress.Pass(os.Stdout), format, func(sink shuffle.Sink) error {
		return output.Each(ctx, store, int(job.memory), sink)
	})
}
