package capacity

import (
	"math"
	"slices"
)

// Below these numbers of arrivals, a run is too short to show a trend, or a steady state.
const (
	fewestForTrend  = 32
	fewestForSteady = 200
)

// trend is how crowded a station was over a run, summed over runs.
type trend struct {
	runs, arrivals float64
	// The mean number of waiting jobs in the first sixteenth, and in the second half.
	early, late float64
	// opening is the mean number of jobs present in the first sixteenth.
	opening float64
	// The mean number of jobs present in each quarter. For a metric, its mean value.
	quarters [4]float64
	// load is the work that was offered, as a share of what the workers can do.
	load float64
	// capped says that a bound on a queue was already turning jobs away early in some run.
	capped bool
}

func (s *Station) trend() trend {
	if s.arrivals < fewestForTrend {
		return trend{}
	}
	means := func(from, to float64) (backlog, present float64) {
		arrivals := 0.0
		for _, block := range s.part(from, to) {
			arrivals += block.arrivals
			backlog += block.backlog
			present += block.present
		}
		return backlog / arrivals, present / arrivals
	}
	t := trend{runs: 1, arrivals: float64(s.arrivals)}
	t.capped = slices.ContainsFunc(s.part(0, DefaultWarmup), func(block *tally) bool { return block.shed > 0 })
	t.early, t.opening = means(0, 1.0/16)
	t.late, _ = means(0.5, 1)
	for i := range t.quarters {
		_, t.quarters[i] = means(float64(i)/4, float64(i+1)/4)
	}
	var arriving clock
	for _, block := range s.blocks {
		arriving.merge(&block.clock)
	}
	if served := arriving.served + s.tail.served; served > 0 && arriving.staffed > 0 {
		t.load = (t.arrivals - 1) * (arriving.busy + s.tail.busy) / served / arriving.staffed
	}
	return t
}

func (t *trend) merge(other trend) {
	t.runs += other.runs
	t.arrivals += other.arrivals
	t.early += other.early
	t.late += other.late
	t.opening += other.opening
	for i, mean := range other.quarters {
		t.quarters[i] += mean
	}
	t.load += other.load
	t.capped = t.capped || other.capped
}

// unstable reports whether the station was still filling up when arrivals stopped.
func (t trend) unstable(kind Kind) bool {
	switch {
	case t.runs == 0:
		return false
	case kind == metric:
		return t.arrivals >= fewestForSteady*t.runs && t.quarters[0] > 0 && t.climbs()
	}
	// Steady growth needs no load to prove it: the bottleneck may lie behind the workers. At a load of
	// just 1, though, a backlog only wanders upwards.
	return t.climbs() && t.quarters[3] > t.quarters[0]+float64(10*t.runs) ||
		t.saturated() && !t.capped && !t.level() && t.late > float64(2*t.early)+t.runs
}

// saturated reports whether the load is 1 or more, as far as this many arrivals can tell. That alone
// is no instability: rejections, or clients who wait for their answers, also bound a backlog.
func (t trend) saturated() bool { return t.load/t.runs >= 1-t.noise() }

// overloaded reports whether the load is above 1 by more than chance explains.
func (t trend) overloaded() bool { return t.load/t.runs > 1+t.noise() }

func (t trend) noise() float64 { return min(0.05, float64(4*math.Sqrt(1/t.arrivals))) }

// jobsToSettle says how many arrivals a run needs to forget that it began empty, or 0 if these runs
// were long enough. All seeds share that bias, so no interval shows it.
//
// Filling the workers takes a few service times, which must fall within the warm-up. Filling the
// queue takes a few times the relaxation time of M/M/c: 1/(√workers - √erlangs)² service times.
func (t trend) jobsToSettle(workers int, warmup float64) float64 {
	// A crowd that is all there from the start, as of clients who wait for their answers, has nothing to fill.
	if t.runs == 0 || warmup == 0 || t.opening > 0.9*t.quarters[3] {
		return 0
	}
	const serviceTimes, relaxations, fullest = 6, 4, 0.99
	// Runs whose load came out low by chance are the very ones whose waits did.
	load := t.load / t.runs * (1 + float64(t.noise()/2))
	jobs := serviceTimes * load * float64(workers) / warmup
	if !t.capped {
		spare := 1 - math.Sqrt(min(load, fullest))
		jobs = max(jobs, relaxations*load/(spare*spare))
	}
	if jobs <= t.arrivals/t.runs {
		return 0
	}
	return jobs
}

// level reports whether the crowd has stopped changing, as with a fixed number of clients.
func (t trend) level() bool {
	settled := t.quarters[1:]
	return slices.Max(settled) < 1.05*slices.Min(settled)
}

// climbs allows for noise around the 1 : 3 : 5 : 7 of steady growth.
func (t trend) climbs() bool {
	q := t.quarters
	return q[1] > 1.8*q[0] && q[2] > 1.3*q[1] && q[3] > 1.15*q[2]
}
