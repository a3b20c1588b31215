package kernel

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestTasksTakeTurnsInOrderAndTheClockWaitsForThem(t *testing.T) {
	r := newRig(t, nil)
	r.task("late", func(do func(*Op) any) { do(Sleep(0)); r.note("late") })
	r.task("later", func(do func(*Op) any) { do(Sleep(time.Second)); r.note(r.Now()) })
	for _, name := range []string{"a", "b"} {
		r.task(name, func(do func(*Op) any) { r.note(name); do(Yield); r.note(name) })
	}
	r.expect(t, "a|b|a|b|late|1s")
}

func TestADeadlockSaysWhoHoldsWhat(t *testing.T) {
	r := newRig(t, nil)
	ink, pen := r.NewMutex("ink"), r.NewMutex("pen")
	r.task("writer", func(do func(*Op) any) { do(ink.Lock()); do(pen.Lock()) })
	r.task("drawer", func(do func(*Op) any) { do(pen.Lock()); do(ink.Lock()) })
	r.expect(t, "deadlock after 4 turns:\n  writer holds ink, waits for pen\n  drawer holds pen, waits for ink")
}

func TestACancelledTaskPassesOnTheLockThatWasOnItsWay(t *testing.T) {
	r := newRig(t, nil)
	lock := r.NewMutex("lock")
	var victim *Task
	r.task("holder", func(do func(*Op) any) {
		do(lock.Lock())
		do(&Op{Do: func(t *Task) { lock.Unlock().Do(t); victim.Cancel() }})
	})
	victim = r.task("victim", func(do func(*Op) any) { defer r.note("cleans up"); do(lock.Lock()); r.note("victim") })
	r.task("next", func(do func(*Op) any) { do(lock.Lock()); r.note("next") })
	r.expect(t, "cleans up|next")
}

func TestAClosedChannelGivesWhatIsLeft(t *testing.T) {
	r := newRig(t, nil)
	c := r.NewChannel("c", 1, Faults{})
	r.task("only", func(do func(*Op) any) {
		r.note(do(c.Send(1)), do(c.Close()), do(c.Recv()), do(c.Recv()), do(c.Send(2)))
	})
	r.expect(t, "<nil> <nil> 1 <nil> Closed: c is closed, so nothing more can be sent")
}

func TestATimeoutReturnsOnlyAfterItsChildHasCleanedUp(t *testing.T) {
	r := newRig(t, nil)
	r.task("caller", func(do func(*Op) any) {
		r.note(do(Timeout(time.Second, Child{Body: Finally(Sleep(Never), Sleep(time.Minute))})), r.Now())
	})
	r.expect(t, "TimeoutError: no result within 1000 ms 1m1s")
}

func TestAnErrorIsBlamedForTheDeadlockThatFollows(t *testing.T) {
	r := newRig(t, nil)
	r.Spawn(Done(nil, NewError("Error", "early")), TaskOptions{})
	r.Spawn(r.NewChannel("c", 0, Faults{}).Recv(), TaskOptions{})
	if failure := r.Run(); failure.Kind != Uncaught || !failure.Hung || failure.Task != 1 {
		t.Errorf("%+v", *failure)
	}
}

func TestEachChoiceHasItsKindAndItsCosts(t *testing.T) {
	var seen []string
	r := newRig(t, chooserFunc(func(c Choice) int {
		if c.Options > 1 {
			seen = append(seen, fmt.Sprint(c.Kind, c.Cost(0), c.Cost(1)))
		}
		return 0
	}))
	r.Choose(ValueChoice, 2)
	r.After(0, func() { r.Choose(FaultChoice, 2) })
	r.task("a", func(do func(*Op) any) { do(Yield); do(Sleep(1)) })
	r.task("b", func(func(*Op) any) {})
	r.story()
	want := []string{fmt.Sprint(ValueChoice, 0, 0), fmt.Sprint(TaskChoice, 0, 0), fmt.Sprint(TaskChoice, 1, 0), fmt.Sprint(FaultChoice, 0, 1)}
	if !slices.Equal(seen, want) {
		t.Errorf("got %q, want %q", seen, want)
	}
}

func TestARandomChooserSeldomPicksAFault(t *testing.T) {
	k, faults, values := New(Options{Chooser: Random(1)}), 0, 0
	for range 1600 {
		faults, values = faults+k.Choose(FaultChoice, 2), values+k.Choose(ValueChoice, 2)
	}
	if faults < 70 || faults > 130 || values < 740 || values > 860 {
		t.Errorf("%d faults and %d second values in 1,600", faults, values)
	}
}
