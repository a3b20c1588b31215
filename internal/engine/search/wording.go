package search

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

var failureWords = map[kernel.FailureKind]string{
	kernel.Deadlock: "a deadlock", kernel.Assert: "a failed check", kernel.Uncaught: "an error", kernel.Limit: "a run that passes a limit",
}

func failureMessage(schedules int, failed *run) string {
	tried, turns := units.Plural(schedules, "schedule"), units.Plural(failed.turns, "turn")
	if failed.endless() {
		return fmt.Sprintf("found a run that seems never to end after %s: it was stopped at %s", tried, turns)
	}
	found := failureWords[failed.Failure.Kind]
	if failed.Failure.Livelock {
		found = "a livelock"
	}
	return fmt.Sprintf("found %s after %s, and cut it down to %s with %s", found, tried, turns, costWords(failed))
}

func costWords(r *run) string {
	var parts []string
	timers, delays := r.timers, 0
	for _, p := range r.points {
		if p.kind == kernel.DelayChoice && p.pick > 0 {
			delays++
		}
	}
	if r.events {
		timers = 0 // a timer is one more event
	}
	if rest := r.cost - r.faults - timers - delays; r.events && (rest > 0 || r.cost == 0) {
		parts = append(parts, units.Plural(rest, "step")+" out of order")
	} else if rest > 0 || r.cost == 0 {
		parts = append(parts, units.Plural(rest, "preemption"))
	}
	if timers > 0 {
		parts = append(parts, units.Plural(timers, "early timer"))
	}
	if delays > 0 {
		parts = append(parts, units.Plural(delays, "delay"))
	}
	if r.faults > 0 {
		parts = append(parts, units.Plural(r.faults, "fault"))
	}
	if last := len(parts) - 1; last > 0 {
		return strings.Join(parts[:last], ", ") + " and " + parts[last]
	}
	return strings.Join(parts, "")
}

func passMessage(schedules int, reached coverage) string {
	switch count := units.Plural(schedules, "schedule"); {
	case reached.reduced:
		return "no schedule fails: " + count + " stood for all, since the others only swap turns that touch nothing in common"
	case schedules > 1:
		return "no schedule fails: covered all " + count
	}
	return "no schedule fails: covered the only one"
}

func (s *search) boundedMessage(schedules int, reached coverage) string {
	cost := "without a preemption"
	if bound := *s.options.Preemptions; bound > 0 {
		cost = "with up to " + units.Plural(bound, "preemption")
	}
	message := fmt.Sprintf("bounded: no schedule %s fails: covered %s, and left out the others", cost, units.Count(schedules))
	if reached.otherCosts {
		message += "\nan event out of order, an early timer, a delay and a fault each count as a preemption"
	}
	if reached.spun {
		message += "\na loop that seems to spin was followed for only so long"
	}
	if s.options.Reduce {
		message += "\npartial-order reduction was off, since it would skip schedules within the bound"
	}
	return message
}

// costUnit is what the cost of a schedule is counted in, for this program.
func (s *search) costUnit(count int) string {
	if s.scale.events {
		return units.Plural(count, "step") + " out of order"
	}
	return units.Plural(count, "preemption")
}

func (s *search) enoughMessage(schedules int, reached coverage) string {
	return fmt.Sprintf("bounded: no schedule with up to %s fails: tried %s, and there are more", s.costUnit(reached.levels-1), units.Count(schedules))
}

// assumptions words what a pass rests on.
func (s *search) assumptions() string {
	first := s.options.Inputs.Seed
	message := fmt.Sprintf("\nthat holds for seed %d", first)
	if s.order.seed > 0 {
		message = fmt.Sprintf("\nthat holds for seeds %d to %d", first, first+uint64(s.order.seed))
	}
	switch {
	case s.seen.async:
		return message + " and these parameters, if only remote calls, timers and tasks vary"
	case s.seen.earlyTimers:
		return message + " and these parameters, also if timers fire early"
	}
	return message + ", these parameters, and turns that take no time: a sleep can hide a race"
}

// timerAdvice is for any verdict that found no failure.
func (s *search) timerAdvice() string {
	if !s.seen.lateTimers {
		return ""
	}
	return "\nno timer fired while a task was ready; to try that too, search with " + cmp.Or(s.options.EarlyTimersName, "--timers early")
}

func (s *search) inconclusiveMessage(schedules int, reached coverage) string {
	lines := []string{"inconclusive: no failure in " + units.Plural(schedules, "schedule") + ", but there are more"}
	switch {
	case reached.gap != "":
		return lines[0] + "\n" + reached.gap
	case reached.levels == 1:
		lines = append(lines, "all those with no preemption are covered")
	case reached.levels > 1:
		lines = append(lines, "all those with up to "+s.costUnit(reached.levels-1)+" are covered")
	}
	return strings.Join(append(lines, "to finish, use fewer tasks or rounds, a larger budget or a bound on preemptions; "+
		"a loop that polls has endless schedules unless its idle rounds end with spin()"), "\n")
}
