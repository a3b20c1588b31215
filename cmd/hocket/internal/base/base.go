// Package base has what the commands share: exit statuses, the flags that several of them take, and
// the loading of task files and logs.
package base

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/hocket-dev/hocket/internal/cli/console"
)

// The exit statuses of every command but parallel, which keeps GNU's.
const (
	ExitFailed       = 1
	ExitUsage        = 2
	ExitInconclusive = 3
	ExitInterrupted  = 130
)

// The sections of the help, in order.
const (
	GroupSimulate = "simulate"
	GroupReal     = "real"
	GroupStart    = "start"
)

// ExitError ends the program with a status. With no err, the command has already explained itself.
// Any other error from a command counts as bad usage.
type ExitError struct {
	Status int
	Err    error
}

func (e ExitError) Error() string { return fmt.Sprint(e.Err) }
func (e ExitError) Unwrap() error { return e.Err }

// Failed marks err, if any, as a failure of the work rather than of its usage.
func Failed(err error) error {
	if err == nil {
		return nil
	}
	return Exit(ExitFailed, err)
}

// Exit ends the program with a status, and prints err unless it is nil.
func Exit(status int, err error) error { return ExitError{Status: status, Err: err} }

// UsageError is bad usage that shows only once the work has begun.
func UsageError(format string, args ...any) error {
	return Exit(ExitUsage, fmt.Errorf(format, args...))
}

// FlagError words a flag's bad value for users, who would otherwise read of strconv.
func FlagError(err error) error {
	invalid, ok := errors.AsType[*pflag.InvalidValueError](err)
	if !ok {
		return err
	}
	name, value := invalid.GetFlag().Name, invalid.GetValue()
	number, ok := errors.AsType[*strconv.NumError](err)
	switch {
	case !ok:
		return fmt.Errorf("--%s: %w", name, invalid.Unwrap())
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("--%s: %s is too large", name, value)
	}
	wanted := map[string]string{"ParseBool": "true or false", "ParseFloat": "a number", "ParseUint": "a whole number from 0 up"}
	return fmt.Errorf("--%s: %q is not %s", name, value, cmp.Or(wanted[number.Func], "a whole number"))
}

// SayAside writes a line to standard error, in place of any progress line.
func SayAside(line string) {
	erase := ""
	if console.IsTerminal(os.Stderr) && os.Getenv("TERM") != "dumb" {
		erase = "\r\x1b[K"
	}
	fmt.Fprintf(os.Stderr, "%shocket: %s\n", erase, console.Safe(line))
}
