package capacity

import (
	"fmt"
	"math"
)

// The statuses of a point.
const (
	// StatusSteady: warm-up was discarded, and the figures describe the steady state.
	StatusSteady = "steady"
	// StatusUnsettled: the runs ended before a steady state, so the figures may be too good.
	StatusUnsettled = "unsettled"
	// StatusWhole: the jobs came as one batch, or were few. The figures describe whole runs.
	StatusWhole = "whole"
	// StatusUnstable: a backlog kept growing. That station has no figures.
	StatusUnstable = "unstable"
	// StatusFailed: the program failed, and there are no figures.
	StatusFailed = "failed"
)

// noteStatus takes one station into account. The gravest finding stands, and among equals the first.
func (p *Point) noteStatus(s *sample, warmup float64) {
	needed := 0.0
	if s.shape.Kind != metric {
		needed = s.trend.jobsToSettle(s.shape.Workers, warmup)
	}
	switch {
	case s.unstable():
		// Metrics come last, and one that climbs with a filling station proves nothing more.
		tooShort := needed > 0 && !s.trend.overloaded() || s.shape.Kind == metric && p.tooShort
		if p.Status != StatusUnstable || p.tooShort && !tooShort {
			p.Status, p.Message, p.tooShort = StatusUnstable, s.instability(tooShort), tooShort
		}
	case !s.steady || p.Status == StatusUnstable || p.Status == StatusUnsettled:
	case needed > 0:
		p.Status, p.tooShort = StatusUnsettled, true
		p.Message = fmt.Sprintf("the runs are too short for %s to settle, so its figures may be too good; give each about %.0f jobs",
			s.name, roundUp(needed))
	default:
		p.Status = StatusSteady
	}
}

func (s *sample) instability(tooShort bool) string {
	percent := 100 * s.trend.load / s.trend.runs
	switch {
	case s.shape.Kind == metric:
		return s.name + " keeps growing"
	case s.trend.overloaded():
		return fmt.Sprintf("%s is offered %.0f%% of what it can do, and its queue keeps growing", s.name, percent)
	case s.trend.saturated():
		return fmt.Sprintf("%s is offered about all that it can do (%.0f%% in these runs), and its queue was still growing when they ended", s.name, percent)
	case tooShort:
		return fmt.Sprintf("jobs were still piling up in %s when the runs ended; longer ones would show whether that stops", s.name)
	}
	return "jobs pile up in " + s.name
}

// roundUp adds a half, since longer runs will measure a slightly different load, and keeps one digit.
func roundUp(jobs float64) float64 {
	unit := 1.0
	for jobs *= 1.5; jobs > 10*unit; {
		unit *= 10
	}
	return math.Ceil(jobs/unit) * unit
}
