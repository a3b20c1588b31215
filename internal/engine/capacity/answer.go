package capacity

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// The verdicts of an answer, beside [Unclear].
const (
	Met  = "met"
	None = "none"
)

// Answer names the smallest setting of one parameter that meets the targets.
type Answer struct {
	// Given holds the other parameters.
	Given map[string]any `json:"given"`
	// Verdict is [Met], [None], or [Unclear] if the data cannot tell whether any setting meets them.
	Verdict string `json:"verdict"`
	// Smallest holds all parameters of the smallest setting that clearly meets the targets.
	Smallest map[string]any `json:"smallest,omitempty"`
	// Undecided lists the values below that which the data cannot rule out.
	Undecided []any `json:"undecided,omitempty"`
	// Untried is the first and the last of the whole numbers just below the smallest setting that the
	// sweep passed over, and which may meet the targets too.
	Untried []float64 `json:"untried,omitempty"`
	Message string    `json:"message"`
}

// answers gives one answer for each setting of the parameters that are not being minimised.
func (r *Report) answers() []Answer {
	var order []string
	groups := map[string][]Point{}
	for _, p := range r.Points {
		given := r.Setting(p.Params, r.Minimise)
		if groups[given] == nil {
			order = append(order, given)
		}
		groups[given] = append(groups[given], p)
	}
	answers := make([]Answer, len(order))
	for i, given := range order {
		answers[i] = r.answer(groups[given])
		if given != "" {
			answers[i].Message = "with " + given + ": " + answers[i].Message
		}
	}
	return answers
}

func (r *Report) answer(points []Point) Answer {
	// Values that are not numbers count as larger the later they are listed.
	slices.SortStableFunc(points, func(a, b Point) int {
		x, _ := a.Params[r.Minimise].(float64)
		y, _ := b.Params[r.Minimise].(float64)
		return cmp.Compare(x, y)
	})
	a := Answer{Given: maps.Clone(points[0].Params), Verdict: None}
	delete(a.Given, r.Minimise)
	lastMiss := -1
	for i, p := range points {
		if p.Target == Meets {
			a.Verdict, a.Smallest, points = Met, p.Params, points[:i]
			break
		}
		if p.Target == Misses {
			lastMiss = i
		}
	}
	for i, p := range points {
		// A backlog that still grows is no candidate if even a larger setting misses.
		if p.Target == Unclear && (p.Status != StatusUnstable || i > lastMiss) {
			a.Undecided = append(a.Undecided, p.Params[r.Minimise])
		}
	}
	if a.Verdict == None && len(a.Undecided) > 0 {
		a.Verdict = Unclear
	}
	a.Message = r.words(a)
	if a.Verdict == Met {
		r.noteUntried(&a, points)
	}
	return a
}

// noteUntried names the gap between the smallest setting that meets the targets and those below it.
func (r *Report) noteUntried(a *Answer, below []Point) {
	smallest, numeric := a.Smallest[r.Minimise].(float64)
	if !numeric {
		return
	}
	previous := 0.0
	if len(below) > 0 {
		previous = below[len(below)-1].Params[r.Minimise].(float64)
	}
	switch first, last := previous+1, smallest-1; {
	case smallest != math.Floor(smallest) || previous != math.Floor(previous):
		a.Message += "; nothing between " + FormatValue(previous) + " and " + FormatValue(smallest) + " was tried"
	case first == last:
		a.Untried = []float64{first, last}
		a.Message += fmt.Sprintf("; %s=%s was not tried, and may do", r.Minimise, FormatValue(first))
	case first < last:
		a.Untried = []float64{first, last}
		a.Message += fmt.Sprintf("; %s=%s..%s were not tried, and may do", r.Minimise, FormatValue(first), FormatValue(last))
	}
}

func (r *Report) words(a Answer) string {
	var texts []string
	for _, target := range r.Targets {
		texts = append(texts, target.Text)
	}
	goal := strings.Join(texts, " and ")
	setting := func(values ...any) string {
		if r.Minimise == "" {
			return "the program"
		}
		var list []string
		for _, value := range values {
			list = append(list, FormatValue(value))
		}
		return r.Minimise + "=" + strings.Join(list, " or ")
	}
	const cure = "more seeds or longer runs would help"
	switch {
	case a.Verdict == Unclear:
		return fmt.Sprintf("the data cannot tell whether %s meets %s; %s", setting(a.Undecided...), goal, cure)
	case a.Verdict == None && r.Minimise == "":
		return "the program does not meet " + goal
	case a.Verdict == None:
		return fmt.Sprintf("none of the settings of %s meets %s", r.Minimise, goal)
	case r.Minimise == "":
		return "the program meets " + goal
	case len(a.Undecided) > 0:
		return fmt.Sprintf("%s is the smallest setting that clearly meets %s; the data cannot tell whether %s does, and %s",
			setting(a.Smallest[r.Minimise]), goal, setting(a.Undecided...), cure)
	}
	return fmt.Sprintf("%s is the smallest setting that meets %s", setting(a.Smallest[r.Minimise]), goal)
}
