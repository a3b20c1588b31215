package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/mapjob/dataset"
)

// settleStage makes the job a filter for another engine, which does the shuffle and brings the
// parallelism. Under combine and reduce it is a whole job on the lines of the stage before, so it
// does not count on their being sorted.
func (job *mapreduceJob) settleStage(command *cobra.Command) error {
	if !command.Flags().Changed("stage") {
		return nil
	}
	for _, flag := range []string{"output", "mapper", "combiner", "reducer", "reducers", "trace", "broker"} {
		if command.Flags().Changed(flag) {
			return fmt.Errorf("--stage runs one function of a task file as a filter, and does not go with --%s", flag)
		}
	}
	job.quiet, job.plan.Workers = true, cmp.Or(job.plan.Workers, 1)
	switch job.spec.Stage {
	case "map":
		job.engine = mapAsFilter
	case "combine", "reduce":
		// One command line can serve all three stages: only map reads the job's own input.
		job.format, job.separator, job.encoding, job.input.Format.NoHeader, job.plan.SkipBad = "", "", "", false, false
	default:
		return fmt.Errorf("--stage is %q; it must be map, combine or reduce", job.spec.Stage)
	}
	return nil
}

// mapAsFilter is the engine of --stage map.
func mapAsFilter(ctx context.Context, job *mapreduceJob) error {
	worker := job.newWorker(nil)
	defer worker.Close()
	var output mr.Output
	job.report.output = &output
	return dataset.Print(os.Stdout, mr.AppendStageLine, func(sink shuffle.Sink) error {
		for _, file := range job.input.Files {
			name := file.Name
			if file.IsStdin { // Hadoop says whose lines these are
				name = cmp.Or(os.Getenv("mapreduce_map_input_file"), os.Getenv("map_input_file"), name)
			}
			worker.Engine.OpenFile = func(mr.Piece) (io.ReadCloser, error) { return job.input.Open(ctx, file) }
			counters, err := worker.Filter(ctx, mr.Piece{File: name, Format: job.input.Format.For(name)}, job.plan.SkipBad, sink)
			if err != nil {
				return err
			}
			output.Counters.Add(counters)
		}
		return nil
	})
}
