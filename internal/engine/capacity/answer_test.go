package capacity

import (
	"fmt"
	"testing"
)

func TestAGrowingBacklogIsNoCandidateBelowAMiss(t *testing.T) {
	growing, unclear := Point{Status: StatusUnstable, Target: Unclear}, Point{Status: StatusSteady, Target: Unclear}
	misses, meets := Point{Status: StatusSteady, Target: Misses}, Point{Status: StatusSteady, Target: Meets}
	for want, points := range map[string][]Point{
		"met 4 [3]":         {growing, misses, unclear, meets},
		"met 2 [1]":         {growing, meets, misses},
		"met 3 [1]":         {unclear, misses, meets},
		"none <nil> []":     {growing, misses},
		"unclear <nil> [2]": {misses, growing},
	} {
		for i := range points {
			points[i].Params = map[string]any{"workers": float64(i + 1)}
		}
		var report Report
		report.Minimise = "workers"
		a := report.answer(points)
		if got := fmt.Sprintf("%s %v %v", a.Verdict, a.Smallest["workers"], a.Undecided); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
