package capacity

import (
	"fmt"
	"slices"
	"strings"
)

// Figure names one quantity that a sweep reports.
type Figure struct {
	Name string `json:"name"`
	// Unit is "ms", "/s", "share" (from 0 to 1), "jobs", or "" for a metric.
	Unit string `json:"unit"`
	// Distribution is the name without its ending, for a mean or a percentile.
	Distribution string `json:"distribution,omitempty"`
	// Minor marks a figure that a summary can leave out: a detail of a station other than the main
	// one, or a rare kind of loss that no point has.
	Minor bool `json:"minor,omitempty"`
}

// Named picks figures by name.
func Named(figures []Figure, names ...string) ([]Figure, error) {
	var known []string
	for _, figure := range figures {
		known = append(known, figure.Name)
	}
	picked := make([]Figure, len(names))
	for i, name := range names {
		place := slices.Index(known, name)
		if place < 0 {
			return nil, fmt.Errorf("the program has no figure %q; it has %s", name, strings.Join(known, ", "))
		}
		picked[i] = figures[place]
	}
	return picked, nil
}

func (f Figure) under(station string) Figure {
	f.Name = station + "." + f.Name
	if f.Distribution != "" {
		f.Distribution = station + "." + f.Distribution
	}
	return f
}

// The units of figures.
const (
	UnitMillis = "ms"
	UnitShare  = "share"
	UnitRate   = "/s"
	UnitJobs   = "jobs"
)

var unitWords = map[string]string{
	UnitMillis: "a time, such as 200ms", UnitShare: "a share, such as 5%", UnitRate: "a rate, such as 100/s", UnitJobs: "a number of jobs",
}

// measure says how to read a figure from a tally.
type measure struct {
	Figure
	of func(*tally) float64
	// For a figure of a distribution: its values, and which percentile, or 0 for the mean.
	values     func(*tally) *histogram
	percentile float64
	// perJob marks a share of jobs, where seeing none does not prove that there is none.
	perJob bool
}

var percentiles = []struct {
	name  string
	share float64
}{{"p50", 0.5}, {"p95", 0.95}, {"p99", 0.99}}

func throughput(t *tally) float64   { return 1000 * t.completed / t.span }
func utilisation(t *tally) float64  { return t.busy / t.staffed }
func responses(t *tally) *histogram { return &t.response }

var stationMeasures = append(append([]measure{
	{Figure: Figure{Name: "throughput", Unit: UnitRate}, of: throughput},
	{Figure: Figure{Name: "utilisation", Unit: UnitShare}, of: utilisation},
	{Figure: Figure{Name: "queue", Unit: UnitJobs}, of: func(t *tally) float64 { return t.waiting / t.span }},
	{Figure: Figure{Name: "blocked", Unit: UnitShare}, of: func(t *tally) float64 { return t.blocked / t.span }},
	{Figure: Figure{Name: "waited", Unit: UnitShare}, of: func(t *tally) float64 { return t.wait.above(0) / t.wait.count }, perJob: true},
	shareThat("rejected", Rejected), shareThat("timedOut", TimedOut), shareThat("errors", Failed), shareThat("cancelled", Cancelled),
}, distribution("wait", UnitMillis, func(t *tally) *histogram { return &t.wait })...),
	distribution("response", UnitMillis, responses)...)

// minor says whether a summary can leave out a station's figure, which has been seen to have value.
func (m measure) minor(s *sample, value float64) bool {
	switch m.Name {
	case "utilisation", "queue":
		return false
	case "blocked", "errors", "cancelled":
		return !(value > 0)
	case "rejected", "timedOut":
		return !s.main && !(value > 0)
	case "throughput", "response.p99":
		return !s.main && s.shape.Kind == Resource
	}
	return !s.main
}

func shareThat(name string, outcome Outcome) measure {
	return measure{Figure: Figure{Name: name, Unit: UnitShare}, of: func(t *tally) float64 { return t.ended[outcome] / t.over() }, perJob: true}
}

func distribution(name, unit string, values func(*tally) *histogram) []measure {
	measures := []measure{{Figure: Figure{Name: name + ".mean", Unit: unit, Distribution: name}, values: values, of: func(t *tally) float64 { return values(t).mean() }}}
	for _, p := range percentiles {
		measures = append(measures, measure{
			Figure: Figure{Name: name + "." + p.name, Unit: unit, Distribution: name}, values: values, percentile: p.share,
			of: func(t *tally) float64 { return values(t).quantile(p.share) },
		})
	}
	return measures
}
