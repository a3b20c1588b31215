package streaming

import (
	"context"
	"io"
	"time"

	"github.com/hocket-dev/hocket/internal/system/proc"
)

// runWatched is proc.Run with a time-out that starts anew whenever the command reads or writes.
func runWatched(ctx context.Context, timeout time.Duration, command proc.Command) (proc.Result, error) {
	if timeout <= 0 {
		return proc.Run(ctx, command)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(timeout, func() { cancel(context.DeadlineExceeded) })
	defer timer.Stop()
	command.Stdin = io.TeeReader(command.Stdin, watched{io.Discard, timer, timeout})
	command.Stdout, command.Stderr = watched{command.Stdout, timer, timeout}, watched{command.Stderr, timer, timeout}
	return proc.Run(ctx, command)
}

// watched stops the timer for as long as a write takes, which is no fault of the command.
type watched struct {
	to      io.Writer
	timer   *time.Timer
	timeout time.Duration
}

func (w watched) Write(data []byte) (int, error) {
	w.timer.Stop()
	defer w.timer.Reset(w.timeout)
	return w.to.Write(data)
}
