package jobscmd

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/brokerflag"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/manage"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

func (f *jobsFlags) retryCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "retry RUN [JOB…]",
		Short: "Queue a run's failed and cancelled jobs again, or some of them",
		Example: `  hocket jobs retry 12
  hocket jobs retry 12 7 31`,
		RunE: f.withBroker(func(ctx context.Context, b *broker.Broker, args []string) error {
			if len(args) == 0 {
				return base.UsageError("name a run by its number, as in `hocket jobs retry 1`; `hocket jobs` lists the runs")
			}
			run, err := findRun(ctx, b, args[0])
			if err != nil {
				return err
			}
			count, err := retry(ctx, b, run, args[1:])
			if err != nil {
				return err
			}
			sentence := fmt.Sprintf("Queued %s of run %d again; `hocket jobs follow %[2]d` waits for the output.", units.Plural(count, "job"), run.ID)
			if count == 0 {
				sentence = fmt.Sprintf("Run %d has nothing to retry.", run.ID)
			}
			return f.answer(map[string]any{"run": run.ID, "retried": count}, sentence)
		}),
	}
}

func retry(ctx context.Context, b *broker.Broker, run broker.Run, names []string) (count int, err error) {
	if len(names) == 0 {
		return manage.Retry(ctx, b, run)
	}
	if run.Kind != message.Parallel {
		return 0, base.UsageError("map/reduce needs all its tasks; `hocket jobs retry %d` runs those that are missing", run.ID)
	}
	jobs := make([]int, len(names))
	for i, name := range names {
		jobs[i], err = strconv.Atoi(name)
		if err != nil {
			return 0, base.UsageError("a job is named by its number; `hocket jobs show %d` lists the jobs", run.ID)
		}
	}
	return manage.RetryJobs(ctx, b, run, jobs)
}

func (f *jobsFlags) cancelCommand() *cobra.Command {
	return f.onRun("cancel", "Stop a run's jobs, and start no more", func(ctx context.Context, b *broker.Broker, run broker.Run) error {
		cancelled, err := manage.Cancel(ctx, b, run)
		if err != nil {
			return err
		}
		sentence := fmt.Sprintf("Cancelled run %d.", run.ID)
		if !cancelled {
			sentence = fmt.Sprintf("Run %d is already over.", run.ID)
		}
		return f.answer(map[string]any{"run": run.ID, "cancelled": cancelled}, sentence)
	})
}

func (f *jobsFlags) traceCommand() *cobra.Command {
	var path string
	command := f.onRun("trace", "Write a run's trace, for the playground", func(ctx context.Context, b *broker.Broker, run broker.Run) error {
		if path == "" {
			return manage.WriteTrace(ctx, b, run.ID, os.Stdout)
		}
		write, err := brokerflag.TraceFile(path)
		if err != nil {
			return err
		}
		return write(ctx, b, run.ID)
	})
	command.Flags().StringVarP(&path, "output", "o", "", "write to `FILE` and not to standard output")
	return command
}

func (f *jobsFlags) pruneCommand() *cobra.Command {
	age := 7 * 24 * time.Hour
	command := &cobra.Command{
		Use:   "prune [RUN…]",
		Short: "Delete old runs with their results, and workers that are gone",
		Long:  "Deletes the runs named or, with none, all that have been over for a while. A run that is not over stays.",
		Example: `  hocket jobs prune 12 13
  hocket jobs prune --older-than 0`,
	}
	command.Flags().Var((*units.Duration)(&age), "older-than", "with no RUN, prune what ended at least this long ago")
	command.Flag("older-than").DefValue = "7d"
	command.RunE = f.withBroker(func(ctx context.Context, b *broker.Broker, args []string) error {
		if len(args) > 0 && command.Flags().Changed("older-than") {
			return base.UsageError("name runs or give --older-than, but not both")
		}
		pruned, err := prune(ctx, b, args, age)
		if err != nil {
			return err
		}
		sentence := fmt.Sprintf("Pruned %s and %s.", units.Plural(len(pruned.Runs), "run"), units.Plural(len(pruned.Workers), "worker"))
		if len(pruned.Runs) == 0 && age > 0 {
			sentence += fmt.Sprintf(" No run has been over for %s; --older-than sets that time.", formatAge(age))
		}
		return f.answer(pruned, sentence)
	})
	return command
}

func prune(ctx context.Context, b *broker.Broker, names []string, age time.Duration) (manage.Pruned, error) {
	if len(names) == 0 {
		return manage.PruneOlder(ctx, b, age)
	}
	var runs []broker.Run
	for _, name := range names {
		run, err := findRun(ctx, b, name)
		if err != nil {
			return manage.Pruned{}, err
		}
		if !slices.ContainsFunc(runs, func(other broker.Run) bool { return other.ID == run.ID }) {
			runs = append(runs, run)
		}
	}
	return manage.PruneRuns(ctx, b, runs)
}

func (f *jobsFlags) stopCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "stop WORKER…",
		Short: "Ask workers to finish their jobs and exit",
		RunE: f.withBroker(func(ctx context.Context, b *broker.Broker, args []string) error {
			if all == (len(args) > 0) {
				return base.UsageError("name workers by their numbers, or give --all; `hocket jobs` lists the workers")
			}
			ids, err := findWorkers(ctx, b, args)
			for _, id := range ids {
				if err == nil {
					err = b.Dismiss(ctx, id)
				}
			}
			if err != nil {
				return err
			}
			return f.answer(map[string]any{"workers": ids}, "Asked "+units.Plural(len(ids), "worker")+" to exit.")
		}),
	}
	command.Flags().BoolVarP(&all, "all", "a", false, "ask every worker but the submitters")
	return command
}

// findWorkers takes workers' numbers or full names. With none, it gives all that serve any run.
func findWorkers(ctx context.Context, b *broker.Broker, names []string) ([]int64, error) {
	workers, err := b.Workers(ctx)
	if err != nil {
		return nil, err
	}
	ids := []int64{}
	for _, w := range workers {
		if len(names) == 0 && w.Run == 0 && w.State != broker.Gone {
			ids = append(ids, w.ID)
		}
	}
	for i, name := range names {
		at := slices.IndexFunc(workers, func(w broker.Worker) bool { return name == w.Name() || name == strconv.FormatInt(w.ID, 10) })
		if at < 0 {
			return nil, fmt.Errorf("argument %d names no worker of %s; `hocket jobs` lists the workers", i+1, b)
		}
		ids = append(ids, workers[at].ID)
	}
	return ids, nil
}
