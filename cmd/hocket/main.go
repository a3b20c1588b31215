// Command hocket runs task files: on a virtual clock to watch, search and size them, and for real.
//
// The files of a subcommand hold only its flags, wiring and printing.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The exit statuses of every command but parallel, which keeps GNU's.
const (
	exitFailed       = 1
	exitUsage        = 2
	exitInconclusive = 3
	exitInterrupted  = 130
)

// The sections of the help, in order.
const (
	groupSimulate = "simulate"
	groupReal     = "real"
	groupStart    = "start"
)

// exitError ends the program with a status. With no err, the command has already explained itself.
// Any other error from a command counts as bad usage.
type exitError struct {
	status int
	err    error
}

func (e exitError) Error() string { return fmt.Sprint(e.err) }
func (e exitError) Unwrap() error { return e.err }

// failed marks err, if any, as a failure of the work rather than of its usage.
func failed(err error) error {
	if err == nil {
		return nil
	}
	return exitError{exitFailed, err}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "hocket",
		Short: "See, test and run concurrent work",
		Long: `Hocket runs tasks written as JavaScript or TypeScript generators. Watch them take turns,
search their schedules for races, size their pools, then run the same file for real.`,
		Example: `  hocket examples lost-update > race.ts
  hocket run race.ts --lanes
  hocket explore race.ts
  hocket play race.ts`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddGroup(
		&cobra.Group{ID: groupSimulate, Title: "Watch, search and size:"},
		&cobra.Group{ID: groupReal, Title: "Run for real:"},
		&cobra.Group{ID: groupStart, Title: "Get started:"},
	)
	root.SetHelpCommandGroupID(groupStart)
	root.SetCompletionCommandGroupID(groupStart)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", flagError(err), command.CommandPath())
	})
	root.AddCommand(
		runCommand(), exploreCommand(), sweepCommand(), sizeCommand(), playCommand(),
		parallelCommand(), serveCommand(), mapreduceCommand(), workerCommand(), jobsCommand(),
		initCommand(), examplesCommand(), versionCommand(),
	)
	return root
}

// flagError words a flag's bad value for users, who would otherwise read of strconv.
func flagError(err error) error {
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

func main() {
	err := newRoot().Execute()
	if err == nil {
		return
	}
	exit := exitError{exitUsage, err}
	errors.As(err, &exit)
	if exit.err != nil {
		fmt.Fprintln(os.Stderr, "hocket:", exit.err)
	}
	os.Exit(exit.status)
}
