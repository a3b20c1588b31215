package mapreducecmd

import (
	"context"
	"fmt"
	"time"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/internal/cluster"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/mapjob/dataset"
)

// Stored prints the output of a run in a broker, for `hocket jobs follow` and `hocket jobs results`.
type Stored struct {
	ResultFlags
	// Follow waits for a run that is not over.
	Follow bool
	// Folder and Force are -o and --force.
	Folder             string
	Force, JSON, Quiet bool
}

// Print gives the run's results as its submitter would.
func (o Stored) Print(ctx context.Context, client cluster.Client, run broker.Run) error {
	job, err := o.jobOf(run, client.Slots)
	if err != nil {
		return err
	}
	return job.run(ctx, func(ctx context.Context) error {
		if !o.Follow && run.Verdict == "" && !run.Abandoned() {
			return fmt.Errorf("run %d is not over; `hocket jobs follow %[1]d` waits for its output", run.ID)
		}
		output, err := client.FollowMapReduce(ctx, run, cluster.Observer{Log: job.Log, Progress: job.Plan.Progress})
		if err != nil && ctx.Err() != nil {
			return base.Exit(base.ExitInterrupted, fmt.Errorf("interrupted; run %d goes on", run.ID))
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

// jobOf returns as much of a job as its output and its report need.
func (o Stored) jobOf(run broker.Run, slots int) (*mapreduceJob, error) {
	spec, err := message.SpecOf(run)
	if err != nil {
		return nil, err
	}
	job := &mapreduceJob{ResultFlags: o.ResultFlags, json: spec.JSON || o.JSON, quiet: o.Quiet}
	job.Spec, job.Memory = spec.Program, max(int64(slots*spec.Memory), mr.DefaultMemory)
	job.Input.Files = make([]dataset.File, spec.Inputs)
	switch {
	case o.Folder != "":
		job.folder, err = dataset.NewFolder(o.Folder, o.Force)
	case spec.Program.Reducer != "" && !spec.Program.SortOutput:
		err = fmt.Errorf("run %d was submitted with -o, so its reducers' output is not sorted; add -o DIR", run.ID)
	}
	if err != nil {
		return nil, base.Exit(base.ExitUsage, err)
	}
	return job, nil
}
