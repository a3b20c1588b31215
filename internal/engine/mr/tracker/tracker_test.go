package tracker

import (
	"errors"
	"slices"
	"testing"
	"time"
)

func started(config Config, maps, workers int) *Tracker {
	tracker := New(config)
	for range maps {
		tracker.AddMap()
	}
	for range workers {
		tracker.Join(0)
	}
	return tracker
}

func assign(t *testing.T, tracker *Tracker, worker int, now time.Duration, want Task) Attempt {
	t.Helper()
	attempt, ok := tracker.Assign(worker, now)
	if !ok || attempt.Task != want {
		t.Fatalf("worker %d got %v (%v), want %v", worker, attempt, ok, want)
	}
	return attempt
}

func staysIdle(t *testing.T, tracker *Tracker, worker int, now time.Duration) {
	t.Helper()
	if attempt, ok := tracker.Assign(worker, now); ok {
		t.Fatalf("worker %d got %v, want nothing", worker, attempt)
	}
}

func TestReduceWaitsForEveryMapAndForTheSeal(t *testing.T) {
	tracker := started(Config{Reducers: 1}, 1, 2)
	first := assign(t, tracker, 0, 0, Task{Map, 0})
	staysIdle(t, tracker, 1, 0)
	tracker.Finish(first, 1)
	staysIdle(t, tracker, 1, 1)
	tracker.AddMap()
	tracker.Seal()
	second := assign(t, tracker, 1, 1, Task{Map, 1})
	staysIdle(t, tracker, 0, 1)
	tracker.Finish(second, 2)
	reduce := assign(t, tracker, 0, 2, Task{Reduce, 0})
	if over, _ := tracker.Over(); over {
		t.Fatal("the job ended before its reduce")
	}
	tracker.Finish(reduce, 3)
	if over, err := tracker.Over(); !over || err != nil {
		t.Fatal(over, err)
	}
}

func TestASilentWorkerLosesItsAttempt(t *testing.T) {
	tracker := started(Config{Attempts: 2, Silence: 10}, 3, 2)
	lost := assign(t, tracker, 0, 0, Task{Map, 0})
	tracker.Heartbeat(1, 9)
	if workers, _ := tracker.Expire(9); workers != nil {
		t.Fatal("gave up early on", workers)
	}
	if workers, attempts := tracker.Expire(10); !slices.Equal(workers, []int{0}) || !slices.Equal(attempts, []Attempt{lost}) {
		t.Fatal(workers, attempts)
	}
	staysIdle(t, tracker, 0, 10)
	retry := assign(t, tracker, 1, 10, Task{Map, 0})
	tracker.Heartbeat(0, 11)
	assign(t, tracker, 0, 11, Task{Map, 1})
	if counts, _ := tracker.Finish(lost, 12); counts {
		t.Error("a late result counted")
	}
	if counts, _ := tracker.Finish(retry, 13); !counts || retry.Number != 2 {
		t.Error("the retry did not count:", retry)
	}
	if counts, _ := tracker.Finish(retry, 13); counts {
		t.Error("one result counted twice")
	}
}

func TestAStragglerGetsOneBackupAndTheFirstToFinishCounts(t *testing.T) {
	for winner := range 2 {
		tracker := started(Config{BackupAfter: 5}, 2, 3)
		slow := assign(t, tracker, 0, 0, Task{Map, 0})
		quick := assign(t, tracker, 1, 0, Task{Map, 1})
		staysIdle(t, tracker, 2, 9)
		tracker.Finish(quick, 10)
		staysIdle(t, tracker, 1, 20)
		rivals := []Attempt{slow, assign(t, tracker, 1, 21, Task{Map, 0})}
		staysIdle(t, tracker, 2, 100)
		if counts, stop := tracker.Finish(rivals[winner], 101); !counts || !rivals[1].Backup || !slices.Equal(stop, []Attempt{rivals[1-winner]}) {
			t.Fatal(counts, stop)
		}
		if counts, _ := tracker.Finish(rivals[1-winner], 102); counts {
			t.Error("both attempts counted")
		}
	}
}

func TestATaskFailsTheJobAfterItsAttempts(t *testing.T) {
	cause := errors.New("broken")
	for _, test := range []struct {
		permanent bool
		attempts  int
		message   string
	}{{false, 3, "map 1 failed 3 times: broken"}, {true, 1, "broken"}} {
		tracker := started(Config{Attempts: 3}, 2, 1)
		for range test.attempts {
			tracker.Fail(assign(t, tracker, 0, 0, Task{Map, 0}), cause, test.permanent)
		}
		if over, err := tracker.Over(); !over || !errors.Is(err, cause) || err.Error() != test.message {
			t.Fatal(over, err)
		}
		staysIdle(t, tracker, 0, 0)
	}
}
