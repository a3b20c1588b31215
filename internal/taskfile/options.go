package taskfile

import (
	"context"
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
	// EarlyTimers lets the chooser fire the next timer although tasks are ready.
	EarlyTimers bool
	// Real makes the run real, which lifts the limits on turns and on output.
	Real *Outside
	// Scratch, if set, makes the database of a simulated run.
	Scratch func() (Scratch, error)
	// ScratchServer, if set, is that database instead. Only one run at a time may use it.
	ScratchServer ScratchServer
	// Env is the program's process.env.
	Env map[string]string
	// Epoch and OldClock are as in [kernel.Options].
	Epoch    time.Time
	OldClock bool
	// MaxTurns is as in [kernel.Options].
	MaxTurns int
	// IgnoreTasks makes task() declare nothing, for commands that only call a file's exports.
	IgnoreTasks bool
	// Judged names an imported file whose own tasks, daemons aside, and checks of the whole run are left out.
	Judged string
	// Measurements receives the figures of a run that is part of a sweep.
	Measurements *capacity.Run
	// Workload is the log that workload and loadTest replay, if any.
	Workload *Workload
	Page     PageInputs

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
	// Background gives the operation, called name, that runs a blocking function while its task waits
	// for what. The parts below need it.
	Background func(name, what string, function func(context.Context) (any, error)) *kernel.Op
	Database   Database
	Passwords  Passwords
	Fetch      Fetch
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

// Passwords hashes them, slowly on purpose.
type Passwords interface {
	Hash(ctx context.Context, password string) (string, error)
	Verify(ctx context.Context, password, hash string) (bool, error)
}
