// Package proc runs one command as a process group that cannot outlive this program.
//
// The group is the unit throughout: a time-out or a cancellation stops all of it, a command is over
// only when all of it is, and if this program is killed, a guard process kills every group. Only a
// process that moves to a group of its own, as with setsid(1), is out of reach.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"
)

// Descriptors is the most that one Run holds open at a time.
const Descriptors = 12

// Command says what to run.
type Command struct {
	// Args is a program and its arguments. If it is empty, Shell runs Line.
	Args []string
	Line string
	// Path, if set, is the file to start. Args[0] is then only what the program is told is its name.
	Path string
	// Shell is a path; by default /bin/sh. A Line that needs no shell is started without one.
	Shell string
	Dir   string
	// Env has NAME=value entries that are laid over this program's environment.
	Env []string
	// TermSeq says how the command is stopped.
	TermSeq TermSeq
	// Stdin is copied to the command as it reads. Run does not wait for a Read that blocks. With
	// none, the command reads nothing.
	Stdin io.Reader
	// Stdout and Stderr get output as it comes, on the goroutine of Run; nil discards it. A Write
	// that blocks holds the command back, and one that fails stops it.
	Stdout, Stderr io.Writer
}

// Result says how a command ended.
type Result struct {
	// Code is the exit status as a shell reports it: 128 plus Signal after a signal.
	Code   int
	Signal syscall.Signal
	// Stopped: the context ended before the command did. TimedOut: its cause was a deadline.
	Stopped, TimedOut bool
	// Leftovers: the command left processes behind in the background, which had to be stopped.
	Leftovers bool
	Started   time.Time
	Runtime   time.Duration
}

// OK tells whether the command ran to its end and succeeded.
func (r Result) OK() bool { return r.Code == 0 && !r.Stopped }

// String says how the command ended, as in "exit status 3" or "timed out".
func (r Result) String() string {
	switch {
	case r.TimedOut:
		return "timed out"
	case r.Stopped:
		return "stopped"
	case r.Signal != 0:
		return fmt.Sprintf("signal %d (%v)", r.Signal, r.Signal)
	}
	return fmt.Sprintf("exit status %d", r.Code)
}

// Run runs a command and blocks until its whole group is gone. When ctx ends, the group gets the
// signals of its TermSeq; so a deadline on ctx is a time-out.
//
// An error means that the command could not start, or that its input or output failed. A command
// that ran and failed gives only a Result.
func Run(ctx context.Context, command Command) (Result, error) {
	result := Result{Started: time.Now()}
	if ctx.Err() != nil {
		result.markStopped(ctx)
		return result, nil
	}
	child, err := start(command)
	if err != nil {
		return result, err
	}
	defer context.AfterFunc(ctx, child.group.stop)()
	status, err := child.wait()
	result.Code = status.ExitStatus()
	if status.Signaled() {
		result.Signal = status.Signal()
		result.Code = 128 + int(result.Signal)
	}
	if child.cutShort {
		result.markStopped(ctx)
	}
	result.Leftovers = child.leftovers
	result.Runtime = time.Since(result.Started)
	return result, err
}

func (r *Result) markStopped(ctx context.Context) {
	r.Stopped = true
	r.TimedOut = errors.Is(context.Cause(ctx), context.DeadlineExceeded)
}

// StartError is the error of a command that never ran.
type StartError struct {
	Program string
	Err     error
}

func (e *StartError) Unwrap() error { return e.Err }

func (e *StartError) Error() string {
	cure := ""
	switch {
	case errors.Is(e.Err, syscall.EMFILE), errors.Is(e.Err, syscall.ENFILE):
		cure = "; run fewer at once, or raise `ulimit -n`"
	case errors.Is(e.Err, syscall.EAGAIN):
		cure = "; run fewer at once, or raise `ulimit -u`"
	case errors.Is(e.Err, syscall.E2BIG):
		cure = "; pass long input through a file or standard input"
	case errors.Is(e.Err, os.ErrPermission):
		cure = "; is it executable?"
	}
	return fmt.Sprintf("cannot start %s: %v%s", e.Program, e.Err, cure)
}
