package explore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hocket-dev/hocket/core/sched"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/search"
)

const (
	patrolInterval = 100 * time.Millisecond
	// A turn may wait in package sync for maxBlock, and outlast the search by as much. In a search with
	// no budget of time, it may take maxTurn.
	maxBlock, maxTurn = time.Second, 10 * time.Second
	// A search makes up to maxProbes probes, which each take so many profiles.
	maxProbes, profilesPerProbe = 3, 50
)

// watch guards a search against what it cannot control: goroutines that the program starts, and
// turns that block. It marks the runs with a profiler label, which their goroutines inherit.
type watch struct {
	setup    func(*sched.Program)
	options  Options
	label    string
	labelled context.Context
	stop     context.CancelCauseFunc

	turns, runs, probes atomic.Int64
	// gaveWay says that some task ended a turn by more than starting or joining another.
	gaveWay, manyTasks atomic.Bool
}

// misuse is the cause with which a watch stops its search.
type misuse struct {
	error
	verdict Verdict
}

var searches atomic.Int64

// search runs find on another goroutine, so that it can be left behind if a turn never ends.
func (w *watch) search(ctx context.Context, find func(context.Context) search.Report) (search.Report, *misuse) {
	w.label = "search " + strconv.FormatInt(searches.Add(1), 10)
	w.labelled = pprof.WithLabels(ctx, pprof.Labels("hocket", w.label))
	ctx, w.stop = context.WithCancelCause(ctx)
	defer w.stop(nil)
	ended := make(chan func() search.Report, 1)
	go func() {
		// A panic or a t.Fatal belongs to the caller's goroutine.
		result := func() search.Report { runtime.Goexit(); return search.Report{} }
		defer func() {
			if thrown := recover(); thrown != nil {
				result = func() search.Report { panic(thrown) }
			}
			ended <- result
		}()
		report := find(ctx)
		result = func() search.Report { return report }
	}()
	ticker := time.NewTicker(patrolInterval)
	defer ticker.Stop()
	var stalled time.Duration // counts in patrols, so that a process that a debugger stops is not blamed
	for began, last := time.Now(), int64(0); ; {
		select {
		case result := <-ended:
			found, _ := errors.AsType[*misuse](context.Cause(ctx))
			return result(), found
		case <-ticker.C:
		}
		stalled += patrolInterval
		if now := w.turns.Load() + w.runs.Load(); now != last {
			last, stalled = now, 0
		}
		if stalled >= maxBlock {
			budget := w.options.budget()
			overdue := ctx.Err() != nil || budget > 0 && time.Since(began) > budget || budget == 0 && stalled >= maxTurn
			if stuck := w.stuck(overdue); stuck != nil {
				return search.Report{}, stuck
			}
		}
	}
}

func (w *watch) stuck(overdue bool) *misuse {
	place := ""
	for _, s := range w.stacks() {
		if s.calls("sync.") && s.calls("iter.Pull") && strings.Contains(s[0].function, "sync.") {
			return &misuse{fmt.Errorf("%sa task blocks in package sync, so no other can get a turn; use the locks of package sched", s.place()), Failure}
		} else if s.calls("iter.Pull") && !s.calls("kernel.(*Coroutine).Do") {
			place = s.place()
		}
	}
	if !overdue {
		return nil
	}
	return &misuse{fmt.Errorf("%sa turn does not end; a task may wait only through package sched, and must yield inside a long loop", place), Inconclusive}
}

// hooked is a chooser that calls a function between turns.
type hooked struct {
	kernel.Chooser
	hook func()
}

func (h hooked) Choose(choice kernel.Choice) int {
	h.hook()
	return h.Chooser.Choose(choice)
}

// turnWatcher is a chooser that tells the watch how turns end.
type turnWatcher struct {
	kernel.Chooser
	*watch
	last *kernel.Task
}

func (t *turnWatcher) Choose(choice kernel.Choice) int {
	t.turns.Add(1)
	pick := t.Chooser.Choose(choice)
	if choice.Ready == nil {
		return pick
	}
	if t.last != nil && !t.last.Ended() && choice.LastOp != "spawn" && choice.LastOp != "join" {
		t.gaveWay.Store(true)
	}
	if choice.Options > 1 {
		t.manyTasks.Store(true)
	}
	t.last = choice.Ready[pick]
	return pick
}

