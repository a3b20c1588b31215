package manage

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/system/proc"
)

// span is an attempt as a trace shows it.
type span struct {
	worker, name, op, text string
	started, ended         time.Time
	counters               mr.Counters
	job                    int // the number of a command
}

// WriteTrace writes the attempts of a run that have ended: a pool for each worker, with a lane for
// each slot that it used. All times are the database's, so the machines' clocks need not agree.
func WriteTrace(ctx context.Context, b *broker.Broker, id int64, to io.Writer) error {
	run, err := b.Run(ctx, id)
	if err != nil {
		return err
	}
	status, err := Describe(ctx, b, run)
	if err != nil {
		return err
	}
	spans, err := spansOf(ctx, b, run)
	if err != nil {
		return err
	}
	writer := trace.NewWriter(to, trace.Header{File: strings.TrimSpace("hocket " + run.Kind + " " + run.Title), Real: true})
	verdict := verdictEvent(status)
	for _, event := range layOut(spans, run.Created.Time) {
		writer.Write(event)
		verdict.At = event.At
	}
	writer.Write(verdict)
	return writer.Flush()
}

func spansOf(ctx context.Context, b *broker.Broker, run broker.Run) (spans []span, err error) {
	describer := describer{broker: b, run: run}
	for record, err := range b.History(ctx, run.ID) {
		if err != nil {
			return nil, err
		}
		attempt, err := describer.describe(ctx, record, false)
		if err != nil {
			return nil, err
		}
		s := span{
			worker: record.Worker, name: console.Fit(attempt.Command, 4000), op: attempt.State, text: attempt.Error,
			started: record.Started.Time, ended: record.Ended.Time,
		}
		if run.Kind == message.MapReduce {
			s.name = message.TaskOf(record.Seq).String()
			report, _ := message.Decode[message.TaskReport](record.Report) // describe has read it
			if record.Counts {
				s.counters = report.Result.Counters
			}
		} else {
			s.job = record.Seq
		}
		switch {
		case record.Outcome == broker.Returned:
			s.op = string(broker.Cancelled)
		case attempt.Error == proc.Result{TimedOut: true}.String():
			s.op = "timeout"
		}
		spans = append(spans, s)
	}
	return spans, nil
}

// layOut puts each span in the first lane of its worker that is free, and returns the events in order.
func layOut(spans []span, origin time.Time) []trace.Event {
	slices.SortStableFunc(spans, func(a, b span) int { return a.started.Compare(b.started) })
	var objects, events []trace.Event
	objectOf, freeAt := map[string]int{}, map[string][]time.Time{}
	at := func(t time.Time) float64 { return trace.Millis(max(t.Sub(origin), 0)) }
	for _, s := range spans {
		if objectOf[s.worker] == 0 {
			objectOf[s.worker] = len(objects) + 1
			objects = append(objects, trace.Event{Kind: trace.Object, Object: len(objects) + 1, Op: "pool", Name: "worker " + s.worker})
		}
		object, lanes := objectOf[s.worker], freeAt[s.worker]
		lane := slices.IndexFunc(lanes, func(free time.Time) bool { return !free.After(s.started) })
		if lane < 0 {
			lane, lanes = len(lanes), append(lanes, time.Time{})
		}
		lanes[lane], freeAt[s.worker], objects[object-1].Value = s.ended, lanes, float64(len(lanes))
		events = append(events,
			trace.Event{Kind: trace.Occupy, At: at(s.started), Object: object, Lane: lane + 1, Name: s.name, Value: float64(s.job)},
			trace.Event{Kind: trace.Vacate, At: max(at(s.started), at(s.ended)), Object: object, Lane: lane + 1, Op: s.op, Text: s.text})
		if s.counters.Skipped > 0 {
			data, _ := json.Marshal(map[string]any{"counters": s.counters}) // it holds numbers and text
			events = append(events, trace.Event{Kind: trace.Note, At: events[len(events)-1].At, Object: object, Op: "end", Data: data})
		}
	}
	slices.SortStableFunc(events, func(a, b trace.Event) int { return cmp.Compare(a.At, b.At) })
	return append(objects, events...)
}

func verdictEvent(status Status) trace.Event {
	text := fmt.Sprintf("Run %d (%s): %s of %s done", status.ID, status.State, units.Count(status.Done), units.Plural(status.Jobs, "job"))
	if status.Failed > 0 {
		text += ", " + units.Count(status.Failed) + " failed"
	}
	event := trace.Event{Kind: trace.Verdict, Op: "interrupted", Text: strings.TrimSpace(text + ".\n" + status.Error)}
	switch broker.Verdict(status.State) {
	case broker.RunDone:
		event.Op = "ok"
	case broker.RunFailed, broker.RunHalted:
		event.Op = "error"
	default:
	}
	return event
}
