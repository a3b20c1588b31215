package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/mapjob/dataset"
	"github.com/hocket-dev/hocket/internal/mapjob/program"
	"github.com/hocket-dev/hocket/internal/system/signals"
)

const (
	// Room for the runtime itself, on top of --memory.
	mapreduceOverhead = 32 << 20
	// How long an interrupted job may take to stop. Nothing can stop a built-in of JavaScript.
	mapreducePatience = 5 * time.Second
)

func (job *mapreduceJob) run(ctx context.Context) (err error) {
	ctx, stop := signals.Interruptible(ctx, signals.Children)
	defer stop()
	defer context.AfterFunc(ctx, func() {
		time.Sleep(mapreducePatience)
		os.Exit(exitInterrupted)
	})()
	job.tuneCollector()
	if job.report, err = startMapreduceReport(job); err != nil {
		return err
	}
	switch err = job.engine(ctx, job); {
	case err == nil, errors.As(err, new(exitError)):
	case ctx.Err() != nil:
		err = exitError{exitInterrupted, errors.New("interrupted; the job has no result")}
	case errors.Is(err, syscall.EPIPE): // the reader, such as head, has seen enough
		err = exitError{status: 128 + int(syscall.SIGPIPE)}
	default:
		err = failed(errors.New(safeLines(err.Error())))
	}
	return cmp.Or(err, failed(job.report.finish(err)))
}

func (job *mapreduceJob) newWorker(store shuffle.Store) *program.Worker {
	engine := mr.Worker{Store: store, Memory: int(job.memory) / job.plan.Workers, OpenFile: job.input.OpenPiece}
	return &program.Worker{Spec: job.spec, Log: job.report.log, Engine: engine}
}

// mapreduceLocally is the engine whose workers are goroutines.
func mapreduceLocally(ctx context.Context, job *mapreduceJob) error {
	store, err := dataset.NewScratch(job.tmpdir)
	if err != nil {
		return err
	}
	defer store.Close()
	plan := job.plan
	plan.Store = store
	plan.Split = func(ctx context.Context, add func(mr.Split) error) error {
		return job.input.Split(ctx, store, plan.Workers, add)
	}
	workers := make([]*program.Worker, plan.Workers)
	for i := range workers {
		workers[i] = job.newWorker(store)
		defer workers[i].Close()
	}
	plan.Do = func(ctx context.Context, order mr.Order, heartbeat func(float64)) (mr.Result, error) {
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
	if job.spec.Stage == "combine" {
		format = mr.AppendStageLine
	} else if job.json {
		format = mr.AppendJSONLine
	}
	if job.folder != nil {
		return job.folder.Write(ctx, store, output, format)
	}
	return dataset.Print(job.report.progress.Pass(os.Stdout), format, func(sink shuffle.Sink) error {
		return output.Each(ctx, store, int(job.memory), sink)
	})
}
