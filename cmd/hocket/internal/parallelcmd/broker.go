package parallelcmd

import (
	"cmp"
	"context"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/brokerflag"
	"github.com/hocket-dev/hocket/internal/parallel"
)

func submitParallel(ctx context.Context, flags *brokerflag.Submit, env []string, work parallel.Work, options parallel.Options) (int, error) {
	slots, err := options.Workers.Fit(base.SayAside)
	if err != nil {
		return 0, err
	}
	client, err := flags.Client(ctx, slots)
	if err != nil {
		return 0, err
	}
	defer client.Broker.Close()
	client.Env = env
	if flags.Detach {
		run, err := client.Detach(ctx, work, options)
		if err == nil {
			brokerflag.AnnounceDetached(client.Broker, run)
		}
		return 0, err
	}
	writeTrace, err := brokerflag.TraceFile(options.Trace)
	if err != nil {
		return 0, err
	}
	run, status, err := client.Run(ctx, work, options)
	return status, cmp.Or(err, writeTrace(ctx, client.Broker, run.ID))
}
