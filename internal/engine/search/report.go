package search

import (
	"encoding/json"
	"fmt"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// The verdicts.
const (
	Pass         = "pass"
	Bounded      = "bounded"
	Failed       = "failure"
	Inconclusive = "inconclusive"
)

// progressOutcomes keeps a report of progress small.
const progressOutcomes = 50

// Report is the result of a search, in the form that `hocket explore --json` prints.
type Report struct {
	Verdict string `json:"verdict"`
	// Message is the verdict in words, with what it assumes and how far the search got.
	Message   string    `json:"message"`
	Schedules int       `json:"schedules"`
	Outcomes  []Outcome `json:"outcomes"`
	Failure   *Failure  `json:"failure,omitempty"`
}

// Outcome is a value that runs ended with, and the simplest schedule found for it.
type Outcome struct {
	Value  json.RawMessage `json:"value"`
	Count  int             `json:"count"`
	Replay string          `json:"replay"`
}

// Failure is the simplest failing schedule that a search found.
type Failure struct {
	Kind        kernel.FailureKind `json:"kind"`
	Message     string             `json:"message"`
	Replay      string             `json:"replay"`
	Turns       int                `json:"turns"`
	Preemptions int                `json:"preemptions"`
	Story       []Step             `json:"story"`
	Cause       *kernel.Failure    `json:"-"`
}

func (s *search) report(final bool) Report {
	s.lock.Lock()
	defer s.lock.Unlock()
	reached := s.coverage()
	if reached.finished && reached.gap == "" && !reached.bounded && !s.tally.unlisted && s.tally.missed() {
		if reached.gap = gapUnsteady; s.reducing() {
			reached.gap = gapHidden
		}
	}
	passed := s.failed == nil && reached.finished && reached.gap == ""
	report := Report{Schedules: s.tally.shown(passed), Outcomes: []Outcome{}}
	most := maxOutcomes
	if !final {
		most = progressOutcomes
	}
	for _, b := range s.tally.bars(most) {
		if count := b.shown(passed); count > 0 { // the first run may lie beyond a bound
			report.Outcomes = append(report.Outcomes, Outcome{json.RawMessage(b.simplest.Outcome), count, s.token(b.simplest)})
		}
	}
	switch {
	case s.failed != nil:
		report.Verdict, report.Failure = Failed, s.describe(s.failed, final)
		report.Message = failureMessage(report.Schedules, s.failed)
	case passed && reached.bounded:
		report.Verdict, report.Message = Bounded, s.boundedMessage(report.Schedules, reached)+s.assumptions()
	case passed:
		report.Verdict, report.Message = Pass, s.passMessage(report.Schedules)+s.assumptions()
	case report.Schedules == 0:
		report.Verdict = Inconclusive
		report.Message = fmt.Sprintf("inconclusive: the first schedule was still going after %s\n"+
			"if it is that long, give the search more time; if not, a loop waits for something that never comes", units.Plural(s.first.turns, "turn"))
	default:
		report.Verdict, report.Message = Inconclusive, inconclusiveMessage(report.Schedules, reached)
	}
	if s.tally.unlisted {
		report.Message += fmt.Sprintf("\nonly the first %s are listed", units.Plural(len(s.tally.outcomes), "outcome"))
	}
	return report
}

var failureWords = map[kernel.FailureKind]string{
	kernel.Deadlock: "a deadlock", kernel.Assert: "a failed check", kernel.Uncaught: "an error", kernel.Limit: "a run that passes a limit",
}

func (s *search) token(r *run) string {
	inputs := s.options.Inputs
	if r.Failure != nil && r.Failure.Kind == kernel.Limit || r.turns > kernel.DefaultMaxTurns/2 {
		inputs.MaxTurns = r.maxTurns
	}
	return r.Token(inputs).String()
}

func (s *search) describe(r *run, withStory bool) *Failure {
	failure := &Failure{
		Kind: r.Failure.Kind, Message: r.Failure.Error(), Cause: r.Failure, Replay: s.token(r),
		Turns: r.turns, Preemptions: r.cost, Story: []Step{},
	}
	if withStory {
		failure.Story = s.tell(r)
	}
	return failure
}

func failureMessage(schedules int, failed *run) string {
	tried, turns := units.Plural(schedules, "schedule"), units.Plural(failed.turns, "turn")
	if failed.endless() {
		return fmt.Sprintf("found a run that seems never to end after %s: it was stopped at %s", tried, turns)
	}
	cost := units.Plural(failed.cost, "preemption")
	if failed.events {
		cost = units.Plural(failed.cost-failed.faults, "step") + " out of order"
	}
	if failed.faults > 0 && failed.faults == failed.cost {
		cost = units.Plural(failed.faults, "fault")
	} else if failed.faults > 0 {
		cost += " and " + units.Plural(failed.faults, "fault")
	}
	return fmt.Sprintf("found %s after %s, and cut it down to %s with %s", failureWords[failed.Failure.Kind], tried, turns, cost)
}

func (s *search) passMessage(schedules int) string {
	message := "no schedule fails: covered the only one"
	if schedules > 1 {
		message = "no schedule fails: covered all " + units.Plural(schedules, "schedule")
	}
	if s.reducing() {
		message = "no schedule fails: " + units.Plural(schedules, "schedule") + " stood for all, assuming that tasks share state only through Hocket's objects"
	}
	return message
}

func (s *search) boundedMessage(schedules int, reached coverage) string {
	cost := "no preemption"
	if bound := *s.options.Preemptions; bound > 0 {
		cost = "up to " + units.Plural(bound, "preemption")
	}
	message := fmt.Sprintf("bounded: no schedule with %s fails: covered %s, and left out those with more", cost, units.Count(schedules))
	if s.first.events || s.first.Async {
		message += "\nan event out of order, an early timer and a fault each count as one"
	}
	if reached.spun {
		message += "\na loop that seems to spin was followed for only so long"
	}
	if s.options.Reduce {
		message += "\npartial-order reduction was off, since it would skip schedules within the bound"
	}
	return message
}

// assumptions words what a pass rests on.
func (s *search) assumptions() string {
	if s.first.events || s.first.Async {
		return fmt.Sprintf("\nthat holds for seed %d and these parameters, if only remote calls, timers and tasks vary, "+
			"and the clock stops only at timers", s.options.Inputs.Seed)
	}
	return fmt.Sprintf("\nthat holds for seed %d, these parameters, and turns that take no time: a sleep can hide a race", s.options.Inputs.Seed)
}

func inconclusiveMessage(schedules int, reached coverage) string {
	message := "inconclusive: no failure in " + units.Plural(schedules, "schedule") + ", but there are more"
	switch {
	case reached.gap != "":
		return message + "\n" + reached.gap
	case reached.levels == 1:
		message += "\nall those with no preemption are covered"
	case reached.levels > 1:
		message += "\nall those with up to " + units.Plural(reached.levels-1, "preemption") + " are covered"
	}
	return message + "\nto finish, use fewer tasks or rounds, more time, or partial-order reduction; a loop that spins has endless schedules, and until() has not"
}
