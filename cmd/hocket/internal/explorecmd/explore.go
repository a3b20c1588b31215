// Package explorecmd is `hocket explore`.
package explorecmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/system/signals"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

type exploreFlags struct {
	params      base.ParamFlag
	world       *base.WorldFlags
	seed        uint64
	budget      time.Duration
	dpor        bool
	json        bool
	jobs        int
	seeds       int
	timers      base.TimersFlag
	epoch       base.EpochFlag
	challenge   string
	maxTurns    int
	schedules   int
	preemptions int
	// limited says that a flag limits the search.
	limited bool
}

func Command() *cobra.Command {
	f := exploreFlags{budget: 10 * time.Second}
	command := &cobra.Command{
		Use:     "explore FILE",
		GroupID: base.GroupSimulate,
		Short:   "Search a task file's schedules for races and deadlocks",
		Long: `Run a task file under schedule after schedule. A failure is cut down to few preemptions, told
as a story, and given a token that replays it. Ctrl+C prints what has been found so far.

With --schedules or --preemptions there is no limit of time unless --budget sets one, and the
report is the same on any machine.

Exit status: 0 every schedule passes, or all within --preemptions; 1 one fails; 2 bad usage, or a
file that does not compile; 3 the budget ran out first, which proves nothing.`,
		Example: `  hocket explore bank.ts
  hocket explore bank.ts --budget 2m --param accounts=3
  hocket explore bank.ts --dpor --json
  hocket explore bank.ts --preemptions 2 --timers early`,
		Args:              base.OneTaskFile,
		ValidArgsFunction: base.CompleteTaskFile,
		RunE: func(command *cobra.Command, args []string) error {
			how, err := f.searchOptions(command.Flags().Changed)
			if err != nil {
				return err
			}
			f.limited = slices.ContainsFunc([]string{"budget", "schedules", "preemptions"}, command.Flags().Changed)
			return exploreTaskFile(args[0], f, how)
		},
	}
	f.params, f.world = base.AddParamFlag(command), base.AddWorldFlags(command)
	flags := command.Flags()
	flags.Var((*units.Duration)(&f.budget), "budget", "search for this `TIME`")
	flags.IntVar(&f.schedules, "schedules", 0, "stop after `N` schedules")
	flags.IntVar(&f.preemptions, "preemptions", 0, "cover just the schedules with up to `N` preemptions")
	flags.BoolVar(&f.dpor, "dpor", false, "skip equivalent schedules from the start, as a search that cannot finish does by itself")
	flags.BoolVar(&f.json, "json", false, "print the report as one JSON object")
	flags.Uint64Var(&f.seed, "seed", 1, "start random() from `N`")
	flags.IntVar(&f.seeds, "seeds", 0, "cover `N` seeds, from that one up (default: up to 100, if that is quick)")
	f.timers.AddTo(command)
	f.epoch.AddTo(command)
	flags.StringVar(&f.challenge, "challenge", "", "judge the file as a fix of the gallery's challenge `NAME`")
	flags.IntVarP(&f.jobs, "jobs", "j", runtime.GOMAXPROCS(0), "run `N` schedules at once")
	flags.IntVar(&f.maxTurns, "max-turns", 0, "count a run as endless after `N` turns (default: from the first run's length)")
	return command
}

// searchOptions checks the flags, of which given says which were set.
func (f exploreFlags) searchOptions(given func(flag string) bool) (search.Options, error) {
	how := search.Options{Budget: f.budget, Schedules: f.schedules, Seeds: f.seeds, Reduce: f.dpor, Workers: f.jobs}
	switch {
	case f.budget <= 0 || f.jobs < 1 || f.jobs > 4096 || f.maxTurns < 0:
		return how, errors.New("--budget and --max-turns must be more than 0, and --jobs from 1 to 4096")
	case given("schedules") && f.schedules < 1:
		return how, errors.New("--schedules must be 1 or more")
	case given("seeds") && f.seeds < 1 || f.seeds > search.MaxSeeds:
		return how, errors.New("--seeds must be from 1 to " + units.Count(search.MaxSeeds))
	case given("challenge") && slices.ContainsFunc([]string{"budget", "schedules", "preemptions", "dpor", "seed", "seeds", "param", "timers", "epoch", "max-turns"}, given):
		return how, errors.New("a challenge's judge has its own settings; with --challenge, give only --json or --jobs")
	case f.preemptions < 0:
		return how, errors.New("--preemptions must be 0 or more")
	}
	if given("preemptions") {
		how.Preemptions = &f.preemptions
	}
	if !given("budget") && (given("schedules") || given("preemptions")) {
		how.Budget = 0
	}
	return how, nil
}

func exploreTaskFile(path string, f exploreFlags, how search.Options) error {
	program, err := base.LoadTaskFile(path, compile.Options{})
	if err != nil {
		return err
	}
	base.CollectRarely()
	ctx, stop := signals.Interruptible(context.Background(), signals.Self)
	defer stop()
	if f.challenge != "" {
		return judgeFix(ctx, program, path, f)
	}
	options := taskfile.Options{Seed: f.seed, Params: f.params, MaxTurns: f.maxTurns, EarlyTimers: bool(f.timers), Epoch: f.epoch.Time}
	done, err := f.world.Apply(&options)
	if err != nil {
		return err
	}
	defer done()
	if options.ScratchServer != nil && !f.limited {
		how.Budget, how.Enough, how.Most = 0, search.EnoughOnServices, search.MostOnServices
	}
	var latest atomic.Pointer[search.Report]
	latest.Store(new(search.Report))
	began := time.Now()
	progress := console.StartProgress(func() console.Status {
		report := latest.Load()
		text := units.Plural(report.Schedules, "schedule") + ", none failing"
		if report.Failure != nil {
			text = "found a failure; cutting it down"
		}
		spent := fmt.Sprintf("%.0f s", time.Since(began).Seconds())
		if how.Budget > 0 {
			spent += " of " + units.FormatDuration(how.Budget)
		}
		return console.Status{Text: "searching, " + spent + ": " + text}
	})
	how.Progress = func(report search.Report) { latest.Store(&report) }
	report, misuse := program.Explore(ctx, options, how)
	progress.Stop()
	if misuse != nil {
		return base.ReportFailure(program, misuse)
	}
	if f.json {
		err = printJSONLine(report)
	} else {
		_, err = fmt.Print(formatReport(program, path, f.world.Words(), report, console.Colours(os.Stdout)))
	}
	if status := map[string]int{search.Failed: base.ExitFailed, search.Inconclusive: base.ExitInconclusive}[report.Verdict]; err == nil && status != 0 {
		return base.Exit(status, nil)
	}
	return base.Failed(err)
}
