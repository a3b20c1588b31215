package sizecmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/system/signals"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

type sweepFlags struct {
	plan            capacity.Plan
	params, targets []string
	figures         []string
	json, csv       bool
	workload        base.WorkloadFlags
}

func Sweep() *cobra.Command {
	var f sweepFlags
	command := &cobra.Command{
		Use:     "sweep FILE",
		GroupID: base.GroupSimulate,
		Short:   "Find how many workers a load needs, with error bars",
		Long: `Simulate a task file at every setting of its parameters, with several seeds, and report
throughput, utilisation, queue length, losses and times, each with a 95% confidence interval.

With --target, name the smallest setting that meets it, or say that none does, or that the data
cannot tell. A rejected, failed or timed-out job counts as infinitely slow.

Exit status: 0 fine, whatever the answer; 1 the program failed at some setting; 2 bad usage, or a
file that does not compile.`,
		Example: `  hocket examples how-many-workers > shop.ts
  hocket sweep shop.ts --param workers=8..16 --target 'response.p99<500'
  hocket sweep shop.ts --param workers=4..64:x2 --param perSecond=50,100,200 --csv
  hocket sweep shop.ts --param workers=12,13 --seeds 20 --figures waited,wait.p95`,
		Args:              base.OneTaskFile,
		ValidArgsFunction: base.CompleteTaskFile,
		RunE:              func(_ *cobra.Command, args []string) error { return sweepTaskFile(args[0], f) },
	}
	flags := command.Flags()
	flags.StringArrayVar(&f.params, "param", nil, "try `name=values`, such as 1..16, 0..100:25, 1..64:x2 or a,b,c; may be repeated")
	flags.StringArrayVar(&f.targets, "target", nil, "a `bound` to meet, such as 'response.p99<200' or 'rejected<1%'; may be repeated")
	flags.StringVar(&f.plan.Minimise, "minimise", "", "the `parameter` whose smallest value is sought (default workers, or the first)")
	flags.IntVar(&f.plan.Seeds, "seeds", capacity.DefaultSeeds, "run each setting `N` times")
	flags.Uint64Var(&f.plan.FirstSeed, "seed", 1, "the first seed")
	flags.Float64Var(&f.plan.Warmup, "warmup", capacity.DefaultWarmup, "the `share` of each run to discard")
	flags.StringSliceVar(&f.figures, "figures", nil, "show only these `names` in the table or CSV, or all")
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
	flags.BoolVar(&f.csv, "csv", false, "print CSV, with a row for each setting")
	f.workload.Add(flags)
	command.MarkFlagsMutuallyExclusive("json", "csv")
	return command
}

func sweepTaskFile(path string, f sweepFlags) error {
	if err := f.plan.AddTargets(f.targets...); err != nil {
		return err
	}
	program, err := base.LoadTaskFile(path, compile.Options{})
	if err != nil {
		return err
	}
	if _, err := f.workload.Read(); err != nil {
		return err
	}
	if err := f.addAxes(program); err != nil {
		return err
	}
	if !slices.Contains(f.figures, "all") {
		f.plan.Wanted = f.figures
	}
	base.CollectRarely()
	ctx, stop := signals.Interruptible(context.Background(), signals.Self)
	defer stop()
	report, err := f.sweep(ctx, program)
	if err != nil && ctx.Err() == nil {
		return errors.New(base.SafeLines(err.Error()))
	}
	if err := f.workload.CheckUsed(); err != nil && len(report.Figures) > 0 {
		return err
	}
	if err := f.print(&report); err != nil {
		return err
	}
	switch {
	case ctx.Err() != nil:
		return base.Exit(base.ExitInterrupted, fmt.Errorf("interrupted after %s", units.Plural(len(report.Points), "setting")))
	case slices.ContainsFunc(report.Points, func(p capacity.Point) bool { return p.Status == capacity.StatusFailed }):
		return base.Exit(base.ExitFailed, nil)
	}
	return nil
}

func (f *sweepFlags) addAxes(program *session.Program) error {
	declared := program.Declared(taskfile.Options{Seed: f.plan.FirstSeed, Workload: f.workload.Given})
	for _, param := range f.params {
		name, values, ok := strings.Cut(param, "=")
		if !ok || name == "" {
			return fmt.Errorf("--param %q has no values; write it as name=1..16 or name=a,b,c", param)
		}
		axis, err := session.Axis(declared, name, values)
		if err != nil {
			return err
		}
		f.plan.Axes = append(f.plan.Axes, axis)
	}
	return nil
}

func (f *sweepFlags) sweep(ctx context.Context, program *session.Program) (capacity.Report, error) {
	var done, total atomic.Int64
	progress := console.StartProgress(func() console.Status {
		return console.Status{Done: done.Load(), Total: total.Load(), Text: "runs"}
	})
	var mutex sync.Mutex
	var warnings []taskfile.Problem
	warn := func(warning taskfile.Problem) {
		mutex.Lock()
		defer mutex.Unlock()
		// Every run would repeat a warning, with its own numbers.
		if !slices.ContainsFunc(warnings, func(w taskfile.Problem) bool { return fmt.Sprint(w.Place) == fmt.Sprint(warning.Place) }) {
			warnings = append(warnings, warning)
		}
	}
	report, err := capacity.Sweep(ctx, f.plan, program.Simulator(taskfile.Options{Workload: f.workload.Given}, warn), func(p capacity.Progress) {
		done.Store(int64(p.Done))
		total.Store(int64(p.Total))
	})
	progress.Stop()
	base.ReportWarnings(warnings)
	return report, err
}

func (f *sweepFlags) print(report *capacity.Report) error {
	figures, err := chooseFigures(report.Figures, f.figures, f.csv)
	switch {
	case err != nil:
		return err
	case f.json:
		err = printJSON(report)
	case f.csv:
		err = writeSweepCSV(os.Stdout, report, figures)
	default:
		printSweepTable(os.Stdout, report, figures)
	}
	printSweepRemarks(os.Stderr, report)
	answers := os.Stdout
	if f.json || f.csv {
		answers = os.Stderr
	}
	for _, answer := range report.Answers {
		fmt.Fprintln(answers, console.Colours(answers).Bold(console.Safe(answer.Message)))
	}
	return base.Failed(err)
}
