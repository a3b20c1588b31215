package mapreducecmd

import (
	"cmp"
	"context"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/brokerflag"
	"github.com/hocket-dev/hocket/internal/cluster"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/mapjob/dataset"
)

func (job *mapreduceJob) submit(ctx context.Context) error {
	client, err := job.broker.Client(ctx, job.Plan.Workers)
	if err != nil {
		return err
	}
	defer client.Broker.Close()
	client.TempDir = job.TempDir
	submission := cluster.MapReduceJob{Input: &job.Input, Workers: job.Plan.Workers, Spec: message.MapReduceSpec{
		Program: job.Spec, Settings: job.Plan.Settings, Attempts: job.Plan.Rules.Attempts, BackupAfter: job.Plan.Rules.BackupAfter,
		Memory: int(job.Memory) / job.Plan.Workers, JSON: job.json,
	}}
	if job.broker.Detach {
		run, err := client.DetachMapReduce(ctx, submission)
		job.report.progress.Stop()
		if err == nil {
			brokerflag.AnnounceDetached(client.Broker, run)
		}
		return err
	}
	writeTrace, err := brokerflag.TraceFile(job.trace)
	if err != nil {
		return err
	}
	run, output, err := client.RunMapReduce(ctx, submission, cluster.Observer{Log: job.Log, Progress: job.Plan.Progress})
	if err == nil {
		err = job.deliverStored(ctx, client.Broker, run, output)
	}
	return cmp.Or(err, writeTrace(ctx, client.Broker, run.ID))
}

func (job *mapreduceJob) deliverStored(ctx context.Context, b *broker.Broker, run broker.Run, output mr.Output) error {
	scratch, err := dataset.NewScratch(job.TempDir)
	if err != nil {
		return err
	}
	defer scratch.Close()
	return job.deliver(ctx, cluster.OutputStore(b, run, scratch), output)
}
