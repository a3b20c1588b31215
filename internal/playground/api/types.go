package api

import (
	"encoding/json"

	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// Program names a run's inputs. Every request body embeds it.
type Program struct {
	// File is the name that messages use. Its ending, .js or .ts, picks the language.
	File   string `json:"file"`
	Source string `json:"source"`
	// Imports has the files that it imports, as /api/imports gave them. They take the place of any on disk.
	Imports map[string]string `json:"imports,omitempty"`
	// Seed is 1 if absent.
	Seed *uint64 `json:"seed,omitempty"`
	// Params holds numbers, strings and booleans. Names that the file does not declare are
	// ignored, since sliders outlive edits.
	Params map[string]any `json:"params,omitempty"`
	taskfile.PageInputs
}

// RunRequest is the body of POST /api/run. The answer is JSON Lines: a trace, byte for byte what
// `hocket run --trace` writes, then one line {"result": RunResult}. A file that does not compile
// gives the last line alone.
type RunRequest struct {
	Program
	// Policy is "fifo" (the default) or "random".
	Policy string `json:"policy,omitempty"`
	// Replay is a token from an earlier run or a search. It brings its own seed and parameters.
	Replay string `json:"replay,omitempty"`
	// Steer departs from that schedule at one turn. Later turns are first in, first out.
	Steer *Steer `json:"steer,omitempty"`
}

// Steer gives a turn, counted from 1, to a task that is ready then, or that the next timer may wake.
type Steer struct {
	// Fault makes the first fault happen that is possible in that turn, such as the loss of a call.
	Fault bool `json:"fault,omitempty"`
	// Risk and Option, with Fault, name another: they are the Lane and Value of a risk event of that turn.
	Risk   int `json:"risk,omitempty"`
	Option int `json:"option,omitempty"`
	Turn   int `json:"turn"`
	Task   int `json:"task"`
}

// RunResult closes the answer to a run.
type RunResult struct {
	// Verdict is that of the trace, or "invalid" for a file that does not compile or a replay
	// token that does not fit.
	Verdict string `json:"verdict"`
	// Message says it in words. The first line is a sentence of its own.
	Message  string           `json:"message"`
	Problems []Problem        `json:"problems"`
	Params   []taskfile.Param `json:"params"`
	Turns    int              `json:"turns"`
	// Truncated says that the run went on after the trace reached its limit of events. Printed
	// lines and the verdict are still there.
	Truncated bool            `json:"truncated,omitempty"`
	Outcome   json.RawMessage `json:"outcome,omitempty"`
	// Replay is the token that repeats this run.
	Replay string `json:"replay,omitempty"`
	// Jobs has the figures of the first thousand tasks that used the simulated processor.
	Jobs      []Job      `json:"jobs,omitempty"`
	Processor *Processor `json:"processor,omitempty"`
	// Pools covers the whole run, also when the trace is truncated.
	Pools []capacity.Summary `json:"pools,omitempty"`
}

// Processor sums up all the tasks that used the simulated processor.
type Processor struct {
	Tasks int          `json:"tasks"`
	Mean  kernel.Times `json:"mean"`
}

// Problem is a message with a place in the source. Lines and columns count from 1, columns in
// UTF-16 units; 0 means unknown.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
	Warning bool   `json:"warning,omitempty"`
}

// Job is a task's use of the simulated processor, in milliseconds.
type Job struct {
	Task int    `json:"task"`
	Name string `json:"name"`
	kernel.Times
}

// ExploreRequest is the body of POST /api/explore. The answer is JSON Lines: {"progress":
// search.Report} a few times a second, then {"report": search.Report}; or {"result": RunResult}
// alone for a file that does not compile.
type ExploreRequest struct {
	Program
	// Budget is in milliseconds: 10,000 if absent.
	Budget float64 `json:"budget,omitempty"`
	DPOR   bool    `json:"dpor,omitempty"`
	// EarlyTimers and Seeds are as the flags --timers early and --seeds.
	EarlyTimers bool `json:"earlyTimers,omitempty"`
	Seeds       int  `json:"seeds,omitempty"`
}
