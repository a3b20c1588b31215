// Package realrun runs a task file on the wall clock, with real processes and sockets.
package realrun

import (
	"context"
	"errors"
	"os"
	"os/signal"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/system/host"
	"github.com/hocket-dev/hocket/internal/system/signals"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// Run cancels every task at the first signal, and lets them clean up unless Ctrl+C comes again.
func Run(program *session.Program, options taskfile.Options) taskfile.Result {
	ctx, stop := signals.Interruptible(context.Background(), signals.Children)
	defer stop()
	h := host.New()
	defer h.Close()
	options.Epoch = h.Epoch()
	options.Real = h.Outside()
	options.Real.SimulateQueries = true
	run := program.Start(options)
	defer run.Close()
	defer session.StopWhen(ctx, run, session.Stopping{Post: h.Post, GiveUp: atSecondInterrupt})()
	result := run.Finish()
	if cause, interrupted := errors.AsType[signals.Interrupt](context.Cause(ctx)); interrupted && result.Failure == nil {
		result.Failure = &kernel.Failure{Kind: kernel.Interrupted, Message: cause.Error() + "; every task was cancelled"}
	}
	return result
}

func atSecondInterrupt(_, over <-chan struct{}) *kernel.Failure {
	again := make(chan os.Signal, 1)
	signal.Notify(again, os.Interrupt)
	defer signal.Stop(again)
	select {
	case <-over:
		return nil
	case <-again:
		return &kernel.Failure{Kind: kernel.Interrupted, Message: "interrupted again, before the tasks had cleaned up"}
	}
}
