package sizing

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/exact"
	"github.com/hocket-dev/hocket/internal/engine/traffic"
)

// Answer is the result at one scale.
type Answer struct {
	Scale float64 `json:"scale"`
	// Workers is the smallest pool that meets the targets. It is nil if none does, or without targets.
	Workers *int `json:"workers"`
	// Untried is the first and the last of the sizes that a long search had no time for.
	Untried []int `json:"untried,omitempty"`
	// Knee is there without targets: the size beyond which more workers gain little.
	Knee int `json:"knee,omitempty"`
	// Peak is the most requests that would be under way at once if none had to wait.
	Peak int `json:"peak,omitempty"`
	// Poisson is the answer for arrivals at the same mean rate that are independent of each other.
	Poisson int `json:"poisson,omitempty"`
	// AtOnce is the answer if all the requests of a whole second came together, for a log of whole seconds.
	AtOnce int `json:"atOnce,omitempty"`
	// Worst is the worst spell with the pool of the answer or the knee, if any request waited.
	Worst *Spell `json:"worst,omitempty"`
	// Remarks puts those findings in words, and Message the answer.
	Remarks []string `json:"remarks"`
	Message string   `json:"message"`
}

// Spell is a run of requests that all waited or were lost. Times are milliseconds from the first arrival.
type Spell struct {
	From     float64 `json:"from"`
	To       float64 `json:"to"`
	Requests int     `json:"requests"`
	Lost     int     `json:"lost"`
	// Wait is the longest in it.
	Wait float64 `json:"wait"`
}

// worstSpell gives the spell that lost most requests or, among equals, had the longest wait.
func (m *meter) worstSpell() (worst *Spell) {
	for i := 0; i < m.count; i++ {
		first, losses, longest := i, 0, time.Duration(0)
		for ; i < m.count && m.waits[i] != 0; i++ {
			longest = max(longest, m.waits[i])
			if m.waits[i] == lost {
				losses++
			}
		}
		if i > first && (worst == nil || cmp.Or(losses-worst.Lost, cmp.Compare(trace.Millis(longest), worst.Wait)) > 0) {
			from, _ := m.get(first)
			to, _ := m.get(i - 1)
			worst = &Spell{trace.Millis(from), trace.Millis(to), i - first, losses, trace.Millis(longest)}
		}
	}
	return worst
}

// study is the work on one scale.
type study struct {
	*Question
	log       *traffic.Log
	summary   *Summary
	scale     float64
	stream    stream
	searchers []searcher

	answer Answer
	points []Point
	// sought is the goals, or else the one that defines the knee, and found the size that meets them.
	sought []goal
	found  int
	// unbounded has the figures of a pool in which nobody waits.
	unbounded Point
	peakAt    time.Duration
}

func (s *study) run() error {
	s.answer, s.sought = Answer{Scale: s.scale}, s.goals
	if len(s.goals) == 0 {
		s.sought = []goal{s.kneeGoal()}
	}
	if err := share(s.searchers, s.stream, s.search, s.findPeak, s.sizeForPoisson, s.sizeForBunches); err != nil {
		return err
	}
	sizes := s.chooseSizes()
	s.points = make([]Point, len(sizes))
	var jobs []func(*searcher) error
	for i, size := range slices.Sorted(maps.Keys(sizes)) {
		jobs = append(jobs, func(on *searcher) (err error) {
			s.points[i], err = s.point(on, size)
			s.points[i].Minor = sizes[size]
			return err
		})
	}
	if err := share(s.searchers, s.stream, jobs...); err != nil {
		return err
	}
	s.addRemarks()
	return nil
}

// kneeGoal is met once waiting adds little: for a batch, once the workers idle a fifth of their time.
func (s *study) kneeGoal() goal {
	name, op, limit := "wait.p99", "<=", s.summary.Took.Mean
	if s.log.Batch {
		name, op, limit = "utilisation", "<", 0.8
	}
	f, _ := figureNamed(name)
	return goal{capacity.Target{Figure: name, Op: op, Limit: limit}, f}
}

// guess is where a search starts: at twice the mean load.
func (s *study) guess() int {
	span := max(float64(s.log.Span()), 1e6*s.summary.Took.Max)
	return int(min(2*s.scale*s.summary.work/span, float64(s.stream.count))) + 1
}

