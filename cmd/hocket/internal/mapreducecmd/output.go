package mapreducecmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/mapjob/dataset"
	"github.com/hocket-dev/hocket/internal/mapjob/results"
)

// ResultFlags shape the results of a finished job, so `hocket jobs` has them too.
type ResultFlags struct {
	top results.Top
	csv bool
}

func (f *ResultFlags) AddResultFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&f.csv, "csv", false, "write the results of map/reduce as CSV, with a column for each field of a value")
	flags.IntVar(&f.top.Count, "top", 0, "give only the `N` results with the largest values, largest first")
	flags.StringVar(&f.top.By, "by", "", "with --top, compare this `field` of each value")
}

func (f *ResultFlags) CheckResultFlags(flags *pflag.FlagSet) error {
	switch {
	case flags.Changed("top") && f.top.Count < 1:
		return errors.New("--top must be at least 1")
	case flags.Changed("by") && (f.top.Count == 0 || f.top.By == ""):
		return errors.New("--by names the field that --top N compares, as in --top 10 --by total")
	case f.csv && flags.Changed("json"):
		return errors.New("--csv and --json are both formats of the results; for the input's, use --format")
	}
	return nil
}

// resolveFiles finds the inputs, and refuses to write over any of them or over the job's code.
func (job *mapreduceJob) resolveFiles(args []string) (err error) {
	job.Input.Files, err = dataset.Find(args, job.output)
	if err != nil {
		return err
	}
	if len(job.Input.Files) == 0 {
		base.SayAside("warning: the input has no files; names that start with . or _ are left out")
	}
	read := job.Input.Files
	for name := range job.Spec.Sources {
		read = append(read, dataset.File{Name: filepath.Join(job.home, name)})
	}
	if err := dataset.Protect(read, job.trace); err != nil {
		return fmt.Errorf("%w; name another file for --trace", err)
	}
	if job.output == "" {
		return nil
	}
	job.folder, err = dataset.NewFolder(job.output, job.force, read...)
	if err == nil && job.folder.Holds(job.trace) {
		return errors.New("the folder of -o is written whole; name a file outside it for --trace")
	}
	return err
}

// deliver prints the results, or writes their folder.
func (job *mapreduceJob) deliver(ctx context.Context, store shuffle.Store, output mr.Output) (err error) {
	job.report.startWriting(output)
	memory := int(job.Memory)
	if job.top.Count > 0 {
		output, err = job.top.Of(ctx, store, output, memory)
		if err != nil {
			return err
		}
	}
	layout := dataset.Layout{Line: mr.AppendLine}
	switch {
	case job.Spec.Stage == "combine":
		layout.Line = mr.AppendStageLine
	case job.csv:
		layout, job.report.guarded, err = results.CSV(ctx, store, output, memory)
		if err != nil {
			return err
		}
	case job.json:
		layout.Line = mr.AppendJSONLine
	}
	if job.folder != nil {
		return job.folder.Write(ctx, store, output, layout)
	}
	return layout.Print(job.report.progress.Pass(os.Stdout), func(sink shuffle.Sink) error {
		return output.Each(ctx, store, memory, sink)
	})
}
