package kernel

import (
	"cmp"
	"iter"
	"slices"
)

// FailedCheck is a check of a library, such as node:assert, that has thrown. The program may catch that,
// and so the run goes on. It fails at its end, unless the check has been excused.
type FailedCheck struct {
	failure *Failure
	turn    int
	// A retry excuses it unless it is abandoned.
	expected, retried, abandoned bool
}

// aftermath lists the failed checks that a turn follows from, the latest first. A task follows from the
// turn that made it, and from its own earlier turns.
type aftermath struct {
	check   *FailedCheck
	earlier *aftermath
}

// maxAftermath is how many of those a check looks at, so that a run of very many failures stays quick.
const maxAftermath = 100

// CheckFailed notes that a check has thrown in this turn.
func (k *Kernel) CheckFailed(failure *Failure) *FailedCheck {
	k.Touch(Everything)
	failure.Kind, failure.Task = Assert, k.current.ID()
	check := &FailedCheck{failure: failure, turn: k.turns}
	k.failedChecks = append(k.failedChecks, check)
	k.aftermath = &aftermath{check, k.aftermath}
	for _, timer := range k.timers {
		if c := timer.callback; c != nil && c.name == "setInterval" { // it may be what polls
			c.task.aftermath = &aftermath{check, c.task.aftermath}
		}
	}
	return check
}

// Excuse says that the program expected the check to fail.
func (c *FailedCheck) Excuse() { c.expected = true }

// Abandon says that the program has given up on the check, as by printing its error.
func (c *FailedCheck) Abandon() { c.abandoned = true }

// MayRetry says whether [Kernel.CheckBegins] could have an effect in this turn.
func (k *Kernel) MayRetry() bool { return k.aftermath != nil }

// CheckBegins excuses the failures on the same line that this turn follows from, since this is their retry.
// A check of some other caller, which was under way anyway, excuses nothing.
func (k *Kernel) CheckBegins(place *Place) {
	a := k.aftermath
	for range maxAftermath {
		if a == nil || place == nil {
			break
		}
		at := a.check.failure.Place
		if a.check.turn < k.turns && at != nil && at.File == place.File && at.Line == place.Line {
			a.check.retried = true
		}
		a = a.earlier
	}
	for k.aftermath != nil && k.aftermath.check.retried {
		k.aftermath = k.aftermath.earlier
	}
}

// swallowed gives the first check that failed, was caught, and has no excuse.
func (k *Kernel) swallowed() *Failure {
	i := slices.IndexFunc(k.failedChecks, func(c *FailedCheck) bool { return !c.expected && (!c.retried || c.abandoned) })
	if i < 0 {
		return nil
	}
	failure := *k.failedChecks[i].failure
	failure.Message = "a check failed, and its error was caught: " + failure.Message
	return &failure
}

// Awaits gives the place of each await that is still pending, and that nobody has given up on.
func (k *Kernel) Awaits() iter.Seq[*Place] {
	return func(yield func(*Place) bool) {
		for e := k.awaiting.first; e != nil; e = e.next {
			owner := e.value.owner
			dropped := owner != nil && (owner.Daemon() || owner.cancelled || owner.crashed)
			if !dropped && e.value.place != nil && !yield(e.value.place) {
				return
			}
		}
	}
}

// CheckNeverRan fails a run that has ended while code waits at place, with a check still to make.
func (k *Kernel) CheckNeverRan(place *Place) {
	failure := k.deadlock()
	failure.Place = place
	failure.Message += "\nthe check after " + place.Short() + " never ran"
	k.Fail(failure)
}

var exited = &Failure{Kind: Interrupted, Message: "the program has exited"}

// Exit ends the run at once, as process.exit does. It passes if failure is nil and nothing has gone wrong so
// far. Until [Kernel.Run] returns, [Kernel.Failure] is not nil either way, so that all code stops.
func (k *Kernel) Exit(failure *Failure) {
	k.Touch(Everything)
	k.Fail(cmp.Or(k.uncaught(), k.swallowed(), failure, exited))
}
