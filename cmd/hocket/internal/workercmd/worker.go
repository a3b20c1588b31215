// Package workercmd is `hocket worker`.
package workercmd

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/brokerflag"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/worker"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/mapjob/dataset"
	"github.com/hocket-dev/hocket/internal/parallel"
	"github.com/hocket-dev/hocket/internal/system/proc"
	"github.com/hocket-dev/hocket/internal/system/signals"
)

type workerFlags struct {
	broker  brokerflag.Flag
	slots   parallel.Workers
	tmpdir  string
	termSeq proc.TermSeq
	verbose bool
}

func Command() *cobra.Command {
	var f workerFlags
	command := &cobra.Command{
		Use:     "worker --broker URL",
		GroupID: base.GroupReal,
		Short:   "Run the jobs that others submit to a broker",
		Long: `Runs the jobs that "hocket parallel --broker" and "hocket mapreduce --broker" submit.
Whoever can write to the broker can run any command here, as this user.

SIGTERM or Ctrl+C lets the running jobs finish, and then ends the worker. A further Ctrl+C, or
SIGQUIT, stops those jobs and gives them to other workers.`,
		Example: `  hocket worker --broker sqlite:jobs.db
  hocket worker -j16 --broker 'postgres://hocket@db.example.com/jobs?sslmode=verify-full'`,
		Args: brokerflag.NoStrayURL(0),
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	f.broker.AddTo(flags)
	flags.VarP(&f.slots, "jobs", "j", "run N jobs at once: 8, or 200% of the cores (default one a core)")
	flags.StringVar(&f.tmpdir, "tmpdir", "", "keep the temporary data of map/reduce in `DIR` (default $TMPDIR)")
	flags.Var(&f.termSeq, "termseq", "stop commands by these signals and waits, unless their run names others (default TERM,1000,KILL)")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "log each job as it ends")
	command.AddCommand(&cobra.Command{
		Use: worker.AttemptCommand, Hidden: true,
		RunE: func(command *cobra.Command, _ []string) error {
			return base.Failed(worker.ServeAttempt(command.Context(), os.Stdin, os.Stdout))
		},
	})
	return command
}

func logOfWorker(line string) {
	fmt.Fprintln(os.Stderr, console.Colours(os.Stderr).Dim(time.Now().Format(time.DateTime)), console.Safe(line))
}

func (f *workerFlags) run(command *cobra.Command) error {
	slots, err := f.slots.Fit(logOfWorker)
	if err != nil {
		return base.Failed(err)
	}
	slots = min(slots, broker.MostSlots)
	if f.tmpdir != "" { // otherwise every map/reduce attempt would fail here
		scratch, err := dataset.NewScratch(f.tmpdir)
		if err != nil {
			return err
		}
		scratch.Close()
	}
	b, err := f.broker.OpenToJoin(command.Context(), logOfWorker)
	if err != nil {
		return err
	}
	defer b.Close()
	options := worker.Options{Slots: slots, TempDir: f.tmpdir, TermSeq: f.termSeq, Say: logOfWorker}
	if f.verbose {
		options.Log = logOfWorker
	}
	incoming := make(chan os.Signal, 8)
	signal.Notify(incoming, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
	signals.NotifyHangup(incoming)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a log that nobody reads is no reason to die
	starting, started := signal.NotifyContext(command.Context(), syscall.SIGINT, syscall.SIGTERM)
	w, err := worker.Start(starting, b, options)
	started()
	if err != nil {
		return base.Failed(err)
	}
	logOfWorker(fmt.Sprintf("worker %s is ready: %s for %s", w.Name(), units.Plural(slots, "slot"), b))
	handleSignals(w, incoming)
	logOfWorker(fmt.Sprintf("worker %s is gone, after %s", w.Name(), units.Plural(w.Finished(), "job")))
	return base.Failed(w.Err())
}

// handleSignals returns when the worker is gone. Programs such as timeout(1) send SIGTERM twice, so
// that never counts as impatience.
func handleSignals(w *worker.Worker, incoming <-chan os.Signal) {
	for draining := w.Draining(); ; {
		select {
		case received := <-incoming:
			if received == syscall.SIGQUIT || received == syscall.SIGINT && draining == nil {
				draining = nil
				w.Abort()
			}
			w.Drain()
		case <-draining:
			draining = nil
			if w.Running() > 0 {
				logOfWorker("draining: waiting for " + units.Plural(w.Running(), "job") + "; Ctrl+C gives them back")
			}
		case <-w.Done():
			return
		}
	}
}
