package runcmd

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"
	"text/tabwriter"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/cli/lanes"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// runOutput is where a run's printed text and events go. The lock is for the watchdog, which saves
// the buffers before it ends the process.
type runOutput struct {
	lock    sync.Mutex
	printed *bufio.Writer
	file    *os.File
	trace   *trace.Writer
	lanes   *lanes.Table
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func openRunOutput(program *session.Program, path string, f runFlags, options *taskfile.Options) (*runOutput, error) {
	o := &runOutput{printed: bufio.NewWriterSize(os.Stdout, 32<<10)}
	options.Stdout, options.Stderr = writerFunc(o.print), writerFunc(o.printError)
	if f.real || console.IsTerminal(os.Stdout) {
		options.Stdout = os.Stdout
	}
	if f.lanes {
		o.lanes = new(lanes.Table)
		if !f.real && console.IsTerminal(os.Stdout) && console.IsTerminal(os.Stderr) {
			options.Stdout, options.Stderr = nil, nil // the columns show it
		}
	}
	if f.trace != "" {
		if base.SameFile(f.trace, path) {
			return nil, fmt.Errorf("--trace would overwrite the task file %s; name another file", path)
		}
		var err error
		o.file, err = os.Create(f.trace)
		if err != nil {
			return nil, fmt.Errorf("cannot write the trace: %w", err)
		}
		header := program.Header()
		header.Real = f.real
		o.trace = trace.NewWriter(o.file, header)
	}
	if o.trace != nil || o.lanes != nil {
		options.Trace = o.record
	}
	base.BeforeAbort <- func() { _ = o.flush() }
	return o, nil
}

func (o *runOutput) print(text []byte) (int, error) {
	o.lock.Lock()
	defer o.lock.Unlock()
	return o.printed.Write(text)
}

func (o *runOutput) printError(text []byte) (int, error) {
	_ = o.flushPrinted() // so that the two streams keep their order
	return os.Stderr.Write(text)
}

func (o *runOutput) flushPrinted() error {
	o.lock.Lock()
	defer o.lock.Unlock()
	return o.printed.Flush()
}

func (o *runOutput) record(event trace.Event) {
	o.lock.Lock()
	defer o.lock.Unlock()
	if o.trace != nil {
		o.trace.Write(event)
	}
	if o.lanes != nil {
		o.lanes.Add(event)
	}
}

func (o *runOutput) flush() error {
	err := o.flushPrinted()
	o.lock.Lock()
	defer o.lock.Unlock()
	if o.trace != nil {
		err = cmp.Or(err, o.trace.Flush())
	}
	return err
}

func (o *runOutput) close(result taskfile.Result) error {
	o.record(result.Event())
	err := o.flush()
	if o.file != nil {
		err = cmp.Or(err, o.file.Close())
	}
	if o.lanes != nil {
		_, _ = io.WriteString(os.Stderr, o.lanes.Format(console.Width(os.Stderr), console.Colours(os.Stderr)))
	}
	return err
}

// printUsages shows the figures of the simulated processor: each task's, if they are few, and the mean.
func printUsages(usages kernel.Usages) {
	if usages.Tasks == 0 {
		return
	}
	table := tabwriter.NewWriter(os.Stderr, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "ms on the processor\twork\tturnaround\twaiting\tresponse\t")
	row := func(name string, t kernel.Times) {
		fmt.Fprintf(table, "%s\t%.6g\t%.6g\t%.6g\t%.6g\t\n", name, t.Work, t.Turnaround, t.Waiting, t.Response)
	}
	if usages.Tasks <= 20 {
		for _, u := range usages.First {
			row(console.Fit(u.Name, 40), u.Times())
		}
	}
	row("mean of "+units.Count(usages.Tasks), usages.Mean)
	_ = table.Flush()
}
