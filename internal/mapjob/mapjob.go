// Package mapjob runs a map/reduce job on this machine. Its folders hold the job's files and code.
package mapjob

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/mapjob/dataset"
	"github.com/hocket-dev/hocket/internal/mapjob/program"
)

// Job is what to run, on what, and with how much.
type Job struct {
	Spec  program.Spec
	Input dataset.Input
	// Plan lacks what the driver supplies: Store, Split and Do.
	Plan mr.Plan
	// Memory is in bytes, for all workers together.
	Memory  int64
	TempDir string
	Log     io.Writer
}

// Run does the job with goroutines as workers, and calls deliver while the store is still open.
func (job *Job) Run(ctx context.Context, deliver func(context.Context, shuffle.Store, mr.Output) error) error {
	store, err := dataset.NewScratch(job.TempDir)
	if err != nil {
		return err
	}
	defer store.Close()
	plan := job.Plan
	plan.Store = store
	plan.Split = func(ctx context.Context, add func(mr.Split) error) error {
		return job.Input.Split(ctx, store, plan.Workers, add)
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
	return deliver(ctx, store, output)
}

// Filter runs only map, and writes its pairs to w for another engine to shuffle.
func (job *Job) Filter(ctx context.Context, w io.Writer) (total mr.Counters, err error) {
	worker := job.newWorker(nil)
	defer worker.Close()
	err = dataset.Layout{Line: mr.AppendStageLine}.Print(w, func(sink shuffle.Sink) error {
		for _, file := range job.Input.Files {
			name := file.Name
			if file.IsStdin { // Hadoop says whose lines these are
				name = cmp.Or(os.Getenv("mapreduce_map_input_file"), os.Getenv("map_input_file"), name)
			}
			worker.Engine.OpenFile = func(mr.Piece) (io.ReadCloser, error) { return job.Input.Open(ctx, file) }
			counters, err := worker.Filter(ctx, mr.Piece{File: name, Format: job.Input.Format.For(name)}, job.Plan.SkipBad, sink)
			if err != nil {
				return err
			}
			total.Add(counters)
		}
		return nil
	})
	return total, err
}

func (job *Job) newWorker(store shuffle.Store) *program.Worker {
	engine := mr.Worker{Store: store, Memory: int(job.Memory) / job.Plan.Workers, OpenFile: job.Input.OpenPiece}
	return &program.Worker{Spec: job.Spec, Log: job.Log, Engine: engine}
}
