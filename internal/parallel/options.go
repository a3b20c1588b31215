package parallel

import (
	"io"
	"time"

	"github.com/hocket-dev/hocket/internal/system/proc"
)

// Options says how Work is run and reported.
type Options struct {
	// Execute runs the jobs. With none, they run on this machine, in the user's shell.
	Execute Executor
	// Running, if set, tells the progress line how many jobs run, where some calls of Execute only
	// wait in a queue. Any goroutine may call it.
	Running func() int

	// Workers is how many jobs run at once.
	Workers Workers
	// Attempts counts all runs of a failing job, and Timeout bounds each. Delay spaces the starts.
	Attempts       int
	Timeout, Delay time.Duration
	// TimeoutFactor, if not 0, bounds an attempt by so many times the median runtime of those that succeeded.
	TimeoutFactor float64
	// TermSeq says how a job is stopped.
	TermSeq proc.TermSeq
	Halt    Halt
	Limits  Limits
	// Nice is added to the niceness of local jobs, and SlotVariable names a variable for their slot.
	Nice         int
	SlotVariable string
	// Tokens is the path of a FIFO whose tokens limit the jobs. Jobserver, "fds" or "fifo", offers
	// the run's tokens to its jobs in that style.
	Tokens, Jobserver string

	Stdout, Stderr io.Writer
	Grouping       Grouping
	KeepOrder      bool
	// TempDir is where output waits; by default $TMPDIR.
	TempDir string
	// Table is the path of a CSV or TSV file that takes the output instead, or "-.csv" for Stdout.
	// Files puts each standard output in a file in TempDir, and prints its name.
	Table string
	Files bool
	// DryRun prints the commands instead of running them. Echo prints each before its output, and
	// Announce on Stderr as it starts.
	DryRun, Echo, Announce bool
	// Progress reports progress even where Stderr is no terminal. Quiet never does.
	Progress, Quiet bool
	// Trace is the path of a trace to write, and Title says in it what ran.
	Trace, Title string

	// JobLog is the path of the job log: "-" for Stdout, and with a leading "+" to add to it.
	JobLog string
	// Resume skips the jobs in the log. ResumeFailed skips only those that succeeded.
	Resume, ResumeFailed bool
}

// Grouping says in what pieces the output of jobs may mix.
type Grouping int

// Output comes a whole job at a time, a line at a time, or as it is written.
const (
	ByJob Grouping = iota
	ByLine
	Ungrouped
)
