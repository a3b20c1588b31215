package parallel

import (
	"bufio"
	"context"
	"errors"

	"github.com/hocket-dev/hocket/internal/parallel/template"
)

// dryRun prints each command. The slots are those of jobs that all take equally long.
func dryRun(ctx context.Context, f *feed, work Work, options Options) error {
	out := bufio.NewWriterSize(options.Stdout, 64<<10)
	f.start(ctx, work.Jobs)
	for n := 0; ; n++ {
		if len(f.jobs) == 0 {
			if err := out.Flush(); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case job, more := <-f.jobs:
			if !more {
				return errors.Join(f.err, out.Flush())
			}
			f.took(job)
			line := job.Tag + job.Command
			if job.Refusal != "" {
				line = job.Tag + "false # " + job.Refusal
			}
			if _, err := out.WriteString(template.InSlot(line, n%options.Workers.OrCores()+1) + "\n"); err != nil {
				return err
			}
		}
	}
}
