package kernel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

const maxReportedTasks = 20

func (k *Kernel) deadlock() *Failure {
	failure := &Failure{Kind: Deadlock, Message: "deadlock"}
	failure.Livelock = slices.ContainsFunc(k.spinners, func(s *spinner) bool { return !s.task.Daemon() })
	if failure.Livelock {
		failure.Message = "livelock"
	}
	failure.Message += " after " + units.Plural(k.turns, "turn") + ":" + k.describeWaits(true)
	if failure.Livelock {
		failure.Message += "\nnothing is left that could make such a change; spin() does not see plain variables"
	}
	return k.blame(failure)
}

// describeWaits gives a line for each waiting task: what it holds, what it waits for, and where.
func (k *Kernel) describeWaits(emit bool) string {
	held, holders := map[*Task][]*Object{}, map[*Object][]*Task{}
	for h := range k.holds {
		held[h.task] = append(held[h.task], h.object)
		holders[h.object] = append(holders[h.object], h.task)
	}
	// Holders come first, since a long report is cut and they are the cause.
	var stuck, bystanders []*Task
	for _, t := range k.liveTasks() {
		switch {
		case t.options.Role == TimerRole || t.options.Role == MainRole && t.Awaits() && len(held[t]) == 0 && k.awaiting.len() > 0:
			// A timer is never stuck, and main has the line of its flow.
		case t.state == waiting && len(held[t]) > 0:
			stuck = append(stuck, t)
		case t.state == waiting && (emit || !t.Daemon()):
			bystanders = append(bystanders, t)
		}
	}
	stuck = append(stuck, bystanders...)
	var report strings.Builder
	for _, t := range stuck[:min(len(stuck), maxReportedTasks)] {
		t.wait.Tasks = slices.DeleteFunc(slices.Clone(t.wait.Tasks), (*Task).Ended)
		blockers := holders[t.wait.Object]
		slices.SortFunc(blockers, byID)
		line := t.describeWait(held[t], blockers)
		report.WriteString("\n  " + line)
		if emit {
			event := t.event(trace.Stuck)
			event.Op, event.Object, event.Text = t.op.Name, t.wait.Object.ID(), line
			event.Tasks = append(ids(t.wait.Tasks), ids(blockers)...)
			k.Emit(event)
		}
	}
	if rest := len(stuck) - maxReportedTasks; rest > 0 {
		report.WriteString("\n  and " + units.Plural(rest, "more task"))
	}
	k.forgetCrashedFlows()
	for e, n := k.awaiting.first, 0; e != nil && n < maxReportedTasks; e, n = e.next, n+1 {
		flow := e.value
		report.WriteString("\n  " + flow.describeWait())
		if emit {
			k.Emit(flow.place.Mark(trace.Event{Kind: trace.Stuck, Task: flow.owner.ID(), Flow: flow.id, Op: Await.Name, Text: flow.describeWait()}))
		}
	}
	if rest := k.awaiting.len() - maxReportedTasks; rest > 0 {
		report.WriteString("\n  and " + units.Plural(rest, "more await"))
	}
	return report.String()
}

func (t *Task) describeWait(held []*Object, blockers []*Task) string {
	line := t.Name()
	slices.SortFunc(held, func(a, b *Object) int { return a.id - b.id })
	for i, object := range held {
		if i == 0 {
			line += " holds"
		}
		line += " " + object.Name() + ","
	}
	line += " waits for " + t.waitsFor()
	if len(blockers) == 1 && blockers[0] == t.standsFor && t.wait.Object.kind == "mutex" {
		line += ", which it already holds: a mutex is not re-entrant"
	} else if gone := slices.IndexFunc(blockers, (*Task).Ended); gone >= 0 {
		how := "ended"
		if blockers[gone].crashed {
			how = "crashed"
		}
		line += fmt.Sprintf(", which %s still held when it %s", blockers[gone].Name(), how)
	}
	if t.place != nil {
		line += " (" + t.place.Short() + ")"
	}
	return line
}
