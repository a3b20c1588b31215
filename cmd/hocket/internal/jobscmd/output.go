package jobscmd

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/mapreducecmd"
	"github.com/hocket-dev/hocket/internal/cluster"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/parallel"
	"github.com/hocket-dev/hocket/internal/system/signals"
)

// jobsOutput is `hocket jobs follow` and `hocket jobs results`, which print what a submitter would.
type jobsOutput struct {
	*jobsFlags
	follow bool
	slots  int
	quiet  bool
	// options is for a run of commands, and folder and force for map/reduce.
	options parallel.Options
	folder  string
	force   bool
	shape   mapreducecmd.ResultFlags
}

func (f *jobsFlags) followCommand() *cobra.Command {
	o := &jobsOutput{jobsFlags: f, follow: true}
	command := o.command("follow", "Print a run's output from its start, and wait for its end")
	command.Long = `Prints a run's output from its start and waits for its end, with the exit status that its
submitter would give. Ctrl+C leaves the run going.`
	command.Flags().IntVarP(&o.slots, "jobs", "j", 0, "also work on `N` of the run's jobs at once")
	command.Flags().BoolVarP(&o.options.KeepOrder, "keep-order", "k", false, "print commands' output in the order of the input")
	return command
}

func (f *jobsFlags) resultsCommand() *cobra.Command {
	command := (&jobsOutput{jobsFlags: f}).command("results", "Print the results that a run has, without waiting")
	command.Long = `Prints the output of a run's finished jobs, in the order of the input. If some are missing, it
says so and fails. With --json, each job is a line with its command, exit status and output.`
	return command
}

func (o *jobsOutput) command(name, short string) *cobra.Command {
	command := o.onRun(name, short, func(ctx context.Context, b *broker.Broker, run broker.Run) error {
		client := cluster.Client{Broker: b, Slots: o.slots, JSON: o.json, Say: base.SayAside}
		switch {
		case o.slots < 0:
			return base.UsageError("-j cannot be negative")
		case run.Kind == message.MapReduce && o.options.JobLog != "":
			return base.UsageError("--joblog is for runs of commands; use `hocket jobs trace`")
		case run.Kind == message.MapReduce:
			stored := mapreducecmd.Stored{ResultFlags: o.shape, Follow: o.follow, Folder: o.folder, Force: o.force, JSON: o.json, Quiet: o.quiet}
			return stored.Print(ctx, client, run)
		}
		return o.printCommands(ctx, client, run)
	})
	flags := command.Flags()
	flags.StringVar(&o.options.JobLog, "joblog", "", "log each finished command in `FILE`")
	flags.StringVarP(&o.folder, "output", "o", "", "write the output of map/reduce to `DIR`")
	flags.BoolVar(&o.force, "force", false, "let -o replace the output of an earlier job")
	o.shape.AddResultFlags(flags)
	command.PreRunE = func(*cobra.Command, []string) error { return o.shape.CheckResultFlags(flags) }
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "show no progress and no summary")
	return command
}

func (o *jobsOutput) printCommands(ctx context.Context, client cluster.Client, run broker.Run) error {
	if o.folder != "" || o.shape != (mapreducecmd.ResultFlags{}) {
		return base.UsageError("-o, --top and --csv are for map/reduce, and run %d is of commands; redirect its output", run.ID)
	}
	ctx, stop := signals.Interruptible(ctx, signals.Children)
	defer stop()
	options, print := o.options, client.Results
	options.Stdout, options.Stderr, options.Quiet = os.Stdout, os.Stderr, o.quiet
	if o.follow {
		print = client.Follow
	}
	status, err := print(ctx, run, options)
	if status == 0 && err == nil {
		return nil
	}
	return base.Exit(status, err)
}
