package main

import (
	"cmp"
	"context"

	"github.com/spf13/pflag"

	"github.com/hocket-dev/hocket/internal/parallel"
)

func init() { parallelExtensions = append(parallelExtensions, parallelOnBroker) }

func parallelOnBroker(set *pflag.FlagSet, locally parallelRun) parallelRun {
	flags := addSubmitFlags(set)
	env := set.StringSlice("env", nil, "with --broker, give the jobs this variable or exported bash function, by its `NAME`")
	return func(ctx context.Context, work parallel.Work, options parallel.Options) (int, error) {
		wanted, err := flags.wanted([]string{"tokens", "jobserver"}, []string{"halt", "delay", "joblog", "resume", "resume-failed", "trace"})
		switch {
		case err != nil:
			return parallel.StatusError, err
		case !wanted || options.DryRun:
			return locally(ctx, work, options)
		}
		status, err := submitParallel(ctx, flags, *env, work, options)
		if err != nil && status == 0 {
			status = parallel.StatusError
		}
		return status, err
	}
}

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
