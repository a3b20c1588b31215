package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/internal/cluster"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/mapjob/dataset"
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
	shape   resultFlags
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
		client := cluster.Client{Broker: b, Slots: o.slots, JSON: o.json, Say: sayAside}
		switch {
		case o.slots < 0:
			return usageError("-j cannot be negative")
		case run.Kind == cluster.MapReduce:
			return o.printMapReduce(ctx, client, run)
		}
		return o.printCommands(ctx, client, run)
	})
	flags := command.Flags()
	flags.StringVar(&o.options.JobLog, "joblog", "", "log each finished command in `FILE`")
	flags.StringVarP(&o.folder, "output", "o", "", "write the output of map/reduce to `DIR`")
	flags.BoolVar(&o.force, "force", false, "let -o replace the output of an earlier job")
	o.shape.addResultFlags(flags)
	command.PreRunE = func(*cobra.Command, []string) error { return o.shape.checkResultFlags(flags) }
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "show no progress and no summary")
	return command
}

func (o *jobsOutput) printCommands(ctx context.Context, client cluster.Client, run broker.Run) error {
	if o.folder != "" || o.shape != (resultFlags{}) {
		return usageError("-o, --top and --csv are for map/reduce, and run %d is of commands; redirect its output", run.ID)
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
	return exitError{status, err}
}

func (o *jobsOutput) printMapReduce(ctx context.Context, client cluster.Client, run broker.Run) error {
	job, err := o.mapreduceJobOf(run)
	if err != nil {
		return err
	}
	return job.run(ctx, func(ctx context.Context) error {
		if !o.follow && run.Verdict == "" && !run.Abandoned() {
			return fmt.Errorf("run %d is not over; `hocket jobs follow %[1]d` waits for its output", run.ID)
		}
		output, err := client.FollowMapReduce(ctx, run, cluster.Observer{Log: job.Log, Progress: job.Plan.Progress})
		if err != nil && ctx.Err() != nil {
			return exitError{exitInterrupted, fmt.Errorf("interrupted; run %d goes on", run.ID)}
		} else if err != nil {
			return err
		}
		run, err = client.Broker.Run(ctx, run.ID)
		if err != nil {
			return err
		}
		job.report.started = time.Now().Add(-run.Closed.Sub(run.Created.Time)) // the summary tells the run's own time
		return job.deliverStored(ctx, client.Broker, run, output)
	})
}

// mapreduceJobOf returns as much of a job as its output and its report need.
func (o *jobsOutput) mapreduceJobOf(run broker.Run) (*mapreduceJob, error) {
	spec, err := cluster.SpecOf(run)
	if err != nil {
		return nil, err
	}
	job := &mapreduceJob{resultFlags: o.shape, json: spec.JSON || o.json, quiet: o.quiet}
	job.Spec, job.Memory = spec.Program, max(int64(o.slots*spec.Memory), mr.DefaultMemory)
	job.Input.Files = make([]dataset.File, spec.Inputs)
	switch {
	case o.options.JobLog != "":
		err = errors.New("--joblog is for runs of commands; use `hocket jobs trace`")
	case o.folder != "":
		job.folder, err = dataset.NewFolder(o.folder, o.force)
	case spec.Program.Reducer != "" && !spec.Program.SortOutput:
		err = fmt.Errorf("run %d was submitted with -o, so its reducers' output is not sorted; add -o DIR", run.ID)
	}
	if err != nil {
		return nil, exitError{exitUsage, err}
	}
	return job, nil
}
