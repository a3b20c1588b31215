package sizing

import (
	"fmt"
	"slices"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

func workers(n int) string { return units.Plural(n, "worker") }

func (s *study) at(size int) *Point {
	return &s.points[slices.IndexFunc(s.points, func(p Point) bool { return p.Workers == size })]
}

// describe gives a point's figure for the first goal that has one, as in "wait.p99 is 51s".
func (s *study) describe(p *Point) string {
	text := "no request is done"
	for _, g := range slices.Backward(s.sought) {
		if value, ok := p.Figures[g.Figure]; ok && (!g.Holds(value) || text == "no request is done") {
			text = g.Figure + " is " + Format(g.figure.Figure, value)
		}
	}
	if losses := p.Figures["rejected"] + p.Figures["timedOut"]; losses > 0 {
		text += fmt.Sprintf(", and %s%% are lost", Digits(100*losses))
	}
	return text
}

// addRemarks puts the findings into sentences.
func (s *study) addRemarks() {
	a := &s.answer
	a.Remarks = []string{}
	remark := func(format string, args ...any) { a.Remarks = append(a.Remarks, fmt.Sprintf(format, args...)) }
	when := func(ms float64) string { return s.log.When(time.Duration(ms * 1e6)) }
	if s.found > 0 && !s.log.Batch {
		a.Worst = s.at(s.found).worst
	}
	if w := a.Worst; w != nil {
		span, losses := "", ""
		if w.Lost > 0 {
			losses = fmt.Sprintf(", and %s were lost", units.Count(w.Lost))
		}
		if w.To > w.From {
			span = " in " + Time(w.To-w.From)
		}
		remark("worst spell with %s: from %s, %s came%s and waited up to %s%s",
			workers(s.found), when(w.From), units.Plural(w.Requests, "request"), span, Time(w.Wait), losses)
	} else if a.Peak > 0 {
		remark("worst spell: at %s, with %s under way at once", s.log.When(s.peakAt), units.Plural(a.Peak, "request"))
	}
	if a.Poisson > 0 && a.Poisson != s.found {
		remark("Poisson arrivals at the same rate would claim %s, with which the log's %s", workers(a.Poisson), s.describe(s.at(a.Poisson)))
	} else if a.Poisson > 0 {
		remark("Poisson arrivals at the same rate would claim %s too", workers(a.Poisson))
	}
	a.Message = s.message()
	if a.AtOnce > s.found && s.found > 0 {
		remark("the log cannot show a burst shorter than %s; for exact times, log nginx's $msec or Apache's %%{msec}t, or use hocket serve --log-msec",
			units.FormatDuration(s.log.Tick))
		a.Message += fmt.Sprintf("; bursts that the log cannot show would take up to %s", workers(a.AtOnce))
	}
	if a.Untried != nil {
		a.Message += fmt.Sprintf("; the search had no time for %d to %d, which --workers can try", a.Untried[0], a.Untried[1])
	}
	if s.log.Skipped > 0 {
		a.Message += fmt.Sprintf(" (%s left out)", units.Plural(s.log.Skipped, "row"))
	}
	if len(s.scales) > 1 || s.scale != 1 {
		a.Message = fmt.Sprintf("at %s× the traffic: %s", capacity.FormatValue(s.scale), a.Message)
	}
}

func (s *study) message() string {
	switch goals := joinGoals(s.goals); {
	case len(s.goals) == 0 && s.log.Batch:
		return fmt.Sprintf("the knee is at %s, which idle a fifth of their time; for an answer, add a target such as 'duration<%s'",
			workers(s.found), roundLimit(s.at(s.found).Figures["duration"]))
	case len(s.goals) == 0:
		return fmt.Sprintf("the knee is at %s, where wait.p99 falls below the mean duration; for an answer, add a target "+
			"such as 'wait.p99<%s'", workers(s.found), roundLimit(s.summary.Took.Mean))
	case s.found > 0:
		text := fmt.Sprintf("%s is the smallest pool that meets %s", workers(s.found), goals)
		if p := s.at(s.found); p.Figures["rejected"]+p.Figures["timedOut"] > 0 {
			text += "; its " + s.describe(p)
		}
		return text
	case slices.ContainsFunc(s.goals, func(g goal) bool { return !g.improvesWithWorkers() }):
		return "no pool meets " + goals
	case s.log.Batch:
		return fmt.Sprintf("no pool meets %s: even with a worker for every job, %s", goals, s.describe(s.at(s.stream.count)))
	default:
		return fmt.Sprintf("no pool meets %s: even if no request waits, %s", goals, s.describe(&s.unbounded))
	}
}

// roundLimit gives the next round time above ms, as a target writes it.
func roundLimit(ms float64) string {
	for _, unit := range []struct {
		name string
		ms   float64
	}{{"h", 3600e3}, {"m", 60e3}, {"s", 1e3}} {
		if ms >= unit.ms {
			return fmt.Sprint(int(ms/unit.ms)+1, unit.name)
		}
	}
	return fmt.Sprint(10*(int(ms/10)+1), "ms")
}
