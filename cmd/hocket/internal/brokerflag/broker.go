// Package brokerflag has --broker, and the flags that go with it.
package brokerflag

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/cluster"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/manage"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/system/database"
)

const brokerVariable = "HOCKET_BROKER"

// Flag is --broker. It is parsed late, since a flag's own error would quote the password.
type Flag struct{ text string }

// AddTo is for the commands that are nothing without a broker.
func (f *Flag) AddTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.text, "broker", "", "the database at `URL`: sqlite:PATH, postgres://… or mysql://… (default $"+brokerVariable+")")
}

// url also takes the variable out of the environment, so that no job sees its password.
func (f *Flag) url() (database.URL, error) {
	f.text = cmp.Or(f.text, os.Getenv(brokerVariable))
	os.Unsetenv(brokerVariable)
	if f.text == "" {
		return database.URL{}, errors.New("name a broker, as in --broker sqlite:jobs.db or --broker postgres://HOST/NAME")
	}
	url, err := broker.ParseURL(f.text)
	if err != nil {
		return url, fmt.Errorf("--broker: %w", err)
	}
	return url, nil
}

// OpenToJoin is for a command that expects others' work in the broker. A mistyped path would leave
// it with an empty one, and no clue why.
func (f *Flag) OpenToJoin(ctx context.Context, say func(string)) (*broker.Broker, error) {
	url, err := f.url()
	if err != nil {
		return nil, err
	}
	_, absent := os.Stat(url.Path)
	b, err := broker.Open(ctx, url, say)
	if err == nil && url.Kind == database.SQLite && absent != nil {
		say(fmt.Sprintf("there was no file %s, so this is a new, empty broker", url.Path))
	}
	return b, base.Failed(err)
}

// Submit are those that `parallel` and `mapreduce` share.
type Submit struct {
	Flag
	set                *pflag.FlagSet
	store              string
	maxRunning         int
	lease              units.Duration
	remoteOnly, Detach bool
}

func AddSubmit(set *pflag.FlagSet) *Submit {
	f := &Submit{set: set}
	set.StringVar(&f.text, "broker", "", "share the work with the workers of the database at `URL`: sqlite:PATH, postgres://… or mysql://…")
	set.BoolVar(&f.remoteOnly, "remote-only", false, "with --broker, leave all the work to the workers")
	set.BoolVar(&f.Detach, "detach", false, "with --broker, submit the work, print the run's number and return")
	set.StringVar(&f.store, "store", "", "with --broker, keep bulky data in `DIR`, which all workers share, and not in the database")
	set.IntVar(&f.maxRunning, "max-running", 0, "with --broker, run at most `N` jobs at once, on all workers together")
	set.Var(&f.lease, "lease", "with --broker, give a job to another worker once its own has been silent for this long (default 5s)")
	return f
}

// Wanted tells whether there is a broker, and checks the flags that go with one or do not.
func (f *Submit) Wanted(notWithBroker, notWithDetach []string) (bool, error) {
	for _, name := range []string{"remote-only", "detach", "store", "max-running", "lease"} {
		if f.set.Changed(name) && !f.set.Changed("broker") {
			return false, fmt.Errorf("--%s needs --broker URL, such as sqlite:jobs.db", name)
		}
	}
	if !f.set.Changed("broker") {
		return false, nil
	}
	if f.set.Changed("max-running") && (f.maxRunning < 1 || f.maxRunning > math.MaxInt32) {
		return false, errors.New("--max-running must be from 1 to 2147483647; leave it out for no limit")
	}
	if f.set.Changed("lease") && time.Duration(f.lease) < broker.ShortestLease {
		return false, fmt.Errorf("--lease must be at least %v, since workers renew it once a second", broker.ShortestLease)
	}
	for _, name := range notWithBroker {
		if f.set.Changed(name) {
			return false, fmt.Errorf("--%s is about one machine, and cannot go with --broker", name)
		}
	}
	for _, name := range notWithDetach {
		if f.set.Changed(name) && f.Detach {
			return false, fmt.Errorf("--%s needs a command that stays, and cannot go with --detach; see `hocket jobs --help`", name)
		}
	}
	_, err := f.url()
	return true, err
}

// Client opens the broker, for a command that would run that many jobs at once on its own.
func (f *Submit) Client(ctx context.Context, slots int) (cluster.Client, error) {
	url, err := f.url()
	if err != nil {
		return cluster.Client{}, err
	}
	b, err := broker.Open(ctx, url, base.SayAside)
	if f.remoteOnly {
		slots = 0
	}
	return cluster.Client{
		Broker: b, Slots: slots, Store: f.store, MaxRunning: f.maxRunning, Lease: time.Duration(f.lease), Say: base.SayAside,
	}, base.Failed(err)
}

// AnnounceDetached prints the run's number as the result, and for a person what to do with it.
func AnnounceDetached(b *broker.Broker, run broker.Run) {
	fmt.Println(run.ID)
	if console.IsTerminal(os.Stderr) {
		fmt.Fprintf(os.Stderr, "Submitted run %d. To wait for its output: hocket jobs follow %[1]d %s\n", run.ID, b.Flag())
	}
}

// TraceFile opens the file for a run's trace before the run, so that a bad path costs no work. With
// no path, write does nothing.
func TraceFile(path string) (write func(context.Context, *broker.Broker, int64) error, err error) {
	if path == "" {
		return func(context.Context, *broker.Broker, int64) error { return nil }, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, fmt.Errorf("cannot write the trace: %w", err)
	}
	return func(ctx context.Context, b *broker.Broker, run int64) error {
		if ctx.Err() != nil { // an interrupted run still gets its trace, if the broker answers
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), broker.Lease)
			defer cancel()
		}
		if err := cmp.Or(manage.WriteTrace(ctx, b, run, file), file.Close()); err != nil {
			return fmt.Errorf("cannot write the trace: %w", err)
		}
		return nil
	}, nil
}

// NoStrayURL allows so many arguments. Unlike cobra's checks it quotes none: one may be the URL.
func NoStrayURL(most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) > most {
			return fmt.Errorf("too many arguments; the URL goes after --broker; see `%s --help`", command.CommandPath())
		}
		return nil
	}
}
