package search

import (
	"math"
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Failing stands for the outcomes of a program that can fail. A search may stop at any of its failures.
var Failing = []string{"a failure"}

// Cover runs one complete strategy, with no random runs to help it out, and gives the outcomes. It gives
// nil if that takes more than limit runs.
func Cover(program func(kernel.Chooser) Ending, reduce bool, limit int) (outcomes []string) {
	size := scaleOf(40, 0)
	var s strategy = newSystematic(size, math.MaxInt)
	if reduce {
		s = newReduced(size)
	}
	for t := s.next(); t != nil; t = s.next() {
		limit--
		if limit < 0 {
			return nil
		}
		recorder := Record(t.chooser, math.MaxInt)
		outcomes = withEnding(outcomes, program(t.watching(recorder)))
		if slices.Equal(outcomes, Failing) {
			return Failing
		}
		if t.analyse != nil {
			t.analyse()
		}
		t.done(recorder)
	}
	if gap := s.progress().gap; gap != "" {
		return []string{gap}
	}
	return outcomes
}

// Sample gives the known outcomes, with those of so many random runs.
func Sample(program func(kernel.Chooser) Ending, known []string, runs int) []string {
	outcomes := slices.Clone(known)
	for n := 1; n <= runs && !slices.Equal(outcomes, Failing); n++ {
		outcomes = withEnding(outcomes, program(randomChooser(uint64(n), scaleOf(20, 0))))
	}
	return outcomes
}

func withEnding(outcomes []string, ending Ending) []string {
	place, known := slices.BinarySearch(outcomes, ending.Outcome)
	switch {
	case ending.Failure != nil && ending.Failure.Kind != kernel.Void:
		return Failing
	case ending.Failure != nil || known:
		return outcomes
	}
	return slices.Insert(outcomes, place, ending.Outcome)
}
