package jobscmd

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/manage"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// Without --all, the tables have so many runs, and no workers that have been gone for so long.
const (
	runsListed    = 20
	workersListed = time.Hour
)

type Listing struct {
	Now     time.Time       `json:"now"`
	Runs    []manage.Status `json:"runs"`
	Workers []broker.Worker `json:"workers"`
}

func (f *jobsFlags) list(ctx context.Context, b *broker.Broker, all bool) (err error) {
	most := runsListed + 1
	all = all || f.json
	if all {
		most = math.MaxInt32
	}
	var l Listing
	l.Runs, err = manage.Latest(ctx, b, most)
	if err != nil {
		return err
	}
	l.Workers, err = b.Workers(ctx)
	if err != nil {
		return err
	}
	l.Now, err = b.Now(ctx)
	if err != nil {
		return err
	}
	if f.json {
		return printJobsJSON(l)
	}
	listed := len(l.Runs) + len(l.Workers)
	if !all {
		l.Runs = l.Runs[max(len(l.Runs)-runsListed, 0):]
		l.Workers = slices.DeleteFunc(l.Workers, func(w broker.Worker) bool { return l.Now.Sub(w.Heartbeat.Time) > workersListed })
	}
	text := l.runsTable(b) + "\n" + l.workersTable(b)
	if len(l.Runs)+len(l.Workers) < listed {
		text += "\n--all lists the older ones too.\n"
	}
	_, err = os.Stdout.WriteString(text)
	return err
}

func (l Listing) ago(then time.Time) string {
	return formatAge(max(l.Now.Sub(then).Round(time.Second), 0)) + " ago"
}

// formatAge gives a long time in whole days.
func formatAge(age time.Duration) string {
	const day = 24 * time.Hour
	if age >= 2*day {
		return units.Plural(int(age/day), "day")
	}
	return units.FormatDuration(age)
}

func (l Listing) runsTable(b *broker.Broker) string {
	if len(l.Runs) == 0 {
		return fmt.Sprintf("No runs. Submit one with `hocket parallel %s …`.\n", b.Flag())
	}
	rows := [][]any{{"RUN", "STATE", "JOBS", "DONE", "FAILED", "RUNNING", "SUBMITTED", "TOOK", "COMMAND"}}
	for _, run := range l.Runs {
		took := "-"
		if run.Over() {
			took = units.FormatDuration(run.Ended.Sub(run.Submitted))
		}
		rows = append(rows, []any{
			run.ID, run.State, units.Count(run.Jobs), units.Count(run.Done), units.Count(run.Failed), run.Running,
			l.ago(run.Submitted), took, console.Fit(run.Kind+" "+run.Title, 60),
		})
	}
	return jobsTable(rows)
}

func (l Listing) workersTable(b *broker.Broker) string {
	if len(l.Workers) == 0 {
		return fmt.Sprintf("No workers. Start one with `hocket worker %s`.\n", b.Flag())
	}
	rows := [][]any{{"WORKER", "STATE", "HOST", "PID", "RUNNING", "FINISHED", "HEARTBEAT", "TAKES"}}
	for _, w := range l.Workers {
		takes := "any run"
		if w.Run != 0 {
			takes = fmt.Sprint("run ", w.Run)
		}
		rows = append(rows, []any{
			w.ID, w.State, console.Fit(w.Host, 40), w.PID, fmt.Sprintf("%d of %d", w.Running, w.Slots), units.Count(w.Finished),
			l.ago(w.Heartbeat.Time), takes,
		})
	}
	return jobsTable(rows)
}

// jobsTable lines up rows, of which the first is the heading.
func jobsTable(rows [][]any) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintf(table, strings.Repeat("%v\t", len(row)-1)+"%v\n", row...)
	}
	_ = table.Flush() // a strings.Builder takes everything
	heading, body, _ := strings.Cut(text.String(), "\n")
	return console.Colours(os.Stdout).Bold(heading) + "\n" + body
}
