package parallel

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/internal/parallel/joblog"
	"github.com/hocket-dev/hocket/internal/system/proc"
)

// Run does the work, and returns GNU parallel's exit status: the number of jobs that failed, unless
// the run halted or went wrong. An error is for the user to read, and comes with its status.
//
// When ctx ends, Run stops the running jobs, and still prints and logs the finished ones.
func Run(ctx context.Context, work Work, options Options) (int, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	l := newLoop(options, cancel)
	r := l.report
	work, err := l.feed.prepare(ctx, work, options)
	switch {
	case err != nil:
		r.fail(err)
	case options.DryRun:
		r.fail(dryRun(ctx, l.feed, work, options))
	default:
		r.fail(l.setUp(work.Columns))
		if r.err == nil {
			l.perform(ctx, work)
		}
		l.tearDown()
	}
	return r.status()
}

func newLoop(options Options, fail func(error)) *loop {
	l := &loop{
		options: options, feed: &feed{}, active: map[*task]struct{}{},
		changed: make(chan struct{}, 1), tokenNews: make(chan error, 1),
		printer: &printer{keepOrder: options.KeepOrder, echo: options.Echo, files: options.Files, queue: make(chan func() error, 8)},
	}
	l.printer.grouping, l.printer.store.Dir, l.printer.fail = options.Grouping, options.TempDir, fail
	l.printer.stderr, l.feed.warn = options.Stderr, l.printer.warnNow
	l.report = &report{options: options, began: time.Now(), feed: l.feed, say: l.printer.say}
	return l
}

// setUp opens what the run needs. The job log is locked first, so that a second run harms no file
// of this one, and begun last, since that may empty it.
func (l *loop) setUp(columns []string) (err error) {
	warn := func(text string) { _, _ = fmt.Fprintln(l.options.Stderr, "hocket:", text) } // the run can do without
	l.workers = l.options.Workers.OrCores()
	if l.options.Execute == nil {
		if err := l.setUpLocal(warn); err != nil {
			return err
		}
	}
	l.rules = pool.NewRules[*task](pool.Config{
		Workers: l.workers, Queue: math.MaxInt32, Timeout: l.options.Timeout, Attempts: l.options.Attempts, Backoff: l.options.Delay,
	})
	path, add := strings.CutPrefix(l.options.JobLog, "+")
	switch path {
	case "":
	case "-":
		l.printer.log = joblog.To(l.options.Stdout)
	default:
		l.printer.log, err = joblog.Open(path)
		if err != nil {
			return err
		}
	}
	if l.options.Trace != "" {
		l.report.tracer, err = openTracer(l.options.Trace, l.options.Title, l.workers)
		if err != nil {
			return err
		}
	}
	if l.options.Table != "" {
		l.printer.table, err = openTable(l.options, columns, l.printer.log, warn)
		if err != nil {
			return err
		}
	}
	if l.printer.log == nil {
		return nil
	}
	return l.printer.log.Begin(add || l.options.Resume || l.options.ResumeFailed)
}

func (l *loop) setUpLocal(warn func(string)) error {
	shell, err := proc.UsersShell()
	if err != nil {
		return err
	}
	if err := l.options.Limits.check(); err != nil {
		return err
	}
	l.tokens, err = openTokens(l.options, warn)
	if err != nil {
		return err
	}
	var env []string
	if l.options.TempDir != "" {
		folder, _ := filepath.Abs(l.options.TempDir) // without a current folder, no job can run
		env = append(env, "TMPDIR="+folder)
	}
	if l.options.Jobserver != "" {
		offer, err := l.tokens.Offer(os.Getenv("MAKEFLAGS"), l.options.Jobserver == "fifo")
		if err != nil {
			return err
		}
		env = append(env, offer)
	}
	l.options.Execute = adjusted(Local(shell, l.options.TermSeq, env...), shell, l.options)
	wanted := Workers(l.workers)
	if l.tokens != nil && l.options.Workers == 0 {
		wanted = Unlimited
	}
	l.workers, err = fitDescriptors(wanted, warn)
	return err
}

func (l *loop) tearDown() {
	if l.tokens != nil {
		l.report.fail(l.tokens.Close())
	}
	if l.printer.log != nil {
		l.report.fail(l.printer.log.Close())
	}
	l.report.fail(l.printer.table.close())
	l.printer.store.Close()
	l.report.fail(l.report.tracer.close(l.report))
}

// perform runs the jobs and delivers their output.
func (l *loop) perform(ctx context.Context, work Work) {
	stopProgress := l.showProgress(work)
	printed := make(chan struct{})
	go func() {
		defer close(printed)
		l.printer.serve()
	}()
	l.feed.start(ctx, work.Jobs)
	l.input = l.feed.jobs
	l.stuck = l.printer.stuck(ctx, printed)
	l.run(ctx)
	go l.printer.finish()
	select {
	case <-printed:
		l.report.err = cmp.Or(context.Cause(ctx), l.report.err)
		if !l.abandoned {
			stopProgress()
			l.summarise()
		}
	case <-l.stuck: // what was not printed is not logged either
		l.report.err = context.Cause(ctx)
	}
}
