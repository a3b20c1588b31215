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

// Without --all, so many failed jobs are shown, each with so many of its last lines.
const (
	failuresShown = 20
	linesShown    = 3
)

type RunDetails struct {
	Now   time.Time          `json:"now"`
	Run   manage.Status      `json:"run"`
	Notes []string           `json:"warnings"`
	Jobs  []manage.JobStatus `json:"jobs"`
}

func (f *jobsFlags) showCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "show RUN [JOB]",
		Short: "List a run's running and failed jobs, or print what one printed",
		Long: `Lists the jobs of a run that are running, and those that failed or were cancelled, with the
worker, the time and the end of their errors. With JOB, it prints all that this command printed in
its last attempt, even if that was cancelled.`,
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
	command.Flags().BoolVarP(&all, "all", "a", false, fmt.Sprint("list every failed job, and not only ", failuresShown))
	return command
}

func (f *jobsFlags) showRun(ctx context.Context, b *broker.Broker, run broker.Run, all bool) (err error) {
	most := failuresShown
	if all {
		most = math.MaxInt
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
	var more bool
	d.Jobs, more, err = manage.Show(ctx, b, run, most)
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
	for _, note := range d.Notes {
		text += console.Safe(note) + "\n\n"
	}
	text += listing.jobsOfRun(d.Jobs)
	if more {
		text += "\n--all lists the others too.\n"
	}
	_, err = os.Stdout.WriteString(text)
	return err
}

// jobsOfRun is a table, with the end of each job's errors below its row.
func (l Listing) jobsOfRun(jobs []manage.JobStatus) string {
	if len(jobs) == 0 {
		return "No job is running, and none has failed.\n"
	}
	rows := [][]any{{"JOB", "STATE", "WORKER", "STARTED", "TOOK", "COMMAND"}}
	for _, job := range jobs {
		took := time.Duration(job.Seconds * float64(time.Second))
		rows = append(rows, []any{
			strings.TrimSpace(fmt.Sprintf("%s %d", job.Phase, job.Job)), job.State, console.Fit(job.Worker, 40),
			l.ago(job.Started), units.FormatDuration(took), cmp.Or(console.Fit(job.Command, 60), "-"),
		})
	}
	endsLine := func(r rune) bool { return r == '\n' || r == '\r' }
	lines := strings.SplitAfter(jobsTable(rows), "\n")
	for i, job := range jobs {
		printed := strings.FieldsFunc(cmp.Or(job.Stderr, job.Stdout), endsLine)
		for _, line := range printed[max(len(printed)-linesShown, 0):] {
			lines[i+1] += "     | " + console.Fit(line, 160) + "\n"
		}
		for line := range strings.Lines(job.Error) {
			lines[i+1] += "     " + console.Fit(strings.TrimSpace(line), 160) + "\n"
		}
	}
	return strings.Join(lines, "")
}
