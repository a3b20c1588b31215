package base

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/engine/traffic"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/mapjob/dataset"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// LogFlags says how to read a log.
type LogFlags struct {
	traffic.Options
	encoding string
}

// Add adds them to a command.
func (o *LogFlags) Add(flags *pflag.FlagSet) {
	flags.StringVar(&o.LogFormat, "log-format", "", "the `line` of nginx's log_format or Apache's LogFormat")
	flags.StringArrayVar(&o.Where, "where", nil, "keep the rows that meet a `condition`, such as 'path=/api/*' or 'status!=404'; may be repeated")
	flags.StringVar(&o.At, "at", "", "the `column` of arrival times, by name or number; or two, as in date,time")
	flags.StringVar(&o.Took, "took", "", "the `column` of durations, or one duration for all, such as 50ms")
	flags.StringVar(&o.End, "end", "", "the `column` of end times, in place of --took")
	flags.StringVar(&o.Unit, "unit", "", "the `unit` of plain numbers: ns, us, ms, s, m, h or d")
	flags.StringVar(&o.AtUnit, "at-unit", "", "the `unit` of plain numbers in --at, if it differs")
	flags.StringVar(&o.Stamp, "stamp", "", "the `moment` of a request that its time marks: start or end")
	flags.StringVar(&o.Dates, "dates", "", "the `order` of a date such as 01/02/2026: dmy or mdy")
	flags.StringVar(&o.Decimal, "decimal", "", "the decimal `mark` in a number such as 1,234: point or comma")
	flags.StringVar(&o.Zone, "zone", "", "the `zone` of times that name none, such as UTC, +02:00 or Europe/Paris")
	flags.StringVar(&o.Spread, "spread", "", "`how` requests fall within a whole second: random, even or none")
	flags.StringVar(&o.Waited, "waited", "", "the `column` of time in a queue, which the durations include")
	flags.IntVar(&o.HadWorkers, "had-workers", 0, "take the queue of a pool of `N` workers out of the durations")
	flags.StringVar(&o.Pool, "pool", "", "the `name` of the pool, in a trace that has several")
	flags.BoolVar(&o.Batch, "batch", false, "take all jobs to be there from the start")
	flags.StringVar(&o.encoding, "encoding", "", "convert the log from this `charset`, such as windows-1252")
}

// Charset gives the encoding that --encoding names, or nil if name is empty.
func Charset(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	charset, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("--encoding %q is unknown; try a name such as windows-1252, utf-16le or shift_jis", name)
	}
	return charset, nil
}

// Read reads the files, folders and patterns that arguments name, as one log.
func (o *LogFlags) Read(arguments []string) (*traffic.Log, error) {
	reader, err := traffic.NewReader(o.Options)
	if err != nil {
		return nil, err
	}
	var input dataset.Input
	input.Charset, err = Charset(o.encoding)
	if err != nil {
		return nil, err
	}
	input.Files, err = dataset.Find(arguments)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(input.Files, func(file dataset.File) bool { return file.IsStdin }) {
		progress := console.StartProgress(func() console.Status {
			return console.Status{Done: input.Consumed() >> 20, Total: max(0, input.Size()>>20), Text: "MB read"}
		})
		defer progress.Stop()
	}
	for _, file := range input.Files {
		text, err := input.Open(context.Background(), file)
		if err == nil {
			err = errors.Join(reader.Read(file.Name, text), text.Close())
		}
		if err != nil {
			return nil, errors.New(SafeLines(err.Error()))
		}
	}
	log, err := reader.Log()
	if err != nil {
		return nil, errors.New(SafeLines(err.Error()))
	}
	return log, nil
}

// PrintLogNotes shows how a line was read, which rows were left out, and what was assumed.
func PrintLogNotes(w io.Writer, log *traffic.Log) {
	colours := console.Colours(w)
	fmt.Fprintf(w, "%s\n  read as: %s\n", console.Safe(log.Example.Place+": "+log.Example.Line), console.Safe(log.Example.Reading))
	if log.Skipped > 0 {
		fmt.Fprintln(w, colours.Yellow(units.Plural(log.Skipped, "row")+" left out:"))
		for _, problem := range log.Problems {
			fmt.Fprintln(w, "  "+console.Safe(problem))
		}
	}
	for _, note := range log.Notes {
		fmt.Fprintln(w, colours.Dim("note: "+console.Safe(note)))
	}
}

// WorkloadFlags is --log, for the commands that run a task file.
type WorkloadFlags struct {
	Files   []string
	reading LogFlags
	Given   *taskfile.Workload
}

// Add leaves the flags for reading out of the help, where they would outnumber the command's own.
func (f *WorkloadFlags) Add(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.Files, "log", nil, "take arrivals from the log `FILE`, read with --at, --took and the other flags of size")
	reading := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.reading.Add(reading)
	reading.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	flags.AddFlagSet(reading)
}

// Read gives nil if no log was named.
func (f *WorkloadFlags) Read() (*taskfile.Workload, error) {
	if len(f.Files) == 0 {
		if !reflect.ValueOf(f.reading).IsZero() {
			return nil, errors.New("--at, --took and their like say how to read a log; name one with --log FILE")
		}
		return nil, nil
	}
	f.reading.ForProgram = true
	log, err := f.reading.Read(f.Files)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(os.Stderr, "%s (%s) in %s\n", units.Plural(len(log.Requests), "arrival"), log.Format, units.FormatDuration(log.Span()))
	PrintLogNotes(os.Stderr, log)
	f.Given = &taskfile.Workload{Log: log}
	return f.Given, nil
}

// CheckUsed refuses results that would pass for those of the log, and are not.
func (f *WorkloadFlags) CheckUsed() error {
	if f.Given != nil && !f.Given.Used.Load() {
		return errors.New("the program did not use --log; take its arrivals with workload(fn) or loadTest")
	}
	return nil
}

// SameFile tells whether both paths lead to one file that exists.
func SameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
