// Package search runs a program under many schedules, to find one that fails or to show that none
// does. It also has the tokens that repeat a schedule.
//
// It keeps no states, since those of a generator cannot be copied or compared: every schedule is a
// run from the start. One complete strategy, systematic or reduced, decides whether the verdict can
// be a pass. Random strategies run beside it, because they reach deep bugs much sooner.
package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/team"
)

const (
	// firstTurnLimit bounds the first run, which is first in, first out.
	firstTurnLimit = 2_000_000
	// minTurnLimit bounds the others, unless the first was long.
	minTurnLimit     = 200_000
	progressInterval = 200 * time.Millisecond
)

// MaxSeeds is the most that [Options.Seeds] should be.
const MaxSeeds = 100_000

// Program runs once, from the start. Its result must depend on the chooser alone, and it must be
// safe to call from several goroutines.
type Program func(Attempt) Ending

// Attempt is what a [Program] passes on to its kernel.
type Attempt struct {
	Chooser  kernel.Chooser
	Seed     uint64
	MaxTurns int
	Trace    func(trace.Event)
	// Pulse is to be called many times a second. An error means: fail as [kernel.Interrupted].
	Pulse func() error
}

// Ending is the result of a run.
type Ending struct {
	Failure *kernel.Failure
	// Outcome is JSON.
	Outcome string
	kernel.Facts
}

// Options configure a search.
type Options struct {
	// Inputs go into the tokens. Their MaxTurns, if set, replaces the search's own limits.
	Inputs Inputs
	// Budget, unless 0, bounds the time. It is the only option that makes a report depend on the machine.
	Budget time.Duration
	// Schedules, unless 0, bounds the number of runs, apart from those that cut a failure down.
	Schedules int
	// FirstTurnLimit, unless 0, is where the first run counts as endless.
	FirstTurnLimit int
	// Preemptions, unless nil, limits the search to the schedules that cost no more. Once it has covered
	// those, the verdict is [Bounded]. Such a search is neither random nor reduced.
	Preemptions *int
	// Enough, unless zero, ends the search as [Bounded] once that much is spent and [MinBound] is covered.
	// Most, unless zero, ends it in any case.
	Enough, Most Effort
	// Seeds is how many seeds to cover, from that of Inputs up, if the program draws random numbers. With 0,
	// it is as many as a small effort allows, and each random run has a seed of its own.
	Seeds int
	// EarlyTimersName is what a verdict calls the setting for those: by default, the flag.
	EarlyTimersName string
	// Reduce skips the schedules that only swap turns which touch nothing in common.
	Reduce bool
	// Tracks says that the program tells a [kernel.Observer] of all that it touches. A search that cannot
	// finish then turns to reduction by itself, unless Enumerate is set, and a failure names its race.
	Tracks, Enumerate bool
	Workers           int
	// Team, unless nil, has its helpers make the runs in place of Workers. A reduced search does without them,
	// and a helper's report is empty.
	Team *team.Team
	// Progress and Pulse are called on the caller's goroutine: the one five times a second, the
	// other often. An error from Pulse stops the search.
	Progress func(Report)
	Pulse    func() error
}

// strategy hands out the runs that together cover a program. Its methods, and each trial's done,
// are called under the search's lock.
type strategy interface {
	// next gives nil if there is no run to start before another ends.
	next() *trial
	progress() coverage
}

// trial is one run to make.
type trial struct {
	chooser  kernel.Chooser
	observer kernel.Observer
	// After a run that was not cut short, analyse is called outside the lock, and then done. A
	// random run has neither.
	analyse func()
	done    func(*Recorder)
	// probed is called for a run that is neither planned nor random.
	probed func()
	// disown says that the run was not what the program does without an observer.
	disown func()
	// random is the number of a random run.
	random int
	// seed is the run's, as an offset from that of the inputs.
	seed int
}

// watching gives the chooser for the kernel, which records in r.
func (t *trial) watching(r *Recorder) kernel.Chooser {
	if t.observer == nil {
		return r
	}
	return struct {
		kernel.Chooser
		kernel.Observer
	}{r, t.observer}
}

type coverage struct {
	finished bool
	// levels counts the numbers of preemptions, from 0, that have been covered.
	levels int
	// gap says why finishing does not mean that everything was covered.
	gap string
	// bounded says that schedules above the bound on cost were left out, and spun that some below it
	// were, because a task seemed to spin.
	bounded, spun bool
	// otherCosts says that some choice has a cost and is no preemption.
	otherCosts bool
	// reduced says that runs stood for others.
	reduced bool
}

