package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// The usual limits of [OnServices]. A schedule takes a hundred times as long as one on mocks, so there are few.
var (
	EnoughOnServices = Effort{Schedules: 150, Turns: 5000}
	MostOnServices   = Effort{Schedules: 5000, Turns: 400_000}
)

// How many random runs follow, if the orders of statements were too many or the program draws numbers.
const serviceSamples = 40

// OnServices is [Run] for a program whose calls are statements on real services. Those declare what
// they touch, and each run is dear. It makes one run at a time, and needs only Inputs, Budget,
// Schedules, FirstTurnLimit, Preemptions, Enough, Most, Progress and Pulse of the options.
//
// It covers two sets of schedules. One has every order of the statements that can affect each other,
// with each reply on time. The other has every schedule up to a number of steps out of order, and so
// holds the races that pass through memory, a pool or the clock, which no statement declares.
func OnServices(ctx context.Context, program Program, options Options) Report {
	s := &serviceSearch{search: &search{ctx: ctx, program: program, options: options}, outOfOrder: newDeviations()}
	s.changed.L = &s.lock
	s.progress, s.options.Progress = options.Progress, nil
	s.allow(options.Budget)
	s.scale.maxTurns = cmp.Or(options.Inputs.MaxTurns, options.FirstTurnLimit, firstTurnLimit)
	if options.Preemptions != nil {
		s.cover(*options.Preemptions, Effort{})
		return s.conclude()
	}
	s.cover(MinBound, Effort{})
	if !s.outOfOrder.finished() {
		s.coverOrders()
	}
	if s.seen.draws || !s.outOfOrder.finished() && !s.orders.finished {
		s.sample()
	}
	s.cover(math.MaxInt, options.Enough)
	return s.conclude()
}

// FirstOnServices gives a chooser that makes the first run of [OnServices] again.
func FirstOnServices() kernel.Chooser { return &lineUp{decide: new(schedule).follow} }

type serviceSearch struct {
	*search
	outOfOrder *deviations
	orders     orders
	unsteady   bool
	progress   func(Report) // or nil; it is told of each run
}

// try makes one run, and says whether the search goes on.
func (s *serviceSearch) try(w *lineUp, seed int, distinct bool) bool {
	spent := s.spent.reaches(s.options.Most) || s.options.Schedules > 0 && s.spent.Schedules >= s.options.Schedules
	if spent || s.failed != nil || s.unsteady || s.stopped(true) != nil {
		return false
	}
	r := s.perform(&trial{chooser: w, seed: seed}, true)
	if r == nil {
		return false
	}
	w.finish()
	r.cost, r.events = w.cost, true
	s.tally.add(r, distinct, uint64(seed))
	s.seen.add(r)
	s.spent = Effort{s.spent.Schedules + 1, s.spent.Turns + r.turns}
	s.unsteady = w.strayed
	if s.progress != nil {
		s.progress(Report{Verdict: Inconclusive, Schedules: s.spent.Schedules})
	}
	if r.Failure != nil {
		s.failed = r
	}
	return s.failed == nil && !s.unsteady
}

// cover runs the schedules that cost up to bound, the cheapest first, until enough is spent.
func (s *serviceSearch) cover(bound int, enough Effort) {
	for !s.spent.reaches(enough) {
		next, ok := s.outOfOrder.peek()
		if !ok || next.cost > bound {
			return
		}
		w := &lineUp{decide: next.follow}
		if !s.try(w, 0, true) {
			return
		}
		s.outOfOrder.advance(w.decisions)
	}
}

// coverOrders may spend as much as Enough again, since it ends in the stronger verdict.
func (s *serviceSearch) coverOrders() {
	before := s.spent
	for !s.orders.finished {
		used := Effort{s.spent.Schedules - before.Schedules, s.spent.Turns - before.Turns}
		w := &lineUp{decide: s.orders.begin()}
		if used.reaches(s.options.Enough) || !s.try(w, 0, false) {
			return
		}
		s.orders.advance(w.decisions)
	}
}

func (s *serviceSearch) sample() {
	for n := 1; n <= serviceSamples; n++ {
		random := rand.New(rand.NewPCG(s.options.Inputs.Seed, uint64(n)))
		decide := func(w *lineUp, d *decision) int {
			if random.IntN(3) > 0 {
				return 0
			}
			return random.IntN(d.options)
		}
		if !s.try(&lineUp{decide: decide}, n, false) {
			return
		}
	}
}

func (s *serviceSearch) conclude() Report {
	passed := s.failed == nil && !s.unsteady && s.outOfOrder.finished()
	report := Report{Schedules: s.tally.shown(passed), Outcomes: []Outcome{}}
	for _, b := range s.tally.bars(maxOutcomes) {
		report.Outcomes = append(report.Outcomes, Outcome{[]byte(b.simplest.Outcome), max(b.shown(passed), 1), s.token(b.simplest)})
	}
	next, _ := s.outOfOrder.peek()
	bound, wanted := next.cost-1, MinBound
	if s.options.Preemptions != nil {
		wanted = *s.options.Preemptions
	}
	tried := units.Plural(report.Schedules, "schedule")
	switch {
	case s.failed != nil:
		report.Verdict, report.Failure = Failed, s.describe(s.failed, true)
		report.Message = fmt.Sprintf("found %s after %s, with %s", failureWords[s.failed.Failure.Kind], tried, costWords(s.failed))
	case s.unsteady:
		report.Verdict, report.Message = Inconclusive, "inconclusive: "+gapUnsteady
	case passed && !s.seen.tested:
		report.Verdict, report.Message = Refused, "there is nothing to search: no statement was sent, and no check ran"
	case passed:
		report.Verdict, report.Message = Pass, "no schedule fails: covered every order of statements, replies and timers, in "+tried
	case bound >= wanted:
		report.Verdict, report.Bound = Bounded, &bound
		report.Message = fmt.Sprintf("bounded: none of %s fails; they cover %s", tried, s.coveredWords(bound))
	default:
		report.Verdict, report.Message = Inconclusive, "inconclusive: no failure in "+tried+", but there are more"
		if bound >= 0 {
			report.Bound = &bound
			report.Message += "\nthey cover " + s.coveredWords(bound)
		}
	}
	return report
}

func (s *serviceSearch) coveredWords(bound int) string {
	bounded := "every schedule with up to " + units.Plural(bound, "step") + " out of order, such as a late statement or a late reply"
	if !s.orders.finished {
		return bounded
	}
	return "every order of the statements that can affect each other, and " + bounded
}
