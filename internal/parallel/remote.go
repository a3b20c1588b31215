package parallel

import (
	"context"
	"fmt"
	"strings"
)

// Undone applies Resume and ResumeFailed ahead of [Run], for a caller that hands jobs on before Run
// sees them. It returns the jobs that are left, and options under which Run adds to the job log and
// skips nothing more.
func Undone(ctx context.Context, work Work, options Options) (Work, Options, error) {
	if !options.Resume && !options.ResumeFailed {
		return work, options, nil
	}
	f := &feed{warn: func(text string) { _, _ = fmt.Fprintln(options.Stderr, "hocket:", text) }} // the run can do without
	work, err := f.prepare(ctx, work, Options{JobLog: options.JobLog, Resume: options.Resume, ResumeFailed: options.ResumeFailed})
	options.Resume, options.ResumeFailed, options.JobLog = false, false, "+"+strings.TrimPrefix(options.JobLog, "+")
	return Work{Jobs: work.Jobs}, options, err
}

// Fit returns how many jobs can run at once on this machine, given its limit on open files.
func (w *Workers) Fit(warn func(string)) (int, error) {
	return fitDescriptors(Workers(w.OrCores()), warn)
}
