package capacity

// Figure names one quantity that a sweep reports.
type Figure struct {
	Name string `json:"name"`
	// Unit is "ms", "/s", "share" (from 0 to 1), "jobs", or "" for a metric.
	Unit string `json:"unit"`
}

const (
	unitMillis = "ms"
	unitShare  = "share"
)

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
	{Figure: Figure{"throughput", "/s"}, of: throughput},
	{Figure: Figure{"utilisation", unitShare}, of: utilisation},
	{Figure: Figure{"queue", "jobs"}, of: func(t *tally) float64 { return t.waiting / t.span }},
	{Figure: Figure{"blocked", unitShare}, of: func(t *tally) float64 { return t.blocked / t.span }},
	{Figure: Figure{"waited", unitShare}, of: func(t *tally) float64 { return t.wait.above(0) / t.wait.count }, perJob: true},
	shareThat("rejected", Rejected), shareThat("timedOut", TimedOut), shareThat("errors", Failed), shareThat("cancelled", Cancelled),
}, distribution("wait", unitMillis, func(t *tally) *histogram { return &t.wait })...),
	distribution("response", unitMillis, responses)...)

func shareThat(name string, outcome Outcome) measure {
	return measure{Figure: Figure{name, unitShare}, of: func(t *tally) float64 { return t.ended[outcome] / t.over() }, perJob: true}
}

func distribution(name, unit string, values func(*tally) *histogram) []measure {
	measures := []measure{{Figure: Figure{name + ".mean", unit}, values: values, of: func(t *tally) float64 { return values(t).mean() }}}
	for _, p := range percentiles {
		measures = append(measures, measure{
			Figure: Figure{name + "." + p.name, unit}, values: values, percentile: p.share,
			of: func(t *tally) float64 { return values(t).quantile(p.share) },
		})
	}
	return measures
}
