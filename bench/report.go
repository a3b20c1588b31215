package main

import (
	"fmt"
	"slices"
	"time"
)

// report prints figures as they come, and counts the targets.
type report struct{ met, missed int }

// atMost reports a figure that should not exceed target. The unit of a ratio is "×".
func (r *report) atMost(what string, got, target float64, unit string) {
	r.judge(what, got, "≤", target, unit, got <= target)
}

// atLeast reports a figure that should reach target.
func (r *report) atLeast(what string, got, target float64, unit string) {
	r.judge(what, got, "≥", target, unit, got >= target)
}

// note reports a figure that has no target.
func (r *report) note(what string, got float64, unit string) {
	fmt.Printf("  %-68s %10s %s\n", what, figure(got), unit)
}

func (r *report) judge(what string, got float64, sign string, target float64, unit string, met bool) {
	verdict := "met"
	if met {
		r.met++
	} else {
		r.missed++
		verdict = "MISSED"
	}
	fmt.Printf("  %-68s %10s %-5s target %s %g  %s\n", what, figure(got), unit, sign, target, verdict)
}

func figure(x float64) string {
	if x >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}

// medians times the rivals in turn, round after round, so that a slow moment of the machine falls
// on all of them alike. It returns each one's median, in seconds.
func medians(rounds int, rivals ...func() error) ([]float64, error) {
	times := make([][]float64, len(rivals))
	for range rounds {
		for i, rival := range rivals {
			start := time.Now()
			if err := rival(); err != nil {
				return nil, err
			}
			times[i] = append(times[i], time.Since(start).Seconds())
		}
	}
	result := make([]float64, len(rivals))
	for i := range times {
		result[i] = median(times[i])
	}
	return result, nil
}

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
