package search

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

const (
	// After probeAfter runs, so many probes estimate how many schedules there are.
	probeAfter, probes = 128, 16
	// No search enumerates more than so many on its own. A schedule of async code costs several times as much.
	maxEnumerated, maxEnumeratedAsync = 100_000, 30_000
	// Reduction makes only one run at a time, so its share falls after each patientRuns. Once it has had
	// trialRuns, it gives way almost wholly if it seems to need more than maxReduced.
	patientRuns, trialRuns, maxReduced = 1024, 128, 300_000
)

// adaptive is a systematic search that turns to reduction once it is plain that it cannot finish. It goes on
// enumerating beside that, since the cheap schedules find bugs, and say how far an unfinished search got.
type adaptive struct {
	*systematic
	reduction *reduced // nil until then
	// most is how many schedules are worth enumerating, and budget the time that there is, unless 0.
	most   float64
	budget time.Duration
	began  time.Time

	runs, probed, weighed, reducedRuns int
	estimate, logSizes                 float64
	// credit is how many runs may enumerate before the next reduced one, in quarters.
	credit int
}

func (s *search) newAdaptive() *adaptive {
	a := &adaptive{systematic: newSystematic(s.scale, math.MaxInt), most: maxEnumerated}
	if s.scale.events {
		a.most = maxEnumeratedAsync
	}
	if s.options.Schedules > 0 {
		a.most = min(a.most, float64(s.options.Schedules))
	}
	if !s.deadline.IsZero() {
		a.began, a.budget = time.Now(), time.Until(s.deadline)
	}
	return a
}

func (a *adaptive) next() *trial {
	if a.reduction == nil && a.isTooLarge() {
		a.reduction = newReduced(a.scale)
		// A run that is so much longer than the first has a loop that spins, and then no search ends.
		a.reduction.longest = min(a.reduction.longest, 8*a.scale.patience)
	}
	switch {
	case a.reduction != nil && !a.reduction.finished:
		return a.nextOfBoth()
	case a.runs >= probeAfter && a.probed < probes:
		return a.probe()
	case a.weighed < a.probed:
		return nil
	}
	t := a.systematic.next()
	if t != nil {
		a.runs++
	}
	return t
}

func (a *adaptive) isTooLarge() bool {
	if a.runs < probeAfter {
		return false
	}
	expected := max(a.estimate, float64(a.runs))
	if a.budget == 0 || expected > a.most {
		return expected > a.most
	}
	spent := float64(time.Since(a.began)) / float64(a.budget)
	return spent > 2.0/3 || spent > 1.0/3 && spent*expected > float64(a.runs)
}

// probe is a run that picks evenly. The product of the numbers of options on its way is, on average,
// the number of schedules (Knuth, 1975).
func (a *adaptive) probe() *trial {
	a.probed++
	chooser := &evenChooser{fairness: a.scale.fairness(0), random: rand.New(rand.NewPCG(uint64(a.probed), 0)), paths: 1}
	return &trial{chooser: chooser, probed: func() { a.estimate, a.weighed = a.estimate+chooser.paths/probes, a.weighed+1 }}
}

type evenChooser struct {
	fairness
	random *rand.Rand
	paths  float64
}

func (e *evenChooser) Choose(choice kernel.Choice) int {
	if e.turns >= e.horizon {
		return 0
	}
	e.paths = min(e.paths*float64(choice.Options), math.MaxFloat32)
	return e.made(choice, e.random.IntN(choice.Options))
}

func (a *adaptive) nextOfBoth() *trial {
	if !a.reduction.busy {
		a.reducedRuns++
		a.logSizes += a.reduction.logSize()
		a.credit += 2 + a.reducedRuns/patientRuns
		if a.reducedRuns > trialRuns && a.logSizes/float64(a.reducedRuns) > math.Log(maxReduced) {
			a.credit = 4 * (window - 1)
		}
		return a.reduction.next()
	}
	if a.credit < 4 {
		return nil
	}
	a.credit -= 4
	return a.systematic.next()
}

func (a *adaptive) progress() coverage {
	reached := a.systematic.progress()
	if d := a.reduction; d != nil && d.finished && d.gap == "" && reached.gap != gapUnsteady && !reached.finished {
		return d.progress()
	}
	return reached
}
