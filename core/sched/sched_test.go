package sched_test

import (
	"errors"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/hocket-dev/hocket/core/sched"
	"github.com/hocket-dev/hocket/core/trace"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestDeadlockNamesHoldersWaitersAndLines(t *testing.T) {
	err := sched.Run(func(p *sched.Program) {
		ink, pen := sched.NewMutex(p, "ink"), sched.NewMutex(p, "pen")
		both := func(first, second *sched.Mutex) func(*sched.Task) error {
			return func(t *sched.Task) error {
				first.Lock(t)
				defer first.Unlock(t)
				second.Lock(t)
				return nil
			}
		}
		p.Go("writer", both(ink, pen))
		p.Go("drawer", both(pen, ink))
	}, sched.Options{})
	want := `^deadlock after 4 turns:\n  writer holds ink, waits for pen \(sched_test.go:\d+\)\n  drawer holds pen, waits for ink`
	if err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
		t.Errorf("got %v", err)
	}
}

func TestTimeoutWaitsForDeferredCallsThatWait(t *testing.T) {
	var seen error
	var at time.Duration
	err := sched.Run(func(p *sched.Program) {
		p.Go("caller", func(t *sched.Task) error {
			seen = t.Timeout(time.Second, func(t *sched.Task) error {
				defer t.Sleep(time.Minute)
				t.Sleep(time.Hour)
				return errors.New("not reached")
			})
			at = t.Now()
			return nil
		})
	}, sched.Options{})
	if err != nil || !errors.Is(seen, sched.ErrTimeout) || at != 61*time.Second {
		t.Errorf("run: %v; the caller saw %v at %v", err, seen, at)
	}
}

func TestErrorsAndPanicsGoToTheJoinerOrFailTheRun(t *testing.T) {
	broken := errors.New("broken")
	var joined []error
	err := sched.Run(func(p *sched.Program) {
		p.Go("parent", func(t *sched.Task) error {
			sleeper := t.Go("sleeper", func(t *sched.Task) error { t.Until(func() bool { return false }); return nil })
			t.Cancel(sleeper)
			joined = append(joined, t.Join(sleeper), t.Join(t.Go("thrower", func(*sched.Task) error { panic(broken) })))
			t.Go("orphan", func(*sched.Task) error { return broken })
			return nil
		})
	}, sched.Options{})
	if !errors.Is(joined[0], sched.ErrCancelled) || !errors.Is(joined[1], broken) || !errors.Is(err, broken) {
		t.Errorf("joined %v; run: %v", joined, err)
	}
}

func TestNilIsAValueAndAClosedChannelIsNot(t *testing.T) {
	var oks []bool
	var late error
	err := sched.Run(func(p *sched.Program) {
		c := sched.NewChannel[error](p, 1, "c")
		p.Go("only", func(t *sched.Task) error {
			_ = c.Send(t, nil)
			c.Close(t)
			for range 2 {
				_, ok := c.Recv(t)
				oks = append(oks, ok)
			}
			late = c.Send(t, nil)
			return nil
		})
	}, sched.Options{})
	if err != nil || !slices.Equal(oks, []bool{true, false}) || !errors.Is(late, sched.ErrClosed) {
		t.Errorf("run: %v; received %v; late send: %v", err, oks, late)
	}
}

func TestASeedFixesTheRun(t *testing.T) {
	run := func(seed uint64) (events []trace.Event) {
		_ = sched.Run(func(p *sched.Program) {
			c := sched.NewChannel[int](p, 99, "c")
			for range 3 {
				p.Go("", func(t *sched.Task) error {
					for i := range 10 {
						_ = c.Send(t, i)
					}
					return nil
				})
			}
		}, sched.Options{Seed: seed, Trace: func(e trace.Event) { events = append(events, e) }})
		return events
	}
	if diff := cmp.Diff(run(7), run(7)); diff != "" {
		t.Error(diff)
	}
	if cmp.Equal(run(7), run(8)) {
		t.Error("two seeds gave the same run")
	}
}

func TestNotifyWakesOneWaiterAndNotifyAllTheRest(t *testing.T) {
	var woken []time.Duration
	err := sched.Run(func(p *sched.Program) {
		lock := sched.NewMutex(p, "lock")
		changed := sched.NewCondition(p, lock, "changed")
		for range 3 {
			p.Go("", func(t *sched.Task) error {
				lock.Lock(t)
				defer lock.Unlock(t)
				changed.Wait(t)
				woken = append(woken, t.Now())
				return nil
			})
		}
		p.Go("bell", func(t *sched.Task) error {
			t.Sleep(time.Second)
			changed.Notify(t)
			t.Sleep(time.Second)
			changed.NotifyAll(t)
			return nil
		})
	}, sched.Options{})
	if err != nil || !slices.Equal(woken, []time.Duration{time.Second, 2 * time.Second, 2 * time.Second}) {
		t.Errorf("run: %v; woken at %v", err, woken)
	}
}
