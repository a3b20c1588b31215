package capacity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Point is the result at one setting of the parameters.
type Point struct {
	Params map[string]any `json:"params"`
	Status string         `json:"status"`
	// Message explains an unsettled, unstable or failed point, or warns about another.
	Message string `json:"message,omitempty"`
	// Seed repeats a run of this point: one that failed, if any did.
	Seed    uint64              `json:"seed"`
	Figures map[string]Estimate `json:"figures"`
	// Theory has the main station's figures by the M/M/c or M/M/c/K formulas.
	Theory map[string]float64 `json:"theory,omitempty"`
	// Target is [Meets], [Misses] or [Unclear], if the sweep has targets.
	Target string `json:"target,omitempty"`
	// OfOneRun says that Message is about the run with that Seed.
	OfOneRun bool `json:"-"`

	names []Figure // in order, also those withheld for instability
	lossy bool
	// tooShort says that longer runs might change the status.
	tooShort bool
}

// reading is a named figure, also one that is withheld, and where it comes from.
type reading struct {
	Estimate
	sample  *sample
	measure measure
}

// result is what remains of one run.
type result struct {
	seed     uint64
	samples  []*sample
	duration float64
	failure  string
	fatal    bool
	overflow bool
}

func resultOf(run *Run, seed uint64, plan *Plan) result {
	explained := run.Uncaught && slices.ContainsFunc(run.stations, func(s *Station) bool {
		return slices.ContainsFunc(s.blocks, func(t *tally) bool { return t.lost() > t.ended[Cancelled] })
	})
	r := result{seed: seed, samples: samplesOf(run, plan.Warmup, plan.Seeds == 1), duration: run.Duration, overflow: run.overflow}
	if !run.Limit || !slices.ContainsFunc(r.samples, (*sample).unstable) {
		r.failure, r.fatal = run.Failure, run.Failure != "" && !explained
	}
	return r
}

func newPoint(params map[string]any, results []result, plan *Plan) Point {
	if i := slices.IndexFunc(results, func(r result) bool { return r.fatal }); i >= 0 {
		p := Point{Params: params, Status: StatusFailed, Message: results[i].failure, Seed: results[i].seed, Figures: map[string]Estimate{}}
		p.OfOneRun = true
		if len(plan.Targets) > 0 {
			p.Target = Misses
		}
		return p
	}
	var runs [][]*sample
	for _, r := range results {
		runs = append(runs, r.samples)
	}
	samples := gather(runs)
	p, _ := pointOf(params, samples, results, plan)
	if p.Status != StatusSteady {
		return p
	}
	// A warm-up must not throw away the very peak that the pool is for.
	early := slices.ContainsFunc(samples, (*sample).peaksEarly)
	for i, s := range samples {
		samples[i] = s.entire()
	}
	whole, breaks := pointOf(params, samples, results, plan)
	if early || p.Target == Meets && slices.ContainsFunc(plan.Targets, breaks) {
		whole.Message = cmp.Or(whole.Message, fmt.Sprintf(
			"the first %.3g%% of the run is worse than the rest, so it is not discarded as a warm-up", 100*plan.Warmup))
		return whole
	}
	return p
}

// pointOf measures and judges the samples. breaks reports whether their jobs are beyond a target.
func pointOf(params map[string]any, samples []*sample, results []result, plan *Plan) (p Point, breaks func(Target) bool) {
	p = Point{Params: params, Status: StatusWhole, Seed: results[0].seed, Figures: map[string]Estimate{}}
	p.warn(results)
	readings, main := p.measure(samples, results, plan.Warmup)
	p.OfOneRun = p.OfOneRun && p.Status != StatusUnstable && p.Status != StatusUnsettled
	if len(plan.Targets) > 0 {
		p.Target = p.judge(plan.Targets, readings, main)
	}
	return p, func(t Target) bool {
		r := readings[t.Figure]
		ofJobs := r.measure.values != nil || r.measure.perJob
		return ofJobs && (!t.Holds(r.Value) || p.judge([]Target{t}, readings, main) == Misses)
	}
}

func (p *Point) warn(results []result) {
	for _, r := range slices.Backward(results) {
		if r.failure != "" {
			p.Message, p.Seed = "counted as a lost job, though it fails `hocket run`: "+r.failure, r.seed
			p.OfOneRun = true
		} else if r.overflow {
			p.Message = fmt.Sprintf("only the first %d pools and metrics were measured", maxStations)
		}
	}
}

// measure fills in the figures. The main station's go by plain names, unless a metric has taken one.
func (p *Point) measure(samples []*sample, results []result, warmup float64) (readings map[string]reading, main *sample) {
	durations, mean := make([]float64, len(results)), 0.0
	for i, r := range results {
		durations[i] = r.duration
		mean += r.duration
	}
	slices.SortStableFunc(samples, func(a, b *sample) int { return int(a.shape.Kind - b.shape.Kind) })
	own := map[string]bool{}
	for _, s := range samples {
		if s.shape.Kind == metric {
			for _, m := range s.measures() {
				own[m.Name] = true
			}
		}
	}
	readings = map[string]reading{}
	for _, s := range samples {
		p.noteStatus(s, warmup)
		p.lossy = p.lossy || s.sum.lost() > 0
		for _, m := range s.measures() {
			e, ok := s.estimate(m)
			if s.shape.Kind != metric {
				m.Minor = m.minor(s, e.Value)
				if !s.main || own[m.Name] {
					m.Figure = m.under(s.name)
				}
			}
			p.names = append(p.names, m.Figure)
			if ok {
				readings[m.Name] = reading{e, s, m}
			}
			if ok && !s.unstable() {
				p.Figures[m.Name] = e
			}
		}
		if s.main {
			main = s
		}
	}
	if main != nil && !main.unstable() {
		p.Theory = main.theory()
		maps.DeleteFunc(p.Theory, func(name string, _ float64) bool { return own[name] })
	}
	p.names = append(p.names, Figure{Name: "duration", Unit: UnitMillis})
	readings["duration"] = reading{Estimate: estimate(mean/float64(len(results)), durations).positive()}
	if p.Status != StatusUnstable {
		p.Figures["duration"] = readings["duration"].Estimate
	}
	return readings, main
}