// add takes on what a verdict has to say of another seed's search.
func (c *coverage) add(other coverage) {
	c.bounded, c.spun, c.otherCosts = c.bounded || other.bounded, c.spun || other.spun, c.otherCosts || other.otherCosts
	c.reduced = c.reduced || other.reduced
}

const (
	gapTooLong  = "some runs are too long to branch from"
	gapUnsteady = "the program went another way under the same choices, " +
		"so it depends on something besides the schedule"
)

type run struct {
	*Recorder
	Ending
	seed     uint64
	maxTurns int
	// void says that the schedule cannot happen, so that it has neither a failure nor an outcome.
	void bool
}

// endless says whether the limit on turns is what ended the run.
func (r *run) endless() bool {
	return r.Failure != nil && r.Failure.Kind == kernel.Limit && r.turns >= r.maxTurns
}

type search struct {
	ctx      context.Context
	program  Program
	options  Options
	scale    scale
	deadline time.Time // zero if there is none
	over     atomic.Bool
	reported time.Time
	first    *run // also while it runs

	lock sync.Mutex
	// changed wakes the workers that wait for a run to make.
	changed sync.Cond
	order   order
	tally   tally
	seen    seen
	// spent counts all runs, and planned those of the complete strategy.
	spent, planned Effort
	earlierSeeds   coverage
	failed         *run
	// settled says that the search came to its own end, and was not stopped.
	settled bool
}

var errOver = errors.New("the search is over")

// Run searches until it has a verdict, a budget is spent or ctx ends.
func Run(ctx context.Context, program Program, options Options) Report {
	s := &search{ctx: ctx, program: program, options: options, reported: time.Now()}
	s.changed.L = &s.lock
	if options.Team != nil && options.Team.Helping {
		s.options.Progress = nil
		s.help()
		return Report{}
	}
	s.allow(options.Budget)
	s.scale.maxTurns = cmp.Or(options.Inputs.MaxTurns, options.FirstTurnLimit, firstTurnLimit)
	first := s.perform(&trial{}, true)
	if first == nil {
		return s.report(true)
	}
	s.scale = scaleOf(first.turns, options.Inputs.MaxTurns)
	s.scale.events = first.events && slices.ContainsFunc(first.points, func(p point) bool { return p.options > 1 })
	s.order = s.newOrder()
	s.count(&trial{}, first)
	if options.Team != nil && !options.Reduce {
		s.lead()
	} else {
		s.workTogether()
	}
	for _, late := range slices.Concat(s.order.planned, s.order.drawn) {
		if !s.settled && late.result != nil && late.result.Failure != nil {
			s.count(late.trial, late.result) // a search that is stopped still tells all that it knows
		}
	}
	if s.failed != nil && !s.failed.endless() {
		s.over.Store(false)
		s.allow(max(time.Second, options.Budget/5))
		s.failed = s.shrink(s.failed)
	}
	return s.report(true)
}

// allow sets the deadline, if the search has a budget of time.
func (s *search) allow(d time.Duration) {
	if s.options.Budget != 0 {
		s.deadline = time.Now().Add(d)
	}
}

func (s *search) newOrder() order {
	// The first run has been made, and is no part of the order.
	o := order{limit: cmp.Or(s.options.Schedules, math.MaxInt) - 1, lookAhead: 8 * max(s.options.Workers, 1)}
	o.randomFirst = s.scale.events
	o.fewRandom = s.options.Enough != Effort{}
	o.strategy = s.newStrategy()
	if s.options.Preemptions == nil {
		o.random = s.randomTrial
	}
	return o
}

func (s *search) newStrategy() strategy {
	switch {
	case s.options.Preemptions != nil:
		return newSystematic(s.scale, *s.options.Preemptions)
	case s.options.Reduce:
		return newReduced(s.scale)
	case s.options.Tracks && !s.options.Enumerate:
		return s.newAdaptive()
	}
	return newSystematic(s.scale, math.MaxInt)
}

// randomTrial gives the nth random run, from 1.
func (s *search) randomTrial(n int) *trial {
	t := &trial{random: n, seed: s.randomSeed(n)}
	if s.scale.events {
		t.chooser = eventChooser(n, s.options.Inputs.Seed, s.scale)
	} else {
		t.chooser = randomChooser(uint64(n), s.scale)
	}
	return t
}

func (s *search) workTogether() {
	var workers sync.WaitGroup
	for range s.options.Workers - 1 {
		workers.Go(func() { s.work(false) })
	}
	s.work(true)
	workers.Wait()
}

