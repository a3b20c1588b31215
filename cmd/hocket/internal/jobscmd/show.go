package jobscmd

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/brokerflag"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/cluster"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/manage"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// Without --all, so many jobs are shown besides those that run, and of an attempt so many last lines.
const (
	jobsShown  = 20
	linesShown = 3
)

// RunDetails is the JSON of `hocket jobs show RUN`.
type RunDetails struct {
	Now   time.Time     `json:"now"`
	Run   manage.Status `json:"run"`
	Notes []string      `json:"warnings"`
	manage.Details
}

func (f *jobsFlags) showCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "show RUN [JOB]",
		Short: "List a run's attempts and why they ended, or print what a job printed",
		Long: `Lists the attempts of a run's jobs, with the worker, the time and why each ended. Running jobs come
first, then failed ones. With JOB, it prints all that this command printed in its last attempt, even
if that was cancelled.`,
		Args: brokerflag.NoStrayURL(2),
		RunE: f.withBroker(func(ctx context.Context, b *broker.Broker, args []string) error {
			if len(args) == 0 {
				return base.UsageError("name a run by its number, as in `hocket jobs show 1`; `hocket jobs` lists the runs")
			}
			run, err := findRun(ctx, b, args[0])
			if err != nil {
				return err
			} else if len(args) == 1 {
				return f.showRun(ctx, b, run, all || f.json)
			}
			job, err := strconv.Atoi(args[1])
			if err != nil || run.Kind != message.Parallel {
				return base.UsageError("JOB is the number of a command of `hocket parallel`; leave it out to list the jobs")
			}
			return cluster.Client{Broker: b, JSON: f.json}.PrintAttempt(ctx, run, job, os.Stdout, os.Stderr)
		}),
	}
	command.Flags().BoolVarP(&all, "all", "a", false, fmt.Sprint("list every job, and not only ", jobsShown))
	return command
}

func (f *jobsFlags) showRun(ctx context.Context, b *broker.Broker, run broker.Run, all bool) (err error) {
	most := jobsShown
	if all {
		most = math.MaxInt32
	}
	var d RunDetails
	d.Run, err = manage.Describe(ctx, b, run)
	if err != nil {
		return err
	}
	d.Notes, err = b.Notes(ctx, run.ID)
	if err != nil {
		return err
	}
	d.Details, err = manage.Show(ctx, b, run, most)
	if err != nil {
		return err
	}
	d.Now, err = b.Now(ctx)
	if err != nil {
		return err
	}
	if f.json {
		return printJobsJSON(d)
	}
	listing := Listing{Now: d.Now, Runs: []manage.Status{d.Run}}
	text := listing.runsTable(b) + "\n"
	if run.MaxRunning > 0 {
		text += fmt.Sprintf("At most %s may run at once.\n\n", units.Plural(run.MaxRunning, "job"))
	}
	if run.Lease != broker.Lease {
		text += fmt.Sprintf("The lease is %s.\n\n", units.FormatDuration(run.Lease))
	}
	for _, note := range d.Notes {
		text += console.Safe(note) + "\n\n"
	}
	text += listing.attemptsTable(d.Details)
	if d.More {
		text += "\n--all lists the others too.\n"
	}
	_, err = os.Stdout.WriteString(text)
	return err
}

// attemptsTable has below each row the end of that attempt's errors, and why it ended.
func (l Listing) attemptsTable(details manage.Details) string {
	if len(details.Attempts) == 0 {
		return "No job has started.\n"
	}
	rows := [][]any{{"JOB", "ATTEMPT", "STATE", "WORKER", "STARTED", "TOOK", "COMMAND"}}
	for _, a := range details.Attempts {
		took := time.Duration(a.Seconds * float64(time.Second))
		rows = append(rows, []any{
			strings.TrimSpace(fmt.Sprintf("%s %d", a.Phase, a.Job)), a.Number, a.State, console.Fit(a.Worker, 40),
			l.ago(a.Started), units.FormatDuration(took), cmp.Or(console.Fit(a.Command, 60), "-"),
		})
	}
	retrying := map[string]bool{}
	name := func(a manage.Attempt) string { return fmt.Sprint(a.Phase, a.Job, a.Number) }
	for _, a := range details.Jobs {
		retrying[name(a)] = a.State == manage.Retrying
	}
	endsLine := func(r rune) bool { return r == '\n' || r == '\r' }
	lines := strings.SplitAfter(jobsTable(rows), "\n")
	for i, a := range details.Attempts {
		printed := strings.FieldsFunc(cmp.Or(a.Stderr, a.Stdout), endsLine)
		for _, line := range printed[max(len(printed)-linesShown, 0):] {
			lines[i+1] += "     | " + console.Fit(line, 160) + "\n"
		}
		if retrying[name(a)] {
			a.Error += "\nit waits for another attempt"
		}
		for line := range strings.Lines(a.Error) {
			lines[i+1] += "     " + console.Fit(strings.TrimSpace(line), 160) + "\n"
		}
	}
	return strings.Join(lines, "")
}
