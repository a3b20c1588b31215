// Package capacity answers "how many workers do I need?".
//
// A [Run] records the stations and metrics of one simulation in flat memory. [Sweep] repeats a
// simulation over a grid of parameters and several seeds, gives each figure a confidence interval,
// and judges targets. [Queue] has the textbook formulas to hold the results against.
//
// All arithmetic here is addition, multiplication, division and square roots, so results are the
// same to the last bit natively and in WebAssembly.
package capacity

import (
	"slices"
	"strconv"
)

// A file that makes a pool or a metric name for each request must not exhaust memory.
const maxStations = 100

// Run holds the measurements of one simulation. A nil Run measures nothing.
type Run struct {
	stations []*Station // in order of creation, metrics too
	metrics  map[string]*Station
	overflow bool

	// Duration is how long the run took on its own clock, in milliseconds.
	Duration float64
	// Failure is the run's verdict, if it failed.
	Failure string
	// Uncaught says that the run came to its natural end, and failed only for an error that nobody
	// joined. Its figures stand if lost jobs explain that.
	Uncaught bool
	// Limit says that the run hit a limit, as one does whose backlog grows without end.
	Limit bool
	// Whole says that the load is a log, which has no steady state: no part of the run is discarded.
	Whole bool
}

// Station adds a station. A name that is taken gets a number.
func (r *Run) Station(name string, shape Shape) *Station {
	if r == nil || r.full() {
		return nil
	}
	s := &Station{name: name, shape: shape}
	taken := func(other *Station) bool { return other.name == s.name && other.shape.Kind != metric }
	for n := 2; slices.ContainsFunc(r.stations, taken); n++ {
		s.name = name + "-" + strconv.Itoa(n)
	}
	r.stations = append(r.stations, s)
	return s
}

// Metric records one finite value of a quantity that the program measures itself.
func (r *Run) Metric(name string, value, now float64) {
	if r == nil {
		return
	}
	s := r.metrics[name]
	if s == nil {
		if r.full() {
			return
		}
		if r.metrics == nil {
			r.metrics = map[string]*Station{}
		}
		s = &Station{name: name, shape: Shape{Kind: metric}, now: now}
		r.metrics[name] = s
		r.stations = append(r.stations, s)
	}
	s.paced = now > s.now
	block := s.block(s.arrive())
	block.response.add(value)
	block.present += value
}

func (r *Run) full() bool {
	r.overflow = len(r.stations) >= maxStations
	return r.overflow
}

// main is the station whose figures go by plain names, or nil.
func (r *Run) main() *Station {
	var main *Station
	for _, s := range r.stations {
		if s.arrivals > 0 && s.shape.Kind != metric && (main == nil || s.shape.Kind < main.shape.Kind) {
			main = s
		}
	}
	return main
}
