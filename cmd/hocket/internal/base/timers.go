package base

import (
	"errors"

	"github.com/spf13/cobra"
)

// TimersFlag is --timers, and says whether they may be early.
type TimersFlag bool

func (f *TimersFlag) AddTo(command *cobra.Command) {
	command.Flags().Var(f, "timers", "whether a timer may fire while tasks are ready: `idle|early`")
	_ = command.RegisterFlagCompletionFunc("timers", cobra.FixedCompletions([]string{"idle", "early"}, cobra.ShellCompDirectiveNoFileComp))
}

func (f *TimersFlag) Type() string   { return "string" }
func (f *TimersFlag) String() string { return map[TimersFlag]string{false: "idle", true: "early"}[*f] }

func (f *TimersFlag) Set(text string) error {
	if text != "early" && text != "idle" {
		return errors.New("use early or idle")
	}
	*f = text == "early"
	return nil
}