func (s *search) work(isCaller bool) {
	defer func() {
		s.lock.Lock()
		defer s.lock.Unlock()
		s.changed.Broadcast()
	}()
	for s.stopped(isCaller) == nil {
		s.lock.Lock()
		next := s.order.take()
		if next == nil && !s.over.Load() {
			s.changed.Wait()
		}
		s.lock.Unlock()
		if next == nil {
			continue
		}
		r := s.attempt(next.trial, isCaller)
		if r == nil {
			return
		}
		s.deliver(next, r)
	}
}

// attempt makes and analyses the run of a trial. It gives nil if that was cut short.
func (s *search) attempt(t *trial, isCaller bool) *run {
	r := s.perform(t, isCaller)
	if r != nil && r.Failure != nil && t.observer != nil && s.options.Tracks {
		// Tracked code nests deeper, for one. A failure has to be one that its token repeats.
		plain := *t
		plain.chooser, plain.observer = r.Token(Inputs{}).Replay(), nil
		r = s.perform(&plain, isCaller)
		t.disown()
	}
	if r != nil && r.Failure == nil && t.analyse != nil {
		t.analyse()
	}
	return r
}

// deliver takes the result of a run, and counts all those whose time has come.
func (s *search) deliver(to *slot, r *run) {
	s.lock.Lock()
	defer s.lock.Unlock()
	to.result = r
	for !s.settled {
		next := s.order.pop()
		if next == nil {
			break
		}
		s.count(next.trial, next.result)
	}
	s.changed.Broadcast()
}

// perform gives nil if the run was cut short.
func (s *search) perform(t *trial, isCaller bool) *run {
	r := &run{Recorder: Record(t.chooser, math.MaxInt), maxTurns: s.scale.maxTurns}
	if s.first == nil {
		s.first = r
	}
	r.points = make([]point, 0, s.scale.turns+s.scale.turns/8)
	r.seed = s.options.Inputs.Seed + uint64(t.seed)
	attempt := Attempt{Chooser: t.watching(r.Recorder), Seed: r.seed, MaxTurns: r.maxTurns, Pulse: func() error {
		s.changed.Broadcast() // a caller that waits has its own pulse to keep
		return s.stopped(isCaller)
	}}
	r.Ending = s.program(attempt)
	r.chooser = nil
	if !r.Draws {
		r.seed = s.options.Inputs.Seed // any will do, and this one makes the shortest token
	}
	if r.Failure != nil && r.Failure.Kind == kernel.Interrupted {
		return nil
	}
	r.void = r.Failure != nil && r.Failure.Kind == kernel.Void
	if r.void {
		r.Failure = nil
	}
	return r
}

func (s *search) count(t *trial, r *run) {
	s.tally.add(r, t.done != nil, r.seed-s.options.Inputs.Seed)
	s.seen.add(r)
	s.spent = Effort{s.spent.Schedules + 1, s.spent.Turns + r.turns}
	if t.done != nil {
		s.planned = Effort{s.planned.Schedules + 1, s.planned.Turns + r.turns}
	}
	if t.probed != nil {
		t.probed()
	}
	if r.Failure == nil && t.done != nil {
		t.done(r.Recorder)
	} else if r.Failure != nil && s.failed == nil {
		s.failed = r
	}
	s.order.plan()
	s.moveToNextSeed()
	reached := s.coverage()
	// With a gap there can be no pass, but the random runs may still find a failure.
	if s.failed != nil || s.order.spent() || reached.finished && reached.gap == "" || s.hasDoneEnough(reached) {
		s.settled = true
		s.over.Store(true)
	}
}

// coverage is that of the complete strategy.
func (s *search) coverage() coverage {
	if s.order.strategy == nil {
		return coverage{}
	}
	reached := s.order.strategy.progress()
	reached.add(s.earlierSeeds)
	if s.seen.draws && s.order.seed+1 < s.options.Seeds && !reached.finished {
		reached.levels = 0 // of the seeds to come
	}
	return reached
}

// stopped says why the search should end, if it should. It also keeps the caller informed.
func (s *search) stopped(isCaller bool) error {
	var now time.Time
	if s.options.Progress != nil || !s.deadline.IsZero() {
		now = time.Now()
	}
	if isCaller && s.options.Progress != nil && now.Sub(s.reported) >= progressInterval {
		s.options.Progress(s.report(false))
		s.reported = time.Now()
	}
	late := !s.deadline.IsZero() && now.After(s.deadline)
	if isCaller && s.options.Pulse != nil && s.options.Pulse() != nil || s.ctx.Err() != nil || late {
		s.over.Store(true)
	}
	if s.over.Load() {
		return errOver
	}
	return nil
}
