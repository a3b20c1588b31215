// Package jobscmd is `hocket jobs`.
package jobscmd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/brokerflag"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
)

// jobsFlags are those of `hocket jobs` and all its subcommands.
type jobsFlags struct {
	broker brokerflag.Flag
	json   bool
}

func Command() *cobra.Command {
	var f jobsFlags
	var all bool
	command := &cobra.Command{
		Use:     "jobs --broker URL",
		GroupID: base.GroupReal,
		Short:   "List and manage a broker's runs and workers",
		Long: `Lists the runs and the workers of a broker. A run is one use of "hocket parallel --broker" or
"hocket mapreduce --broker". Its results stay until they are pruned.`,
		Example: `  export HOCKET_BROKER=sqlite:jobs.db
  run=$(hocket parallel --broker $HOCKET_BROKER --detach gzip ::: *.log)
  hocket jobs
  hocket jobs follow $run
  hocket jobs prune --older-than 30d`,
		Args: noUnknownCommand, SuggestionsMinimumDistance: 2,
		RunE: f.withBroker(func(ctx context.Context, b *broker.Broker, _ []string) error { return f.list(ctx, b, all) }),
	}
	f.broker.AddTo(command.PersistentFlags())
	command.PersistentFlags().BoolVar(&f.json, "json", false, "print JSON")
	command.Flags().BoolVarP(&all, "all", "a", false, "list older runs and workers too")
	command.AddCommand(
		f.showCommand(), f.followCommand(), f.resultsCommand(), f.retryCommand(), f.cancelCommand(),
		f.traceCommand(), f.pruneCommand(), f.stopCommand(),
	)
	return command
}

// noUnknownCommand does not quote the word, which may be the URL.
func noUnknownCommand(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if meant := command.SuggestionsFor(args[0]); len(meant) > 0 {
		return fmt.Errorf("unknown command; did you mean `hocket jobs %s`?", meant[0])
	}
	return errors.New("unknown command; `hocket jobs --broker URL` lists the runs, and `hocket jobs --help` the commands")
}

func (f *jobsFlags) withBroker(work func(context.Context, *broker.Broker, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		b, err := f.broker.OpenToJoin(command.Context(), base.SayAside)
		if err != nil {
			return err
		}
		defer b.Close()
		err = work(command.Context(), b, args)
		if errors.As(err, new(base.ExitError)) {
			return err
		}
		return base.Failed(err)
	}
}

// onRun makes a subcommand whose one argument is a run.
func (f *jobsFlags) onRun(name, short string, work func(context.Context, *broker.Broker, broker.Run) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " RUN", Short: short, Args: brokerflag.NoStrayURL(1),
		RunE: f.withBroker(func(ctx context.Context, b *broker.Broker, args []string) error {
			if len(args) == 0 {
				return base.UsageError("name a run by its number, as in `hocket jobs %s 1`; `hocket jobs` lists the runs", name)
			}
			run, err := findRun(ctx, b, args[0])
			if err != nil {
				return err
			}
			return work(ctx, b, run)
		}),
	}
}

func findRun(ctx context.Context, b *broker.Broker, text string) (broker.Run, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return broker.Run{}, base.UsageError("a run is named by its number; `hocket jobs` lists the runs")
	}
	return b.Run(ctx, id)
}

// answer prints a value under --json, and otherwise a sentence.
func (f *jobsFlags) answer(value any, sentence string) error {
	if f.json {
		return printJobsJSON(value)
	}
	_, err := fmt.Println(sentence)
	return err
}

func printJobsJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
