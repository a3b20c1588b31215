package sizing

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/capacity"
)

// figure is a quantity of a replay. Its name and meaning are those of a sweep.
type figure struct {
	capacity.Figure
	// share is which percentile of the distribution it is, or 0 for the mean.
	share float64
}

var plainFigures = []capacity.Figure{
	{Name: "throughput", Unit: capacity.UnitRate}, {Name: "utilisation", Unit: capacity.UnitShare},
	{Name: "queue", Unit: capacity.UnitJobs}, {Name: "waited", Unit: capacity.UnitShare},
	{Name: "rejected", Unit: capacity.UnitShare}, {Name: "timedOut", Unit: capacity.UnitShare},
	{Name: "duration", Unit: capacity.UnitMillis},
}

var ofDistribution = regexp.MustCompile(`^(wait|response)\.(?:mean|(max)|p(\d\d?(?:\.\d+)?))$`)

func figureNamed(name string) (figure, error) {
	if i := slices.IndexFunc(plainFigures, func(f capacity.Figure) bool { return f.Name == name }); i >= 0 {
		return figure{Figure: plainFigures[i]}, nil
	}
	if match := ofDistribution.FindStringSubmatch(name); match != nil {
		percent, _ := strconv.ParseFloat(match[3], 64)
		if match[2] != "" {
			percent = 100
		}
		if percent > 0 || match[3] == "" {
			return figure{capacity.Figure{Name: name, Unit: capacity.UnitMillis, Distribution: match[1]}, percent / 100}, nil
		}
	}
	return figure{}, fmt.Errorf("a replay has no figure %q; it has throughput, utilisation, queue, waited, rejected, "+
		"timedOut, duration, and wait or response with .mean, .max or a percentile such as .p99 or .p99.9", name)
}

// allFigures lists the usual figures, and then any others that targets name.
func allFigures(goals []goal) (figures []figure) {
	for _, plain := range plainFigures {
		figures = append(figures, figure{Figure: plain})
	}
	for _, distribution := range []string{"wait.", "response."} {
		for _, ending := range []string{"mean", "p50", "p95", "p99", "max"} {
			f, _ := figureNamed(distribution + ending)
			figures = append(figures, f)
		}
	}
	for _, g := range goals {
		if !slices.Contains(figures, g.figure) {
			figures = append(figures, g.figure)
		}
	}
	return figures
}

// rank is the place, from 1, of the smallest of count values that the share of them do not exceed.
func rank(share float64, count int) int {
	// The small allowance keeps 0.07 × 100 from being rounded up to 8.
	return max(1, int(math.Ceil(float64(share*float64(count))*(1-1e-14))))
}

// nth reorders values so that the one at index n is where sorting would put it, and returns that.
func nth(values []time.Duration, n int) time.Duration {
	for low, high := 0, len(values)-1; low < high; {
		// A pivot that looks random, since waits climb and fall in patterns that defeat the usual ones.
		pivot := values[low+int(uint64(high+1)*0x9e3779b97f4a7c15>>33)%(high-low+1)]
		i, j := low, high
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		if n > j {
			low = i
		}
		if n < i {
			high = j
		}
	}
	return values[n]
}

// meter reads figures off the outcome of a replay.
type meter struct {
	outcome
	stream
	// times holds one distribution at a time, of the requests that were done.
	times        []time.Duration
	distribution string
	sum          float64
	// No time before this index is greater than one from it on, so a higher percentile needs only those.
	partitioned int
}

func (m *meter) read(o outcome, s stream) { m.outcome, m.stream, m.distribution = o, s, "" }

func (m *meter) load(distribution string) {
	if m.distribution == distribution {
		return
	}
	m.distribution, m.times, m.sum = distribution, slices.Grow(m.times[:0], m.count), 0
	m.partitioned = 0
	withWork := distribution == "response"
	for i, spent := range m.waits {
		if spent == lost {
			continue
		}
		if withWork {
			_, took := m.get(i)
			spent += took
		}
		m.times, m.sum = append(m.times, spent), m.sum+float64(spent)
	}
}

// value is NaN if the replay does not have the figure. Times cover the requests that were done or,
// with losses, all of them, a lost one being infinitely slow.
func (m *meter) value(f figure, withLosses bool) float64 {
	all, done, duration := float64(m.count), float64(m.done), float64(m.duration)
	switch f.Name {
	case "throughput":
		return done / m.duration.Seconds()
	case "utilisation":
		return m.busy / float64(duration*float64(m.workers))
	case "queue":
		return m.queued / duration
	case "waited":
		waited := 0.0
		for _, wait := range m.waits {
			if wait > 0 {
				waited++
			}
		}
		return waited / done
	case "rejected":
		return float64(m.rejected) / all
	case "timedOut":
		return float64(m.timedOut) / all
	case "duration":
		return trace.Millis(m.duration)
	}
	m.load(f.Distribution)
	among := m.done
	if withLosses {
		among = m.count
	}
	switch place := rank(f.share, among); {
	case among == 0:
		return math.NaN()
	case place > m.done || f.share == 0 && among > m.done:
		return math.Inf(1)
	case f.share == 0:
		return m.sum / done / 1e6
	default:
		from := m.partitioned
		if place-1 < from {
			from = 0
		}
		m.partitioned = place - 1
		return trace.Millis(nth(m.times[from:], place-1-from))
	}
}

// goal is a target, with its figure.
type goal struct {
	capacity.Target
	figure figure
}

func parseGoals(texts []string) (goals []goal, err error) {
	for _, text := range texts {
		var g goal
		g.Target, err = capacity.ParseTarget(text)
		if err != nil {
			return nil, err
		}
		g.figure, err = figureNamed(g.Figure)
		if err != nil {
			return nil, err
		}
		if err := g.Fits(g.figure.Figure); err != nil {
			return nil, err
		}
		goals = append(goals, g)
	}
	return goals, nil
}

func (g goal) upper() bool { return g.Op[0] == '<' }

func (m *meter) meets(goals []goal) bool {
	return !slices.ContainsFunc(goals, func(g goal) bool {
		value := m.value(g.figure, g.upper())
		return math.IsNaN(value) || !g.Holds(value)
	})
}

// budgetsFor gives the budgets that run out only when a goal is certain to be missed.
func budgetsFor(goals []goal, count int) (budgets []budget) {
	const never = time.Duration(math.MaxInt64)
	for _, g := range goals {
		f, share := g.figure, int(min(g.Limit, 1)*float64(count))+1
		switch {
		case !g.upper():
		case f.Name == "rejected" || f.Name == "timedOut":
			budgets = append(budgets, budget{rejected: f.Name == "rejected", timedOut: f.Name == "timedOut", limit: never, allowed: share})
		case f.Name == "waited":
			budgets = append(budgets, budget{allowed: share})
		case f.Distribution != "" && f.share == 0:
			budgets = append(budgets, budget{rejected: true, timedOut: true, limit: never})
		case f.Distribution != "":
			budgets = append(budgets, budget{
				rejected: true, timedOut: true, limit: time.Duration(max(0, min(g.Limit*1e6*(1+1e-8), 9e18))),
				response: f.Distribution == "response", allowed: count - rank(f.share, count),
			})
		}
	}
	return budgets
}

func joinGoals(goals []goal) string {
	var texts []string
	for _, g := range goals {
		texts = append(texts, g.Text)
	}
	return strings.Join(texts, " and ")
}
