package mr

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
)

// Journal writes a job's events to a trace: a lane for each worker, and the notes that the page's
// view of the flow draws. docs/mapreduce.md lists them. A nil Journal writes nothing.
type Journal struct {
	// Object is the job's number in the trace.
	Object int
	Write  func(trace.Event)

	running []tracker.Attempt
}

// ObjectType is the type of a job's object in a trace.
const ObjectType = "mapreduce"

// notesVersion is the version of the notes' data.
const notesVersion = 1

// Note writes a note whose data is the JSON of details.
func (j *Journal) Note(now time.Duration, op string, details any) {
	if j == nil {
		return
	}
	data, err := json.Marshal(details)
	if err != nil {
		panic(err)
	}
	j.write(now, trace.Event{Kind: trace.Note, Op: op, Data: data})
}

func (j *Journal) write(now time.Duration, event trace.Event) {
	event.At, event.Object = trace.Millis(now), j.Object
	j.Write(event)
}

// Close ends the attempts that a failed or cancelled job leaves unfinished.
func (j *Journal) Close(now time.Duration) {
	for j != nil && len(j.running) > 0 {
		j.end(now, j.running[0], "cancelled", "the job ended", nil)
	}
}

func (j *Journal) job(rules tracker.Config, workers int) {
	j.Note(0, "job", map[string]any{
		"version": notesVersion, "workers": workers, "reducers": rules.Reducers, "silence": trace.Millis(rules.Silence),
	})
}

func (j *Journal) split(now time.Duration, task tracker.Task, split Split) {
	first := split.Pieces[0]
	j.Note(now, "split", map[string]any{
		"index": task.Index, "size": split.Size, "file": first.File, "line": max(first.Line, 1), "pieces": len(split.Pieces),
	})
}

func (j *Journal) start(now time.Duration, attempt tracker.Attempt) {
	if j == nil {
		return
	}
	j.running = append(j.running, attempt)
	name := attempt.String()
	if attempt.Backup {
		name += " (backup)"
	} else if attempt.Number > 1 {
		name += fmt.Sprintf(" (attempt %d)", attempt.Number)
	}
	j.write(now, trace.Event{Kind: trace.Occupy, Lane: attempt.Worker + 1, Name: name})
	j.Note(now, "start", attempt)
}

func (j *Journal) end(now time.Duration, attempt tracker.Attempt, outcome, reason string, result *Result) {
	if j == nil {
		return
	}
	j.running = slices.DeleteFunc(j.running, func(other tracker.Attempt) bool { return other == attempt })
	details := struct {
		tracker.Attempt
		Outcome  string   `json:"outcome"`
		Counters Counters `json:"counters,omitzero"`
		// Sent has the bytes that a map left for each reducer.
		Sent []int64 `json:"sent,omitempty"`
	}{Attempt: attempt, Outcome: outcome}
	if result != nil {
		details.Counters = result.Counters
		if details.Counters.Spills > 0 {
			details.Sent = make([]int64, len(result.Spills[0]))
			for _, runs := range result.Spills {
				for reducer, run := range runs {
					details.Sent[reducer] += run.Size
				}
			}
		}
	}
	j.write(now, trace.Event{Kind: trace.Vacate, Lane: attempt.Worker + 1, Op: outcome, Text: reason})
	j.Note(now, "end", details)
}
