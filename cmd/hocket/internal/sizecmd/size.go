// Package sizecmd is `hocket size` and `hocket sweep`, which print the same tables.
package sizecmd

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/sizing"
	"github.com/hocket-dev/hocket/internal/engine/traffic"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

type sizeFlags struct {
	reading   base.LogFlags
	plan      sizing.Plan
	queue     int
	figures   []string
	json, csv bool
	sample    bool
}

func Size() *cobra.Command {
	var f sizeFlags
	command := &cobra.Command{
		Use:     "size LOG...",
		GroupID: base.GroupSimulate,
		Short:   "Find how many workers the traffic in a log needs",
		Long: `Replay a log through a pool, and name the smallest one that meets --target. With no target, show
the curve around the knee. A replay has no chance in it, so its percentiles are exact.

These logs need no flags: nginx, ingress-nginx, HAProxy, Envoy, Istio, Traefik, Caddy, ALB, IIS,
PostgreSQL, a job log of parallel, and a trace. For Apache, or a format of your own, add --log-format.
For CSV, TSV, JSON Lines, logfmt or columns with spaces between, name --at and --took. A log may be
compressed, in several files, on standard input, or wrapped by Docker, Compose or syslog.

Exit status: 0 fine, whatever the answer; 2 bad usage, or a log that cannot be read one way only.`,
		Example: `  hocket size access.log --target 'wait.p99<200ms'
  hocket size haproxy.log* --where upstream=shop --where 'path=/api/*'
  hocket size jobs.csv --at time --took ms --unit ms --target 'wait.p99<1s' --scale 1,2,4
  hocket size run.log --target 'duration<2h'`,
		RunE: func(command *cobra.Command, args []string) error {
			if f.sample {
				_, err := io.WriteString(os.Stdout, traffic.Sample())
				return base.Failed(err)
			}
			if command.Flags().Changed("queue") {
				f.plan.Queue = &f.queue
			}
			return f.size(args)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.plan.Targets, "target", nil, "a `bound` to meet, such as 'wait.p99<200ms' or 'rejected<1%'; may be repeated")
	flags.StringVar(&f.plan.Scales, "scale", "", "answer for these `multiples` of the traffic, such as 1,2,4")
	flags.IntVar(&f.queue, "queue", 0, "reject a request when `N` are waiting (default: never)")
	flags.Var((*units.Duration)(&f.plan.Timeout), "timeout", "end a request that has had a worker this long")
	flags.StringVar(&f.plan.Workers, "workers", "", "show these `sizes`, such as 8,12 or 1..64:x2")
	flags.StringSliceVar(&f.figures, "figures", nil, "show only these `names` in the table or CSV, or all")
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
	flags.BoolVar(&f.csv, "csv", false, "print CSV, with a row for each size")
	flags.BoolVar(&f.sample, "sample", false, "print a made-up log with bursts, to try this on")
	f.reading.Add(flags)
	command.MarkFlagsMutuallyExclusive("json", "csv")
	return command
}

func (f *sizeFlags) size(arguments []string) error {
	if len(arguments) == 0 && console.IsTerminal(os.Stdin) {
		return errors.New("name a log, as in `hocket size access.log`; see `hocket size --help`")
	} else if len(arguments) == 0 {
		arguments = []string{"-"}
	}
	question, err := sizing.Ask(f.plan)
	if err != nil {
		return err
	}
	// Nearly all memory is a few arrays without pointers, which cost a collection nothing.
	debug.SetGCPercent(25)
	log, err := f.reading.Read(arguments)
	if err != nil {
		return err
	}
	report, err := question.Answer(log, func() error { return nil })
	if err != nil {
		return err
	}
	figures, err := chooseFigures(report.Figures, f.figures, f.csv)
	if err != nil {
		return err
	}
	switch {
	case f.json:
		err = printJSON(report)
	case f.csv:
		err = writeSizeCSV(os.Stdout, report, figures)
	default:
		printSizes(os.Stdout, report, figures)
		return nil
	}
	printSizes(os.Stderr, report, nil)
	return base.Failed(err)
}

// printSizes prints what was read and each answer, with its table if there are figures.
func printSizes(w io.Writer, report *sizing.Report, figures []capacity.Figure) {
	for _, line := range report.Log.Text {
		fmt.Fprintln(w, line)
	}
	base.PrintLogNotes(w, report.Log.Log)
	for _, answer := range report.Answers {
		fmt.Fprintln(w)
		if figures != nil {
			printSizeTable(w, slices.DeleteFunc(slices.Clone(report.Points), func(p sizing.Point) bool {
				return p.Minor || p.Scale != answer.Scale
			}), figures)
		}
		for _, remark := range answer.Remarks {
			fmt.Fprintln(w, remark)
		}
		fmt.Fprintln(w, console.Colours(w).Bold(answer.Message))
	}
}

func printSizeTable(w io.Writer, points []sizing.Point, figures []capacity.Figure) {
	sizes, verdicts := tableColumn{"workers"}, tableColumn{"target"}
	for _, p := range points {
		sizes, verdicts = append(sizes, strconv.Itoa(p.Workers)), append(verdicts, p.Target)
	}
	var groups [][]tableColumn
	for _, figure := range figures {
		column := tableColumn{figure.Name}
		for _, p := range points {
			cell := "-"
			if value, ok := p.Figures[figure.Name]; ok {
				cell = sizing.Format(figure, value)
			}
			column = append(column, cell)
		}
		groups = append(groups, []tableColumn{column})
	}
	printTable(w, []tableColumn{sizes}, verdicts, groups)
}

func writeSizeCSV(w io.Writer, report *sizing.Report, figures []capacity.Figure) error {
	rows := [][]string{{"scale", "workers", "target"}}
	for _, figure := range figures {
		rows[0] = append(rows[0], figure.Name)
	}
	for _, p := range report.Points {
		row := []string{csvCell(p.Scale), strconv.Itoa(p.Workers), p.Target}
		for _, figure := range figures {
			cell := ""
			if value, ok := p.Figures[figure.Name]; ok {
				cell = csvCell(value)
			}
			row = append(row, cell)
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}
