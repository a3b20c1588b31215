package explore_test

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/core/explore"
	"github.com/hocket-dev/hocket/core/sched"
)

func one(body func(*sched.Task)) func(*sched.Program) {
	return func(p *sched.Program) { p.Go("task", func(t *sched.Task) error { body(t); return nil }) }
}

func TestAProgramThatStartsAGoroutineFails(t *testing.T) {
	report := explore.Search(t.Context(), one(func(task *sched.Task) {
		done := make(chan bool)
		go func() { done <- true }()
		task.Yield()
		<-done
	}), explore.Options{})
	if report.Verdict != explore.Failure || !strings.Contains(report.String(), "explore_test.go:") || !strings.Contains(report.Err.Error(), "starts a goroutine") {
		t.Error(report)
	}
}

func TestOtherGoroutinesAndIteratorsAreNotBlamed(t *testing.T) {
	var others sync.WaitGroup
	stop := make(chan bool)
	others.Go(func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(time.Millisecond):
				others.Go(func() { <-stop })
			}
		}
	})
	report := explore.Search(t.Context(), one(func(task *sched.Task) {
		next, done := iter.Pull(slices.Values([]int{1, 2}))
		defer done()
		task.Yield()
		next()
		task.Yield()
	}), explore.Options{Workers: 2})
	close(stop)
	others.Wait()
	if report.Verdict != explore.Pass {
		t.Error(report)
	}
}

func TestATurnThatBlocksEndsTheSearchWithItsLine(t *testing.T) {
	t.Parallel()
	var lock sync.Mutex
	defer lock.Unlock() // lets the search that was left behind end
	report := explore.Search(t.Context(), func(p *sched.Program) {
		p.Go("holder", func(task *sched.Task) error { lock.Lock(); task.Yield(); return nil })
		p.Go("waiter", func(*sched.Task) error { lock.Lock(); lock.Unlock(); return nil }) //nolint:staticcheck // it only has to block
	}, explore.Options{Budget: time.Hour})
	if report.Verdict != explore.Failure || !strings.Contains(report.String(), "explore_test.go:") || !strings.Contains(report.String(), "package sync") {
		t.Error(report)
	}
	entered, never := make(chan bool, 1), make(chan bool)
	defer close(never)
	report = explore.Search(t.Context(), one(func(*sched.Task) { entered <- true; <-never }), explore.Options{Budget: time.Millisecond})
	<-entered
	if report.Verdict != explore.Inconclusive || !strings.Contains(report.String(), "a turn does not end") {
		t.Error(report)
	}
}

func TestAProgramWithNoTaskDoesNotPass(t *testing.T) {
	if report := explore.Search(t.Context(), func(*sched.Program) {}, explore.Options{}); report.Verdict != explore.Failure || report.Err == nil {
		t.Error(report)
	}
}

func TestAnEarlyTimerIsFoundAndReplays(t *testing.T) {
	program := func(p *sched.Program) {
		p.Go("caller", func(task *sched.Task) error {
			return task.Timeout(time.Hour, func(child *sched.Task) error { child.Yield(); return nil })
		})
	}
	if report := explore.Search(t.Context(), program, explore.Options{}); report.Verdict != explore.Pass || !strings.Contains(report.String(), "EarlyTimers") {
		t.Error(report)
	}
	if report := explore.Search(t.Context(), program, explore.Options{EarlyTimers: true, Preemptions: new(0)}); report.Verdict != explore.Bounded {
		t.Error(report)
	}
	report := explore.Search(t.Context(), program, explore.Options{EarlyTimers: true})
	if !errors.Is(report.Err, sched.ErrTimeout) || !errors.Is(explore.Replay(program, report.Token), sched.ErrTimeout) {
		t.Error(report)
	}
}

func TestASeedIsFoundAndReplays(t *testing.T) {
	program := func(p *sched.Program) {
		n := p.Rand().IntN(20)
		p.Go("task", func(*sched.Task) error { return map[bool]error{true: errors.ErrUnsupported}[n == 7] })
	}
	report := explore.Search(t.Context(), program, explore.Options{Seeds: 200})
	if explore.Replay(program, report.Token) == nil || report.Schedules < 2 {
		t.Error(report)
	}
}

func TestSelectSeesEachFaultOfAChannel(t *testing.T) {
	for want, faults := range map[string]sched.Faults{
		"[ab]": {}, "[a ab b]": {Lose: 1}, "[aab ab abb]": {Repeat: 1}, "[ab ba]": {Reorder: true},
	} {
		seen := map[string]bool{}
		report := explore.Search(t.Context(), func(p *sched.Program) {
			link := sched.NewFaultyChannel[string](p, 4, "link", faults)
			p.Go("task", func(task *sched.Task) error {
				_, err := task.Select(sched.SleepCase(time.Second), link.SendCase("a"))
				got, letter := "", ""
				for err = errors.Join(err, link.Send(task, "b")); ; got += letter {
					if index, _ := task.Select(sched.DefaultCase(), link.RecvCase(&letter, nil)); index == 0 {
						seen[got] = true
						return err
					}
				}
			})
		}, explore.Options{})
		if got := fmt.Sprint(slices.Sorted(maps.Keys(seen))); got != want || report.Verdict != explore.Pass {
			t.Errorf("%+v gives %s: %v", faults, got, report)
		}
	}
}

func TestACrashKeepsItsPermit(t *testing.T) {
	report := explore.Search(t.Context(), func(p *sched.Program) {
		permits := sched.NewSemaphore(p, 1, "permits")
		use := func(task *sched.Task) error {
			permits.Acquire(task)
			defer permits.Release(task)
			return nil
		}
		victim := p.Go("victim", use)
		p.Go("other", func(task *sched.Task) error { task.Crash(victim); return use(task) })
	}, explore.Options{})
	if !strings.Contains(report.String(), "which victim still held when it crashed") {
		t.Error(report)
	}
}

func TestTasksThatNeverGiveWayDoNotPass(t *testing.T) {
	both := func(first, second *sync.Mutex) func(*sched.Task) error {
		return func(*sched.Task) error {
			first.Lock()
			defer first.Unlock()
			second.Lock()
			defer second.Unlock()
			return nil
		}
	}
	var ink, pen sync.Mutex
	declared := func(p *sched.Program) {
		p.Go("writer", both(&ink, &pen))
		p.Go("drawer", both(&pen, &ink))
	}
	started := one(func(task *sched.Task) {
		writer, drawer := task.Go("writer", both(&ink, &pen)), task.Go("drawer", both(&pen, &ink))
		_, _ = task.Join(writer), task.Join(drawer)
	})
	for _, program := range []func(*sched.Program){declared, started} {
		report := explore.Search(t.Context(), program, explore.Options{})
		if report.Verdict != explore.Inconclusive || !strings.Contains(report.String(), "interleaved nothing") {
			t.Error(report)
		}
	}
}
