package capacity

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// How a point fares against the targets.
const (
	Meets   = "meets"
	Misses  = "misses"
	Unclear = "unclear"
)

// Target is a bound on a figure, such as response.p99<200.
type Target struct {
	Text   string `json:"text"`
	Figure string `json:"figure"`
	// Op is "<", "<=", ">" or ">=".
	Op    string  `json:"op"`
	Limit float64 `json:"limit"`

	// unit is that of a figure which the limit's ending fits, or "" for a bare number.
	unit string
}

// endings are what a limit may end in.
var endings = map[string]struct {
	unit           string
	times, divisor float64
}{
	"": {"", 1, 1}, "%": {unitShare, 1, 100}, "/s": {unitRate, 1, 1},
	"ms": {unitMillis, 1, 1}, "s": {unitMillis, 1e3, 1}, "m": {unitMillis, 60e3, 1}, "h": {unitMillis, 3600e3, 1},
}

var targetPattern = regexp.MustCompile(`^([^<>=]+?)\s*([<>]=?)\s*(-?[0-9.]+(?:[eE][-+]?[0-9]+)?)\s*(ms|s|m|h|%|/s|)$`)

// AddTargets reads targets: each a figure, a comparison and a limit. A time is in milliseconds unless
// it ends in s, m or h, and a share may be a percentage.
func (p *Plan) AddTargets(texts ...string) error {
	for _, text := range texts {
		target, err := parseTarget(text)
		if err != nil {
			return err
		}
		p.Targets = append(p.Targets, target)
	}
	return nil
}

func parseTarget(text string) (Target, error) {
	text = strings.TrimSpace(text)
	if match := targetPattern.FindStringSubmatch(text); match != nil {
		if limit, err := strconv.ParseFloat(match[3], 64); err == nil && math.Abs(limit) < 1e300 {
			ending := endings[match[4]]
			return Target{text, match[1], match[2], limit * ending.times / ending.divisor, ending.unit}, nil
		}
	}
	return Target{}, fmt.Errorf("the target %q is not a figure, < or >, and a number; write it like 'response.p99<200' or 'rejected<1%%', in quotes in a shell", text)
}

// fits refuses a limit that cannot be meant for the figure. A metric may have any unit.
func (t Target) fits(figure Figure) error {
	switch {
	case figure.Unit == "":
	case t.unit != "" && t.unit != figure.Unit:
		return fmt.Errorf("the target %q has the wrong unit: %s is %s", t.Text, t.Figure, unitWords[figure.Unit])
	case t.unit == "" && figure.Unit == unitShare && t.Limit > 1:
		return fmt.Errorf("the target %q is beyond a share, which runs from 0 to 1; for a percentage, write '%s%%'", t.Text, t.Text)
	}
	return nil
}

func (t Target) holds(value float64) bool {
	// Sums of times carry rounding, which must not decide a tie.
	if math.Abs(value-t.Limit) <= 1e-9*math.Abs(t.Limit) {
		return strings.HasSuffix(t.Op, "=")
	}
	return (value < t.Limit) == (t.Op[0] == '<')
}

// verdict is clear only if the whole interval is on one side of the limit.
func (t Target) verdict(e Estimate) string {
	switch {
	case e.Low == nil || t.holds(*e.Low) != t.holds(*e.High):
		return Unclear
	case t.holds(e.Value):
		return Meets
	}
	return Misses
}

func (p *Point) judge(targets []Target, readings map[string]reading, main *sample) string {
	verdict := Meets
	switch {
	case p.tooShort: // its figures can show a miss, and no more
		verdict = Unclear
	case p.Status == StatusUnstable || p.Status == StatusFailed:
		return Misses
	}
	for _, target := range targets {
		r, measured := readings[target.Figure]
		if !measured {
			return Misses
		}
		one := target.verdict(r.Estimate)
		if r.measure.values != nil && target.Op[0] == '<' {
			one = r.judgeWithLosses(target, one, main)
		}
		if one == Misses {
			return Misses
		}
		if one == Unclear {
			verdict = Unclear
		}
	}
	return verdict
}

// judgeWithLosses judges an upper bound on a mean or a percentile, with each lost job as infinitely
// slow. A metric answers for the losses of the main station. plain is the verdict without them.
func (r reading) judgeWithLosses(target Target, plain string, main *sample) string {
	losses := r.sample
	if r.sample.shape.Kind == metric && main != nil {
		losses = main
	}
	switch {
	case r.measure.percentile == 0 && losses.sum.lost() > 0:
		return Misses
	case r.measure.percentile == 0:
		return plain
	}
	// The 99th percentile is within a limit exactly when at most 1% of jobs are beyond it. That share
	// is finite whatever is lost, so it can have an interval.
	allowance := 1e-9*math.Abs(target.Limit) + math.SmallestNonzeroFloat64
	if target.Op == "<" {
		allowance = -allowance
	}
	lost := map[*tally]float64{r.sample.sum: lostShare(losses.sum)}
	for i, section := range r.sample.sections {
		lost[section] = lostShare(losses.sections[i%len(losses.sections)])
	}
	beyond, _ := r.sample.estimate(measure{Figure: Figure{Unit: unitShare}, perJob: true, of: func(t *tally) float64 {
		values := r.measure.values(t)
		return lost[t] + (1-lost[t])*values.above(target.Limit+allowance)/max(1, values.count)
	}})
	return Target{Op: "<=", Limit: 1 - r.measure.percentile}.verdict(beyond)
}

func lostShare(t *tally) float64 { return t.lost() / max(1, t.over()) }
