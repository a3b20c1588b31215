package capacity

import (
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
	r := result{seed: seed, samples: condense(run, plan.Warmup, plan.Seeds == 1), duration: run.Duration, overflow: run.overflow}
	if !run.Limit || !slices.ContainsFunc(r.samples, (*sample).unstable) {
		r.failure, r.fatal = run.Failure, run.Failure != "" && !explained
	}
	return r
}

func newPoint(params map[string]any, results []result, plan *Plan) Point {
	p := Point{Params: params, Status: StatusWhole, Seed: results[0].seed, Figures: map[string]Estimate{}}
	var readings map[string]reading
	var main *sample
	if i := slices.IndexFunc(results, func(r result) bool { return r.fatal }); i >= 0 {
		p.Status, p.Message, p.Seed = StatusFailed, results[i].failure, results[i].seed
	} else {
		p.warn(results)
		readings, main = p.measure(results, plan.Warmup)
	}
	if len(plan.Targets) > 0 {
		p.Target = p.judge(plan.Targets, readings, main)
	}
	return p
}

func (p *Point) warn(results []result) {
	for _, r := range slices.Backward(results) {
		if r.failure != "" {
			p.Message, p.Seed = "counted as a lost job, though it fails `hocket run`: "+r.failure, r.seed
		} else if r.overflow {
			p.Message = fmt.Sprintf("only the first %d pools and metrics were measured", maxStations)
		}
	}
}

// measure fills in the figures. The main station's go by plain names, unless a metric has taken one.
func (p *Point) measure(results []result, warmup float64) (readings map[string]reading, main *sample) {
	runs, durations := make([][]*sample, len(results)), make([]float64, len(results))
	mean := 0.0
	for i, r := range results {
		runs[i], durations[i] = r.samples, r.duration
		mean += r.duration
	}
	samples := gather(runs)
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
	p.names = append(p.names, Figure{Name: "duration", Unit: unitMillis})
	readings["duration"] = reading{Estimate: estimate(mean/float64(len(results)), durations).positive()}
	if p.Status != StatusUnstable {
		p.Figures["duration"] = readings["duration"].Estimate
	}
	return readings, main
}
