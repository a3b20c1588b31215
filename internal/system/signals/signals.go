// Package signals turns the signals that end or suspend a command into a context.
package signals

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

// Scope says what a signal has to stop.
type Scope bool

const (
	// Self is for work within this process. SIGINT and SIGTERM count, and a second one ends the process.
	Self Scope = false
	// Children is for work that has started commands. SIGHUP and SIGQUIT count too, and a second
	// Ctrl+C kills all commands at once. Ctrl+Z suspends them along with this program, and a closed
	// pipe is an error and not a signal.
	Children Scope = true
)

// Interruptible returns a context that a signal ends, with an [Interrupt] as its cause. Signals are
// handled until stop is called.
func Interruptible(parent context.Context, scope Scope) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if scope == Children {
		signal.Notify(signals, syscall.SIGQUIT, syscall.SIGPIPE, syscall.SIGTSTP, syscall.SIGCONT)
		NotifyHangup(signals)
	}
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
				if scope == Self {
					signal.Stop(signals)
				}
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
