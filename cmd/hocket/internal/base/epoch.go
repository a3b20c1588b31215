package base

import (
	"errors"
	"time"

	"github.com/spf13/cobra"
)

// EpochFlag is --epoch: the date at which a simulated run begins, or zero for the default.
type EpochFlag struct{ time.Time }

func (f *EpochFlag) AddTo(command *cobra.Command) {
	command.Flags().Var(f, "epoch", "start Date at this `DATE` (default 2026-01-15T12:00:00Z)")
}

func (f *EpochFlag) Type() string   { return "string" }
func (f *EpochFlag) String() string { return "" }

func (f *EpochFlag) Set(text string) error {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly} {
		date, err := time.Parse(layout, text)
		if err == nil {
			f.Time = date.Truncate(time.Millisecond)
			return nil
		}
	}
	return errors.New("write a date such as 2030-12-31 or 2030-12-31T23:59:59Z")
}
