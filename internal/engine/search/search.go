// Package search runs a program under many schedules, to find one that fails or to show that none
// does. It also has the tokens that repeat a schedule.
//
// It keeps no states, since those of a generator cannot be copied or compared: every schedule is a
// run from the start. One complete strategy, systematic or reduced, decides whether the verdict can
// be a pass. Random strategies run beside it, because they reach deep bugs much sooner.
package search

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

const (
	// firstTurnLimit bounds the first run, which is first in, first out.
	firstTurnLimit = 2_000_000
	// minTurnLimit bounds the others, unless the first was long.
	minTurnLimit = 200_000
	// After evenRuns, only every fourth run is random.
	evenRuns         = 4000
	progressInterval = 200 * time.Millisecond
)

// Program runs once, from the start. Its result must depend on the chooser alone, and it must be
// safe to call from several goroutines.
type Program func(Attempt) Ending

// Attempt is what a [Program] passes on to its kernel.
type Attempt struct {
	Chooser  kernel.Chooser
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
	// Async says that the program has an event loop, which changes what a pass assumes.
	Async bool
}

// Options configure a search.
type Options struct {
	// Inputs go into the tokens. Their MaxTurns, if set, replaces the search's own limits.
	Inputs Inputs
	Budget time.Duration
	// Reduce skips the schedules that only swap turns which touch nothing in common.
	Reduce  bool
	Workers int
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
}

type coverage struct {
	finished bool
	// levels counts the numbers of preemptions, from 0, that have been covered.
	levels int
	// gap says why finishing does not mean that everything was covered.
	gap string
}

const (
	gapTooLong  = "some runs are too long to branch from"
	gapUnsteady = "the program went another way under the same choices, so it depends on something besides the schedule"
	gapHidden   = "a random schedule gave an outcome that the reduction missed, so tasks share a plain variable; search without it"
)

type run struct {
	*Recorder
	Ending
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
	deadline time.Time
	over     atomic.Bool
	reported time.Time
	first    *run // also while it runs

	lock     sync.Mutex
	strategy strategy
	started  uint64
	randoms  uint64
	tally    tally
	failed   *run
}

var errOver = errors.New("the search is over")

// Run searches until it has a verdict, the budget is spent or ctx ends.
func Run(ctx context.Context, program Program, options Options) Report {
	s := &search{ctx: ctx, program: program, options: options, deadline: time.Now().Add(options.Budget), reported: time.Now()}
	if s.scale.maxTurns = options.Inputs.MaxTurns; s.scale.maxTurns == 0 {
		s.scale.maxTurns = firstTurnLimit
	}
	first := s.perform(&trial{}, true)
	if first == nil {
		return s.report(true)
	}
	s.scale = scaleOf(first.turns, options.Inputs.MaxTurns)
	if s.strategy = newSystematic(s.scale); options.Reduce {
		s.strategy = &fallback{strategy: &reduced{scale: s.scale}, scale: s.scale}
	}
	s.count(&trial{}, first)
	var workers sync.WaitGroup
	for range options.Workers - 1 {
		workers.Go(func() { s.work(false) })
	}
	s.work(true)
	workers.Wait()
	if s.failed != nil && !s.failed.endless() {
		s.over.Store(false)
		s.deadline = time.Now().Add(max(time.Second, options.Budget/5))
		s.failed = s.shrink(s.failed)
	}
	return s.report(true)
}

func (s *search) work(isCaller bool) {
	for s.stopped(isCaller) == nil {
		t := s.next()
		r := s.perform(t, isCaller)
		if r == nil {
			return
		}
		if t.analyse != nil && r.Failure == nil {
			t.analyse()
		}
		s.count(t, r)
	}
}

func (s *search) next() *trial {
	s.lock.Lock()
	var t *trial
	if s.started++; s.started%4 != 0 && (s.started%2 != 0 || s.started > evenRuns) {
		t = s.strategy.next()
	}
	if t == nil {
		s.randoms++
	}
	n := s.randoms
	s.lock.Unlock()
	if t == nil {
		t = &trial{chooser: randomChooser(n, s.scale)}
	}
	return t
}

// perform gives nil if the run was cut short.
func (s *search) perform(t *trial, isCaller bool) *run {
	r := &run{Recorder: Record(t.chooser, math.MaxInt), maxTurns: s.scale.maxTurns}
	if s.first == nil {
		s.first = r
	}
	r.points = make([]point, 0, s.scale.turns+s.scale.turns/8)
	attempt := Attempt{Chooser: r.Recorder, MaxTurns: r.maxTurns, Pulse: func() error { return s.stopped(isCaller) }}
	if t.observer != nil {
		attempt.Chooser = struct {
			kernel.Chooser
			kernel.Observer
		}{r.Recorder, t.observer}
	}
	r.Ending = s.program(attempt)
	if r.chooser = nil; r.Failure != nil && r.Failure.Kind == kernel.Interrupted {
		return nil
	}
	if r.void = r.Failure != nil && r.Failure.Kind == kernel.Void; r.void {
		r.Failure = nil
	}
	return r
}

func (s *search) count(t *trial, r *run) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.tally.add(r, t.done != nil)
	switch {
	case r.Failure != nil:
		if s.failed == nil || r.compare(s.failed.Recorder) < 0 {
			s.failed = r
		}
		s.over.Store(true)
	case t.done != nil:
		t.done(r.Recorder)
		// With a gap there can be no pass, but the random runs may still find a failure.
		if reached := s.strategy.progress(); reached.finished && reached.gap == "" {
			s.over.Store(true)
		}
	}
}

// stopped says why the search should end, if it should. It also keeps the caller informed.
func (s *search) stopped(isCaller bool) error {
	now := time.Now()
	if isCaller && s.options.Progress != nil && now.Sub(s.reported) >= progressInterval {
		s.options.Progress(s.report(false))
		s.reported = time.Now()
	}
	if isCaller && s.options.Pulse != nil && s.options.Pulse() != nil || s.ctx.Err() != nil || now.After(s.deadline) {
		s.over.Store(true)
	}
	if s.over.Load() {
		return errOver
	}
	return nil
}
