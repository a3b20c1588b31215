package taskfile

import (
	"encoding/json"
	"io"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Options are the inputs of a run.
type Options struct {
	Seed uint64
	// Params holds float64, string and bool values, or [Text] to be read as the default's type.
	Params map[string]any
	// LenientParams ignores a parameter that the file lacks or that is out of its range.
	LenientParams bool

	Chooser kernel.Chooser
	// Real makes the run real, which lifts the limits on turns and on output.
	Real *Outside
	// Epoch is what Date gives at the start; the beginning of 1970 if zero.
	Epoch time.Time
	// MaxTurns is as in [kernel.Options].
	MaxTurns int
	// IgnoreTasks makes task() declare nothing, for commands that only call a file's exports.
	IgnoreTasks bool
	// Measurements receives the figures of a run that is part of a sweep.
	Measurements *capacity.Run
	Page         PageInputs

	// Stdout and Stderr receive console.log and console.error. Either may be nil.
	Stdout, Stderr io.Writer
	// Trace receives every event but the verdict, which [Result.Event] gives.
	Trace func(trace.Event)
	// Pulse is called many times a second while the run makes progress. An error interrupts it.
	Pulse func() error
}

// Outside is what the native side offers to a real run. Using a part that is nil is an error.
type Outside struct {
	Host      kernel.Host
	Processes kernel.Processes
	Network   kernel.Network
	Database  Database
	// SimulateQueries is for a command that takes no database, and runs load tests all the same.
	SimulateQueries bool
}

// PageInputs are what a visitor added on the page, outside the source.
type PageInputs struct {
	// Faults are added to those of mapReduce, in the same form.
	Faults json.RawMessage `json:"faults,omitempty"`
	// Files, by name, replace the input of mapReduce.
	Files map[string]string `json:"files,omitempty"`
}

// Database answers the queries of a real run.
type Database interface {
	// Query runs one statement and gives [Rows]. Each of args is nil, a bool, an int64, a float64, a
	// string or a []byte.
	Query(statement string, args []any) *kernel.Op
}

// Rows is the result of a statement. Its values have the same types as the arguments.
type Rows struct {
	Columns []string
	Values  [][]any
}
