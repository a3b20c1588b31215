package main

import (
	"context"
	"errors"
	"os"
	"os/signal"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/system/host"
	"github.com/hocket-dev/hocket/internal/system/signals"
	"github.com/hocket-dev/hocket/internal/taskfile/script"
)

// runReal cancels every task at the first signal, and lets them clean up unless Ctrl+C comes again.
func runReal(program *script.Program, options script.Options) script.Result {
	ctx, stop := signals.Interruptible(context.Background(), signals.Children)
	defer stop()
	h := host.New()
	defer h.Close()
	options.Host, options.Epoch, options.Services = h, h.Epoch(), append(options.Services, h.Services()...)
	run := program.Start(options)
	defer run.Close()

	defer context.AfterFunc(ctx, func() {
		again := make(chan os.Signal, 1)
		signal.Notify(again, os.Interrupt)
		h.Post(run.Kernel().CancelAll)
		<-again
		const message = "interrupted again, before the tasks had cleaned up"
		run.Interrupt(kernel.Interrupted, message)
		h.Post(func() { run.Kernel().Fail(&kernel.Failure{Kind: kernel.Interrupted, Message: message}) })
	})()
	result := run.Run()
	if cause, interrupted := errors.AsType[signals.Interrupt](context.Cause(ctx)); interrupted && result.Failure == nil {
		result.Failure = &kernel.Failure{Kind: kernel.Interrupted, Message: cause.Error() + "; every task was cancelled"}
	}
	return result
}
