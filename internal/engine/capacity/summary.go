package capacity

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/hocket-dev/hocket/core/trace"
)

// Summary is what a trace says about one place where jobs queue, or about the program's own metrics.
type Summary struct {
	// Object is the place's id in the trace, or 0 for the metrics.
	Object int    `json:"object"`
	Name   string `json:"name"`
	// From and To are the times of its first job's arrival and its last one's end. Means are over that stretch.
	From float64 `json:"from"`
	To   float64 `json:"to"`
	// Ended counts jobs by the way they ended, as the trace words it: "done", "rejected" and so on.
	Ended map[string]int `json:"ended"`
	// Busy is the share of its workers' time that was in use.
	Busy      *float64 `json:"busy,omitempty"`
	MeanQueue *float64 `json:"meanQueue,omitempty"`
	PeakQueue float64  `json:"peakQueue"`
	// Distributions cover the jobs that were done.
	Distributions []Distribution `json:"distributions"`
}

// Distribution describes the samples of one name.
type Distribution struct {
	Name string  `json:"name"`
	P50  float64 `json:"p50"`
	P95  float64 `json:"p95"`
	P99  float64 `json:"p99"`
	// Bins count the values from Start on, in steps of Width, which is a round number.
	Start float64 `json:"start"`
	Width float64 `json:"width"`
	Bins  []int   `json:"bins"`
}

// Summariser reads the events of a simulated or real run, in order. Its zero value is ready.
type Summariser struct {
	places map[int]*place
	// hasTasks says that jobs are tasks, whose ends are samples and notes. Without tasks, a job ends as its
	// stretch of a lane does, and a note tells of one that got no lane.
	hasTasks bool
	now      float64
}

// place follows one object.
type place struct {
	Summary
	kind             string
	lanes            float64
	active, measured bool
	occupied         map[int]bool
	queue            float64
	busyTime, queued float64
	// lastLost says that the samples which follow are of a job that was not done.
	lastLost bool
	names    []string
	samples  map[string][]float64
}

// Add takes the next event.
func (s *Summariser) Add(e trace.Event) {
	s.now = max(s.now, e.At)
	switch e.Kind {
	case trace.Spawn:
		s.hasTasks = true
	case trace.Object:
		if e.Value > 0 { // it has lanes or permits
			p := s.place(e.Object)
			p.Name, p.kind, p.lanes = e.Name, e.Op, e.Value
		}
	case trace.Occupy, trace.Vacate, trace.Gauge, trace.Sample, trace.Note:
		if e.Kind == trace.Note && e.Object == 0 {
			return // the event loop's
		}
		p := s.place(e.Object)
		p.advance(e.At)
		p.add(e, s.hasTasks)
	default:
	}
}

func (s *Summariser) place(object int) *place {
	if s.places == nil {
		s.places = map[int]*place{}
	}
	if s.places[object] == nil {
		s.places[object] = &place{Summary: Summary{Object: object}}
	}
	return s.places[object]
}

func (p *place) advance(now float64) {
	if !p.active {
		p.active, p.From, p.To = true, now, now
		p.Ended, p.occupied, p.samples = map[string]int{}, map[int]bool{}, map[string][]float64{}
	}
	span := max(now-p.To, 0)
	p.To = max(now, p.To)
	p.busyTime += float64(span * float64(len(p.occupied)))
	p.queued += float64(span * p.queue)
}

func (p *place) add(e trace.Event, hasTasks bool) {
	switch e.Kind {
	case trace.Occupy:
		p.occupied[e.Lane] = true
	case trace.Vacate:
		delete(p.occupied, e.Lane)
		if !hasTasks {
			p.Ended[e.Op]++
			p.lastLost = e.Op != "done"
		}
	case trace.Gauge:
		if e.Name == "queue" {
			p.queue, p.PeakQueue, p.measured = e.Value, max(p.PeakQueue, e.Value), true
		}
	case trace.Note:
		p.Ended[e.Op]++
		p.measured = p.measured || len(e.Data) == 0
	case trace.Sample:
		p.sample(e, hasTasks)
	default:
	}
}

func (p *place) sample(e trace.Event, hasTasks bool) {
	p.measured = true
	if hasTasks && p.Object != 0 && e.Name == "response" {
		p.Ended["done"]++
	}
	values, known := p.samples[e.Name]
	if p.lastLost || !known && len(p.names) == maxStations {
		return
	}
	if !known {
		p.names = append(p.names, e.Name)
	}
	p.samples[e.Name] = append(values, e.Value)
}

// Summaries gives those of the first hundred places that had jobs: pools, then others, then the metrics.
func (s *Summariser) Summaries() []Summary {
	places := slices.DeleteFunc(slices.Collect(maps.Values(s.places)), func(p *place) bool {
		return !p.active || p.kind == "mapreduce" || !p.measured && p.kind != "pool"
	})
	rank := func(p *place) int { return slices.Index([]bool{p.kind == "pool", p.Object != 0, true}, true) }
	slices.SortFunc(places, func(a, b *place) int { return cmp.Or(rank(a)-rank(b), a.Object-b.Object) })
	summaries := []Summary{}
	for _, p := range places[:min(len(places), maxStations)] {
		summaries = append(summaries, p.summary(s))
	}
	return summaries
}

func (p *place) summary(s *Summariser) Summary {
	if len(p.occupied) > 0 || p.queue > 0 {
		p.advance(s.now)
	}
	summary := p.Summary
	span := p.To - p.From
	if span > 0 && p.lanes > 0 {
		summary.Busy = new(p.busyTime / p.lanes / span)
	}
	// A runner of commands does not trace its queue. Those that time their jobs do, once it changes.
	if p.Object != 0 && (s.hasTasks || p.measured) {
		summary.MeanQueue = new(p.queued / cmp.Or(span, 1))
	}
	summary.Distributions = []Distribution{}
	for _, name := range p.names {
		summary.Distributions = append(summary.Distributions, distributionOf(name, p.samples[name]))
	}
	return summary
}

const mostBins = 48

// distributionOf gives the percentiles that a program and a sweep get for the same values.
func distributionOf(name string, values []float64) Distribution {
	var h histogram
	for _, value := range values {
		h.add(value)
	}
	d := Distribution{Name: name, P50: h.quantile(0.5), P95: h.quantile(0.95), P99: h.quantile(0.99)}
	least, most := min(0, slices.Min(values)), slices.Max(values)
	d.Width = roundWidth(cmp.Or(most/mostBins-least/mostBins, 1.0/mostBins))
	first := math.Floor(least / d.Width)
	d.Start, d.Bins = first*d.Width, make([]int, int(math.Floor(most/d.Width)-first)+1)
	for _, value := range values {
		d.Bins[int(math.Floor(value/d.Width)-first)]++
	}
	return d
}

// roundWidth gives the next number that is 1, 2 or 5 times a power of ten.
func roundWidth(rough float64) float64 {
	for exponent := -9; ; exponent++ {
		for _, factor := range []float64{1, 2, 5} {
			if round := factor * math.Pow10(exponent); round >= rough {
				return round
			}
		}
	}
}
