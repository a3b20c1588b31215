package capacity

import (
	"math"
	"slices"
)

// With one seed, this many consecutive stretches of the run stand in for independent runs.
const batches = 5

// sample is what the runs at one point of the grid measured at one station.
type sample struct {
	name  string
	shape Shape
	main  bool
	// steady says that warm-up was discarded. Otherwise each section is a whole run.
	steady   bool
	sections []*tally
	trend    trend
	sum      *tally // of the sections, once they are all there
	// wholes has each run from its first arrival to its last departure, and warmups what was discarded.
	wholes, warmups []*tally
}

// samplesOf keeps only what a report needs of a run.
func samplesOf(run *Run, warmup float64, oneSeed bool) []*sample {
	var samples []*sample
	main := run.main()
	batch, capped := main != nil && !main.paced, main != nil && main.trend().capped
	for _, s := range run.stations {
		if s.arrivals == 0 {
			continue
		}
		one := &sample{name: s.name, shape: s.shape, main: s == main, wholes: []*tally{s.whole()}}
		// Only a backlog that ended the run makes a log unstable: any other is worked off in the end.
		if s.paced && !batch && (!run.Whole || run.Limit) {
			one.trend, one.steady = s.trend(), s.arrivals >= fewestForSteady
		}
		// What bounds the main station also bounds those behind it.
		one.trend.capped = one.trend.capped || capped
		if one.steady {
			one.warmups = []*tally{total(s.part(0, warmup))}
		}
		switch {
		case !one.steady:
			one.sections = slices.Clone(one.wholes)
		case oneSeed:
			step := (1 - warmup) / batches
			for i := 0.0; i < batches; i++ {
				one.sections = append(one.sections, total(s.part(warmup+float64(i*step), warmup+float64((i+1)*step))))
			}
		default:
			one.sections = []*tally{total(s.part(warmup, 1))}
		}
		samples = append(samples, one)
	}
	return samples
}

// gather joins the samples that different runs have of the same station.
func gather(runs [][]*sample) []*sample {
	var samples []*sample
	for _, one := range slices.Concat(runs...) {
		i := slices.IndexFunc(samples, func(s *sample) bool { return s.name == one.name && s.shape.Kind == one.shape.Kind })
		if i < 0 {
			one.main = one.main && !slices.ContainsFunc(samples, func(s *sample) bool { return s.main })
			samples = append(samples, one)
			continue
		}
		samples[i].sections = append(samples[i].sections, one.sections...)
		samples[i].wholes = append(samples[i].wholes, one.wholes...)
		samples[i].warmups = append(samples[i].warmups, one.warmups...)
		samples[i].trend.merge(one.trend)
		samples[i].steady = samples[i].steady && one.steady
	}
	for _, s := range samples {
		s.sum = total(s.sections)
	}
	return samples
}

// entire is the sample with nothing discarded.
func (s *sample) entire() *sample {
	return &sample{name: s.name, shape: s.shape, main: s.main, sections: s.wholes, sum: total(s.wholes)}
}

// peaksEarly reports whether the discarded part of every run was far worse than the rest: its jobs
// waited twice as long as the others took in all, or were lost over twice as often. A run that only
// warms up starts better than it goes on.
func (s *sample) peaksEarly() bool {
	return s.steady && s.shape.Kind != metric && !slices.ContainsFunc(s.warmups, func(t *tally) bool {
		return !(t.wait.mean() > 2*s.sum.response.mean()) && !(lostShare(t) > 2*lostShare(s.sum)+0.01)
	})
}

func (s *sample) unstable() bool { return s.trend.unstable(s.shape.Kind) }

func (s *sample) measures() []measure {
	if s.shape.Kind == metric {
		return distribution(s.name, "", responses)
	}
	return stationMeasures
}

// estimate reports false if the runs do not have the figure, such as a response time when no job
// was done.
func (s *sample) estimate(m measure) (Estimate, bool) {
	value := m.of(s.sum)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return Estimate{}, false
	}
	sections := make([]float64, len(s.sections))
	for i, section := range s.sections {
		sections[i] = m.of(section)
		if math.IsInf(sections[i], 0) {
			sections[i] = math.NaN()
		}
	}
	e := estimate(value, sections)
	if m.perJob && value == 0 && e.High != nil && s.random() {
		e.High = new(3 / max(s.sum.over(), s.sum.response.count)) // the rule of three
	}
	switch {
	case m.Unit == UnitShare:
		e = e.share()
	case s.shape.Kind != metric || s.sum.response.quantile(0) >= 0:
		e = e.positive()
	}
	return e, true
}

// random reports whether the sections differ by more than rounding.
func (s *sample) random() bool {
	differs := func(a, b float64) bool { return math.Abs(a-b) > 1e-9*math.Abs(a) }
	first := s.sections[0]
	return slices.ContainsFunc(s.sections, func(t *tally) bool {
		return differs(t.response.mean(), first.response.mean()) || differs(t.span/t.arrivals, first.span/first.arrivals)
	})
}

// theory is what the formulas say for the arrival rate and service time that were measured.
func (s *sample) theory() map[string]float64 {
	if !s.steady || s.sum.served == 0 {
		return nil
	}
	queue := Queue{PerSecond: 1000 * s.sum.arrivals / s.sum.span, Service: s.sum.busy / s.sum.served, Workers: s.shape.Workers, Room: -1}
	if s.shape.Reject {
		queue.Room = s.shape.Queue
	}
	return queue.Figures()
}
