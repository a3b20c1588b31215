package main

import (
	"cmp"
	"context"

	"github.com/hocket-dev/hocket/internal/parallel"
)

func submitParallel(ctx context.Context, flags *submitFlags, env []string, work parallel.Work, options parallel.Options) (int, error) {
	slots, err := options.Workers.Fit(sayAside)
	if err != nil {
		return 0, err
	}
	client, err := flags.client(ctx, slots)
	if err != nil {
		return 0, err
	}
	defer client.Broker.Close()
	client.Env = env
	if flags.detach {
		run, err := client.Detach(ctx, work, options)
		if err == nil {
			announceDetached(client.Broker, run)
		}
		return 0, err
	}
	writeTrace, err := traceFile(options.Trace)
	if err != nil {
		return 0, err
	}
	run, status, err := client.Run(ctx, work, options)
	return status, cmp.Or(err, writeTrace(ctx, client.Broker, run.ID))
}
