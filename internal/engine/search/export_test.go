package search

import (
	"maps"
	"math"
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Failing stands for the outcomes of a program that can fail. A search may stop at any of its failures.
var Failing = []string{"a failure"}

// Cover runs one complete strategy, with no random runs to help it out, and gives the outcomes. It gives
// nil if that takes more than limit runs, or leaves a gap.
func Cover(program func(kernel.Chooser) Ending, reduce bool, limit int) (outcomes []string, runs int) {
	size, seen := scaleOf(40, 0), map[string]bool{}
	var s strategy = newSystematic(size, math.MaxInt)
	if reduce {
		s = newReduced(size)
	}
	for t := s.next(); t != nil; t = s.next() {
		runs++
		recorder := Record(t.chooser, math.MaxInt)
		switch ending := program(t.watching(recorder)); {
		case runs > limit:
			return nil, runs
		case ending.Failure == nil:
			seen[ending.Outcome] = true
		case ending.Failure.Kind != kernel.Void:
			return Failing, runs
		}
		if t.analyse != nil {
			t.analyse()
		}
		t.done(recorder)
	}
	if s.progress().gap != "" {
		return nil, runs
	}
	return slices.Sorted(maps.Keys(seen)), runs
}
