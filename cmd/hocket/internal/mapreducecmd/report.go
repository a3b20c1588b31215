package mapreducecmd

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/cli/sheet"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// mapreduceReport tells the user how a job goes: its progress, its trace and its closing counters.
type mapreduceReport struct {
	job      *mapreduceJob
	started  time.Time
	progress *console.Progress
	status   atomic.Pointer[console.Status]
	// output is nil until the job has one.
	output *mr.Output
	// guarded counts the cells of --csv that have an apostrophe.
	guarded int

	traceFile *os.File
	trace     *trace.Writer
}

func startMapreduceReport(job *mapreduceJob) (_ *mapreduceReport, err error) {
	r := &mapreduceReport{job: job, started: time.Now()}
	if job.trace != "" && !job.onBroker { // only the broker knows the real workers
		r.traceFile, err = os.Create(job.trace)
		if err != nil {
			return nil, err
		}
		r.trace = trace.NewWriter(r.traceFile, trace.Header{File: "hocket mapreduce", Real: true})
		job.Plan.Journal = &mr.Journal{Object: 1, Write: r.trace.Write}
		r.trace.Write(trace.Event{Kind: trace.Object, Object: 1, Op: mr.ObjectType, Name: "worker", Value: float64(job.Plan.Workers)})
	}
	if !job.quiet {
		r.status.Store(&console.Status{Text: "splitting"})
		r.progress = console.StartProgress(func() console.Status { return *r.status.Load() })
		job.Plan.Progress = r.show
	}
	job.Log = r.progress.Pass(os.Stderr)
	return r, nil
}

func (r *mapreduceReport) show(p mr.Progress) {
	const steps = 1000
	status := console.Status{Total: steps, Text: fmt.Sprintf("%s: %d of %s done", p.Phase, p.Done, units.Plural(p.Tasks, "task"))}
	if size, split := r.job.Input.Size(), r.job.Input.Consumed(); p.Phase == tracker.Map {
		p.Fraction *= min(1, float64(split)/float64(max(size, 1)))
		status.Text = fmt.Sprintf("map: %s done", units.Plural(p.Done, "task"))
		if size < 0 {
			status.Total, status.Text = 0, status.Text+", "+units.FormatSize(split)+" read"
		}
	}
	status.Done = int64(p.Fraction * steps)
	r.status.Store(&status)
}

func (r *mapreduceReport) startWriting(output mr.Output) {
	r.output = &output
	r.status.Store(&console.Status{Text: "writing " + units.Plural(output.Counters.Results, "result")})
}

// finish ends the report of a job with that outcome. It returns any error in writing the trace.
func (r *mapreduceReport) finish(outcome error) error {
	r.progress.Stop()
	verdict := trace.Event{Kind: trace.Verdict, At: trace.Millis(time.Since(r.started)), Op: "ok", Text: "The job is done."}
	if exit, isExit := errors.AsType[base.ExitError](outcome); isExit {
		verdict.Op, verdict.Text = "error", cmp.Or(exit.Err, errors.New("the job was stopped")).Error()
		if exit.Status == base.ExitInterrupted {
			verdict.Op = "interrupted"
		}
	} else if r.output != nil {
		if !r.job.quiet {
			r.printCounters()
		}
		warnOfSkipped(r.output.Counters)
		if r.guarded > 0 {
			base.SayAside(sheet.GuardNote(r.guarded))
		}
	}
	if r.trace == nil {
		return nil
	}
	r.trace.Write(verdict)
	return cmp.Or(r.trace.Flush(), r.traceFile.Close())
}

func (r *mapreduceReport) printCounters() {
	colours, c, tally := console.Colours(os.Stderr), r.output.Counters, r.output.Tally
	row := func(name, format string, args ...any) {
		fmt.Fprintf(os.Stderr, "  %s %s\n", colours.Dim(fmt.Sprintf("%-9s", name)), fmt.Sprintf(format, args...))
	}
	fmt.Fprintf(os.Stderr, "%s in %s: %s and %s\n", colours.Green("done"), units.FormatDuration(time.Since(r.started)),
		units.Plural(tally.Maps, "map task"), units.Plural(tally.Reduces, "reduce task"))
	row("read", "%s, %s, from %s", units.Plural(c.Records, "record"), units.FormatSize(c.Bytes), units.Plural(len(r.job.Input.Files), "input"))
	row("emitted", "%s", units.Plural(c.Emitted, "pair"))
	if r.output.Sorted {
		row("shuffled", "%s, %s, in %s", units.Plural(c.Shuffled, "pair"), units.FormatSize(c.ShuffledBytes), units.Plural(c.Spills, "spill"))
		row("reduced", "%s to %s", units.Plural(c.Keys, "key"), units.Plural(c.Results, "result"))
	}
	if tally.Failed+tally.Lost+tally.Backups > 0 {
		row("attempts", "%d failed, %d lost, %s", tally.Failed, tally.Lost, units.Plural(tally.Backups, "backup"))
	}
	for _, group := range slices.Sorted(maps.Keys(c.Custom)) {
		for _, name := range slices.Sorted(maps.Keys(c.Custom[group])) {
			row("counter", "%s, %s: %s", console.Safe(group), console.Safe(name), units.Count(c.Custom[group][name]))
		}
	}
	if c.Keys > 0 && c.Results == 0 {
		fmt.Fprintln(os.Stderr, colours.Yellow("reduce gave nothing for any key; does it return or print its result?"))
	}
}

func warnOfSkipped(c mr.Counters) {
	if c.Skipped > 0 {
		fmt.Fprintf(os.Stderr, "%s; the first: %s\n",
			console.Colours(os.Stderr).Yellow("skipped "+units.Plural(c.Skipped, "bad record")), base.SafeLines(c.FirstSkipped))
	}
}
