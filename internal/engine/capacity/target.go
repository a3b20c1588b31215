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
	"": {"", 1, 1}, "%": {UnitShare, 1, 100}, "/s": {UnitRate, 1, 1},
	"ms": {UnitMillis, 1, 1}, "s": {UnitMillis, 1e3, 1}, "m": {UnitMillis, 60e3, 1}, "h": {UnitMillis, 3600e3, 1},
}

var targetPattern = regexp.MustCompile(`^([^<>=]+?)\s*([<>]=?)\s*(-?[0-9.]+(?:[eE][-+]?[0-9]+)?)\s*(ms|s|m|h|%|/s|)$`)

// AddTargets reads targets: each a figure, a comparison and a limit. A time is in milliseconds unless
// it ends in s, m or h, and a share may be a percentage.
func (p *Plan) AddTargets(texts ...string) error {
	for _, text := range texts {
		target, err := ParseTarget(text)
		if err != nil {
			return err
		}
		p.Targets = append(p.Targets, target)
	}
	return nil
}

// ParseTarget reads one target, as [Plan.AddTargets] does.
func ParseTarget(text string) (Target, error) {
	text = strings.TrimSpace(text)
	if match := targetPattern.FindStringSubmatch(text); match != nil {
		if limit, err := strconv.ParseFloat(match[3], 64); err == nil && math.Abs(limit) < 1e300 {
			ending := endings[match[4]]
			return Target{text, match[1], match[2], limit * ending.times / ending.divisor, ending.unit}, nil
		}
	}
	return Target{}, fmt.Errorf("the target %q is not a figure, < or >, and a number; write it like 'response.p99<200' or 'rejected<1%%', in quotes in a shell", text)
}

// Fits refuses a limit that cannot be meant for the figure. A metric may have any unit.
func (t Target) Fits(figure Figure) error {
	switch {
	case figure.Unit == "":
	case t.unit != "" && t.unit != figure.Unit:
		return fmt.Errorf("the target %q has the wrong unit: %s is %s", t.Text, t.Figure, unitWords[figure.Unit])
	case t.unit == "" && figure.Unit == UnitShare && t.Limit > 1:
		return fmt.Errorf("the target %q is beyond a share, which runs from 0 to 1; for a percentage, write '%s%%'", t.Text, t.Text)
	}
	return nil
}

// Holds reports whether a value of the figure is within the bound.
func (t Target) Holds(value float64) bool {
	// Sums of times carry rounding, which must not decide a tie.
	if math.Abs(value-t.Limit) <= 1e-9*math.Abs(t.Limit) {
		return strings.HasSuffix(t.Op, "=")
	}
	return (value < t.Limit) == (t.Op[0] == '<')
}

// verdict is clear only if the whole interval is on one side of the limit.
func (t Target) verdict(e Estimate) string {
	switch {
	case e.Low == nil || t.Holds(*e.Low) != t.Holds(*e.High):
		return Unclear
	case t.Holds(e.Value):
		return Meets
	}
	return Misses
}

func (p *Point) judge(targets []Target, readings map[string]reading, main *sample) string {
	verdict := Meets
	switch {
	case p.tooShort: // its figures can show a miss, and no more
		verdict = Unclear
	case p.Status == StatusUnstable:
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
		verdict = worse(verdict, one)
	}
	return verdict
}

func worse(a, b string) string {
	if a == Misses || b == Meets {
		return a
	}
	return b
}

// judgeWithLosses judges an upper bound on a mean or a percentile, with each lost job as infinitely
// slow. A metric answers for the losses of the main station. plain is the verdict on the interval that
// is reported, and losses can only make it worse.
func (r reading) judgeWithLosses(target Target, plain string, main *sample) string {
	losses, percentile := r.sample, r.measure.percentile
	if r.sample.shape.Kind == metric && main != nil {
		losses = main
	}
	switch {
	case percentile == 0 && losses.sum.lost() > 0:
		return Misses
	case percentile == 0:
		return plain
	}
	lost := map[*tally]float64{r.sample.sum: lostShare(losses.sum)}
	for i, section := range r.sample.sections {
		lost[section] = lostShare(losses.sections[i%len(losses.sections)])
	}
	// The 99th percentile is finite only if at most 1% are lost, which few jobs cannot show. Then it is
	// a higher percentile of the jobs that were done.
	share, _ := r.sample.estimate(measure{
		Figure: Figure{Unit: UnitShare}, perJob: true, of: func(t *tally) float64 { return lost[t] },
	})
	raised, _ := r.sample.estimate(measure{of: func(t *tally) float64 {
		return r.measure.values(t).quantile(min(1, percentile/(1-lost[t])))
	}})
	return worse(worse(plain, target.verdict(raised)), Target{Op: "<=", Limit: 1 - percentile}.verdict(share))
}

func lostShare(t *tally) float64 { return t.lost() / max(1, t.over()) }