func (s *study) search(on *searcher) (err error) {
	if len(s.goals) == 0 {
		// Time-outs come whatever the size, and must not hide the knee.
		defer func(timeout time.Duration) { on.config.Timeout = timeout }(on.config.Timeout)
		on.config.Timeout = 0
		s.found, err = on.bisect(s.sought, s.guess())
		s.answer.Knee = s.found
		return err
	}
	found, err := on.smallest(s.goals, s.guess())
	s.found, s.answer.Untried = found.workers, found.untried
	if s.found > 0 {
		s.answer.Workers = &s.found
	}
	return err
}

func (s *study) findPeak(on *searcher) (err error) {
	if s.log.Batch {
		return nil // it is the number of jobs
	}
	s.unbounded, err = s.point(on, MaxWorkers)
	s.answer.Peak, s.peakAt = on.peak, on.peakAt
	return err
}

// sizeForPoisson sizes a pool for the same rate and durations, without the bursts.
func (s *study) sizeForPoisson(on *searcher) (err error) {
	goals := only(s.sought, func(g goal) bool {
		return g.improvesWithWorkers() && g.Figure != "duration" && g.Figure != "throughput"
	})
	if len(goals) == 0 || s.summary.PerSecond == 0 {
		return nil
	}
	gap := 1e9 / (s.summary.PerSecond * s.scale)
	random, at := rand.New(rand.NewPCG(1, 2)), time.Duration(0)
	requests := make([]traffic.Request, max(1, int(min(100_000, 50*float64(s.stream.count), 1e17/gap, 1e11/s.summary.Took.Max))))
	for i := range requests {
		requests[i] = traffic.Request{At: at, Took: s.log.Requests[random.IntN(len(s.log.Requests))].Took}
		at += time.Duration(-exact.Log(1-random.Float64()) * gap)
	}
	on.stream = scaled(&traffic.Log{Requests: requests}, 1)
	s.answer.Poisson, err = on.bisect(goals, s.guess())
	return err
}

// sizeForBunches sizes a pool for the worst that whole seconds could hide.
func (s *study) sizeForBunches(on *searcher) (err error) {
	goals := only(s.goals, goal.improvesWithWorkers)
	if s.log.Tick == 0 || len(goals) == 0 {
		return nil
	}
	bunches, current := s.log.Bunches(), 0
	on.get = func(i int) (at, took time.Duration) {
		at, took = s.stream.get(i)
		// A replay also looks back, at requests that start or end late, so this cannot only walk forward.
		if at < bunches[current].From || current+1 < len(bunches) && bunches[current+1].From <= at {
			current = sort.Search(len(bunches)-1, func(b int) bool { return bunches[b+1].From > at })
		}
		return bunches[current].At - bunches[0].At, took
	}
	s.answer.AtOnce, err = on.bisect(goals, 2*s.guess())
	return err
}

func (s *study) point(on *searcher, workers int) (Point, error) {
	if err := on.measure(workers); err != nil {
		return Point{}, err
	}
	p := Point{Scale: s.scale, Workers: workers, Figures: map[string]float64{}, worst: on.meter.worstSpell()}
	for _, f := range s.figures {
		if value := on.meter.value(f, false); !math.IsNaN(value) && !math.IsInf(value, 0) {
			p.Figures[f.Name] = value
		}
	}
	if len(s.goals) > 0 {
		p.Target = capacity.Misses
		if on.meter.meets(s.goals) {
			p.Target = capacity.Meets
		}
	}
	return p, nil
}

// chooseSizes gives the sizes to report, and for each whether it is only part of the wider curve.
func (s *study) chooseSizes() map[int]bool {
	centre := cmp.Or(s.found, s.answer.Peak, s.stream.count)
	var shown []int
	switch {
	case s.sizes != nil:
		shown = s.sizes
	case len(s.goals) > 0 && s.found > 0:
		shown = []int{centre - 2, centre - 1, centre + 1, centre + 2}
	default:
		for _, share := range []float64{0.25, 0.5, 0.75, 0.9, 1.1, 1.25, 1.5, 2} {
			if s.found > 0 || share < 1 {
				shown = append(shown, int(math.Round(share*float64(centre))))
			}
		}
		if s.found > 0 {
			shown = append(shown, centre-1, centre+1)
		}
	}
	sizes := map[int]bool{}
	// The curve goes on to twice the answer, in steps of one where the log is short enough for that.
	top, steps := 2*centre+2, min(200, max(4, 2_000_000/s.stream.count))
	for i := 1; i <= steps && s.sizes == nil; i++ {
		sizes[(i*top+steps-1)/steps] = true
	}
	if s.answer.Poisson > 0 {
		sizes[s.answer.Poisson] = true
	}
	for _, size := range append(slices.Clip(shown), centre) {
		sizes[max(1, size)] = false
	}
	return sizes
}
