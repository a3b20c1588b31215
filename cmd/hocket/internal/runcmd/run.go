// Package runcmd is `hocket run`.
package runcmd

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/system/realrun"
	"github.com/hocket-dev/hocket/internal/system/signals"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

type runFlags struct {
	params   base.ParamFlag
	world    *base.WorldFlags
	seed     uint64
	seeded   bool
	policy   string
	replay   string
	trace    string
	lanes    bool
	real     bool
	maxTurns int
	workload base.WorkloadFlags
	timers   base.TimersFlag
	epoch    base.EpochFlag
}

func Command() *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:     "run FILE",
		GroupID: base.GroupSimulate,
		Short:   "Run a task file, on a virtual clock or for real",
		Long: `Run a task file. Standard output is exactly what the program prints; the verdict goes to
standard error. The same file, seed and parameters always give the same run.

Exit status: 0 fine; 1 the program failed; 2 bad usage, or a file that does not compile.`,
		Example: `  hocket run bank.ts --lanes                   # a column for each task
  hocket run bank.ts --policy random --seed 7  # another order of turns
  hocket run pipe.ts --param capacity=4 --trace pipe.jsonl
  hocket run backfill.ts --real                # real processes, sockets and time`,
		Args:              base.OneTaskFile,
		ValidArgsFunction: base.CompleteTaskFile,
		RunE: func(command *cobra.Command, args []string) error {
			for _, other := range []string{"seed", "policy", "param", "real", "max-turns", "timers", "epoch"} {
				if command.Flags().Changed("replay") && command.Flags().Changed(other) {
					return fmt.Errorf("a replay token fixes the whole run, so --%s cannot go with it; leave one out", other)
				}
			}
			if f.real && command.Flags().Changed("db") {
				return errors.New("--db gives a simulated run a fresh database, so it cannot go with --real")
			}
			f.seeded = command.Flags().Changed("seed")
			return runTaskFile(args[0], f)
		},
	}
	f.params, f.world = base.AddParamFlag(command), base.AddWorldFlags(command)
	flags := command.Flags()
	flags.Uint64Var(&f.seed, "seed", 1, "start random() and the random policy from `N`")
	flags.StringVar(&f.policy, "policy", "fifo", "which ready task goes next: `fifo|random`")
	f.timers.AddTo(command)
	f.epoch.AddTo(command)
	flags.StringVar(&f.replay, "replay", "", "repeat the run of this `TOKEN`, with its seed and parameters")
	flags.StringVar(&f.trace, "trace", "", "write the trace to `FILE`, for the playground to open")
	flags.BoolVar(&f.lanes, "lanes", false, "show the turns on standard error, in a column for each task")
	flags.BoolVar(&f.real, "real", false, "use the wall clock, real processes and real sockets")
	flags.IntVar(&f.maxTurns, "max-turns", 0, "fail after `N` turns (default 20,000,000, and none with --real)")
	f.workload.Add(flags)
	_ = command.RegisterFlagCompletionFunc("policy", cobra.FixedCompletions([]string{"fifo", "random"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func runTaskFile(path string, f runFlags) error {
	if f.policy != "fifo" && f.policy != "random" {
		return fmt.Errorf("there is no policy %q; use fifo or random", f.policy)
	}
	if bool(f.timers) && (f.policy != "random" || f.real) {
		return errors.New("only a simulated run with --policy random fires timers early; to try every order, use hocket explore")
	}
	if f.real && !f.epoch.IsZero() {
		return errors.New("a real run has the machine's date, so --epoch cannot go with --real")
	}
	if f.maxTurns < 0 {
		return errors.New("--max-turns must be 1 or more")
	}
	program, err := base.LoadTaskFile(path, compile.Options{})
	if err != nil {
		return err
	}
	options := taskfile.Options{Seed: f.seed, Params: f.params, MaxTurns: f.maxTurns, EarlyTimers: bool(f.timers), Epoch: f.epoch.Time}
	if slices.ContainsFunc(f.workload.Files, func(log string) bool { return base.SameFile(f.trace, log) }) {
		return fmt.Errorf("--trace would overwrite the log %s; name another file", f.trace)
	}
	options.Workload, err = f.workload.Read()
	if err != nil {
		return err
	}
	done, err := f.world.Apply(&options)
	if err != nil {
		return err
	}
	defer done()
	if f.real && !f.seeded {
		options.Seed = rand.Uint64()
	}
	if err := program.Follow(&options, session.Schedule{Random: f.policy == "random", Replay: f.replay}); err != nil {
		return err
	}
	output, err := openRunOutput(program, path, f, &options)
	if err != nil {
		return err
	}
	var result taskfile.Result
	if f.real {
		result = realrun.Run(program, options)
	} else {
		result = simulate(program, options, output)
	}
	if err := output.close(result); err != nil {
		return base.Failed(err)
	}
	base.ReportWarnings(result.Warnings)
	printUsages(result.Usages)
	if result.Failure != nil {
		return base.ReportFailure(program, result.Failure)
	}
	if err := f.workload.CheckUsed(); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, console.Colours(os.Stderr).Green(console.Safe(result.Message())))
	return nil
}

func simulate(program *session.Program, options taskfile.Options, output *runOutput) taskfile.Result {
	base.CollectRarely()
	ctx, stop := signals.Interruptible(context.Background(), signals.Self)
	defer stop()
	options.Pulse = func() error {
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		return output.flushPrinted()
	}
	return program.Run(options)
}
