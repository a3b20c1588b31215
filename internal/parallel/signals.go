package parallel

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/hocket-dev/hocket/internal/system/proc"
)

// Interrupt is the cause of a context that a signal ended.
type Interrupt syscall.Signal

func (i Interrupt) Error() string { return "stopped by " + unix.SignalName(syscall.Signal(i)) }

// NotifyHangup relays SIGHUP, unless it is ignored, as it is under nohup.
func NotifyHangup(signals chan<- os.Signal) {
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
}

// Interruptible returns a context that SIGINT, SIGTERM, SIGHUP or SIGQUIT ends, with an [Interrupt]
// as its cause. A second Ctrl+C kills all commands at once. Until stop is called, Ctrl+Z
// suspends the commands along with this program, and a closed pipe is an error and not a signal.
func Interruptible(parent context.Context) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGPIPE, syscall.SIGTSTP, syscall.SIGCONT)
	NotifyHangup(signals)
	go func() {
		interrupted := false
		for received := range signals {
			switch received {
			case syscall.SIGPIPE:
			case syscall.SIGTSTP:
				proc.SignalAll(syscall.SIGSTOP)
				_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) // a process may always signal itself
			case syscall.SIGCONT:
				proc.SignalAll(syscall.SIGCONT)
			default:
				// Programs such as timeout(1) send SIGTERM twice, so only Ctrl+C counts as impatience.
				if interrupted && received == syscall.SIGINT {
					proc.SignalAll(syscall.SIGKILL)
				}
				interrupted = true
				cancel(Interrupt(received.(syscall.Signal)))
			}
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		cancel(nil)
	}
}