// run is the search's program.
func (w *watch) run(attempt search.Attempt) search.Ending {
	pprof.SetGoroutineLabels(w.labelled)
	defer pprof.SetGoroutineLabels(context.Background())
	defer w.runs.Add(1)
	recorder := search.Record(attempt.Chooser, math.MaxInt)
	attempt.Chooser = &turnWatcher{Chooser: recorder, watch: w}
	before := goroutinesCreated()
	ending := run(w.setup, attempt, w.options.EarlyTimers)
	// The count is the whole process's, so a surplus is only a reason to look.
	if goroutinesCreated()-before > uint64(ending.Coroutines) && w.probes.Add(1) <= maxProbes {
		w.probe(attempt, recorder.Token(search.Inputs{}))
	}
	return ending
}

func goroutinesCreated() uint64 {
	sample := []metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// probe repeats a schedule while it looks for the program's goroutines, which may be short-lived: first
// between the turns, and then during them.
func (w *watch) probe(attempt search.Attempt, token search.Token) {
	var profiles atomic.Int64
	look := func() {
		for _, s := range w.stacks() {
			if !s.calls("iter.Pull") && !s.calls("core/explore.") {
				w.stop(&misuse{fmt.Errorf("%sthe program starts a goroutine, whose order the search cannot vary; start a task with Go", s.place()), Failure})
				profiles.Store(2 * profilesPerProbe)
			}
		}
		profiles.Add(1)
	}
	repeat := func(until int64, hook func()) {
		attempt := search.Attempt{Seed: attempt.Seed, MaxTurns: attempt.MaxTurns, Pulse: func() error {
			if profiles.Load() >= until {
				return context.Canceled
			}
			return nil
		}}
		for attempt.Pulse() == nil {
			attempt.Chooser = hooked{token.Replay(), hook}
			run(w.setup, attempt, w.options.EarlyTimers)
			hook()
			runtime.Gosched()
		}
	}
	repeat(profilesPerProbe, func() {
		w.turns.Add(1)
		if profiles.Load() < profilesPerProbe {
			look()
		}
	})
	var sampler sync.WaitGroup
	defer sampler.Wait()
	sampler.Add(1)
	go func() {
		defer sampler.Done()
		for profiles.Load() < 2*profilesPerProbe {
			look()
			runtime.Gosched()
		}
	}()
	repeat(2*profilesPerProbe, func() { w.turns.Add(1) })
}

// stack is a goroutine's calls, the innermost first, without those of the runtime.
type stack []frame

type frame struct{ function, place string }

func (s stack) calls(name string) bool {
	return slices.ContainsFunc(s, func(f frame) bool { return strings.Contains(f.function, name) })
}

// place begins a message with the innermost line outside packages sync and time, if there is one.
func (s stack) place() string {
	for _, f := range s {
		if name := filepath.Base(f.function); !strings.HasPrefix(name, "sync.") && !strings.HasPrefix(name, "time.") {
			return filepath.Base(f.place) + ": "
		}
	}
	return ""
}

// stacks gives those of the goroutines that have the watch's label.
func (w *watch) stacks() []stack {
	var profile bytes.Buffer
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // a buffer takes all
	var stacks []stack
	for record := range strings.SplitSeq(profile.String(), "\n\n") {
		if !strings.Contains(record, strconv.Quote(w.label)) {
			continue
		}
		var s stack
		for line := range strings.Lines(record) { // as in "#	0x4e2f	main.f+0x2f	/src/main.go:7"
			if fields := strings.Fields(line); strings.HasPrefix(line, "#\t") && len(fields) >= 4 && !strings.HasPrefix(fields[2], "runtime.") {
				s = append(s, frame{fields[2], fields[len(fields)-1]})
			}
		}
		if len(s) > 0 {
			stacks = append(stacks, s)
		}
	}
	return stacks
}
