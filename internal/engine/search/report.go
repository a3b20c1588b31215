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
	// Refused stands in for a pass that would mean nothing. A driver reports it as a mistake.
	Refused = "refused"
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
	// Bound, in a search that neither passed nor failed, is the cost up to which all schedules were covered.
	Bound *int `json:"bound,omitempty"`
	// Story is that of a schedule which does not fail, such as the one of [Once].
	Story []Step `json:"-"`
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
	Race        *Race              `json:"race,omitempty"`
	Cause       *kernel.Failure    `json:"-"`
}

func (s *search) report(final bool) Report {
	s.lock.Lock()
	defer s.lock.Unlock()
	reached := s.coverage()
	if reached.finished && reached.gap == "" && !reached.bounded && !s.tally.unlisted && s.tally.missed(s.order.seed) {
		reached.gap = gapUnsteady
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
	case passed && !s.seen.tested:
		report.Verdict = Refused
		report.Message = "there is nothing to search: no task took a turn, and no check ran; " +
			"await calls of a remote(), or declare a task that is no daemon"
	case passed && reached.bounded:
		report.Verdict, report.Message = Bounded, s.boundedMessage(report.Schedules, reached)+s.assumptions()
		report.Bound = s.options.Preemptions
	case passed:
		report.Verdict, report.Message = Pass, passMessage(report.Schedules, reached)+s.assumptions()
	case report.Schedules == 0:
		report.Verdict = Inconclusive
		report.Message = fmt.Sprintf("inconclusive: the first schedule was still going after %s\n"+
			"if it is that long, give the search more time; if not, a loop waits for something that never comes", units.Plural(s.first.turns, "turn"))
	case s.settled && s.options.Enough != Effort{} && reached.gap == "" && reached.levels > MinBound:
		report.Verdict, report.Bound = Bounded, new(reached.levels-1)
		report.Message = s.enoughMessage(report.Schedules, reached) + s.assumptions()
	default:
		report.Verdict, report.Message = Inconclusive, s.inconclusiveMessage(report.Schedules, reached)
		if reached.gap == "" && reached.levels > 0 {
			report.Bound = new(reached.levels - 1)
		}
	}
	if s.failed == nil && s.seen.tested {
		report.Message += s.timerAdvice()
	}
	if s.tally.unlisted {
		report.Message += fmt.Sprintf("\nonly the first %s are listed", units.Plural(len(s.tally.outcomes), "outcome"))
	}
	return report
}

func (s *search) token(r *run) string {
	inputs := s.options.Inputs
	inputs.Seed, inputs.OldClock = r.seed, !r.NewClock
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
		failure.Race = s.findRace(r, failure.Story)
	}
	return failure
}
