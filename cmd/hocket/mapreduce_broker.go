package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/internal/cluster"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/mapjob/dataset"
)

func init() { mapreduceExtras = append(mapreduceExtras, mapreduceOnBroker) }

func mapreduceOnBroker(command *cobra.Command, job *mapreduceJob) {
	flags := addSubmitFlags(command.Flags())
	command.PreRunE = func(*cobra.Command, []string) error {
		wanted, err := flags.wanted(nil, []string{"output", "trace"})
		if wanted && !command.Flags().Changed("stage") {
			// The trace shows the real workers, which only the broker knows.
			trace := job.trace
			job.trace = ""
			job.engine = func(ctx context.Context, job *mapreduceJob) error { return job.submit(ctx, flags, trace) }
		}
		return err
	}
}

func (job *mapreduceJob) submit(ctx context.Context, flags *submitFlags, trace string) error {
	client, err := flags.client(ctx, job.plan.Workers)
	if err != nil {
		return err
	}
	defer client.Broker.Close()
	client.TempDir = job.tmpdir
	submission := cluster.MapReduceJob{Input: &job.input, Workers: job.plan.Workers, Spec: cluster.MapReduceSpec{
		Program: job.spec, Settings: job.plan.Settings, Attempts: job.plan.Rules.Attempts, BackupAfter: job.plan.Rules.BackupAfter,
		Memory: int(job.memory) / job.plan.Workers, JSON: job.json,
	}}
	if flags.detach {
		run, err := client.DetachMapReduce(ctx, submission)
		if job.report.progress.Stop(); err == nil {
			announceDetached(client.Broker, run)
		}
		return err
	}
	writeTrace, err := traceFile(trace)
	if err != nil {
		return err
	}
	run, output, err := client.RunMapReduce(ctx, submission, cluster.Observer{Log: job.report.log, Progress: job.plan.Progress})
	if err == nil {
		err = job.deliverStored(ctx, client.Broker, run, output)
	}
	return cmp.Or(err, writeTrace(ctx, client.Broker, run.ID))
}

func (job *mapreduceJob) deliverStored(ctx context.Context, b *broker.Broker, run broker.Run, output mr.Output) error {
	scratch, err := dataset.NewScratch(job.tmpdir)
	if err != nil {
		return err
	}
	defer scratch.Close()
	return job.deliver(ctx, cluster.OutputStore(b, run, scratch), output)
}
