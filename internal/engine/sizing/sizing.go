// Package sizing answers "how many workers does this traffic need?" by replaying a log through the
// pool's rules. A replay has no chance in it, so its figures are exact and need no intervals.
package sizing

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/traffic"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

const (
	reportVersion = 1
	maxScales     = 20
	maxSizes      = 1000
)

// Plan is what is asked of a log.
type Plan struct {
	Targets []string
	// Scales lists multiples of the traffic, and Workers the sizes to show in place of those around
	// the answer. Both are written as a sweep's values are, and may be empty.
	Scales, Workers string
	// Queue is how many requests may wait before more are rejected. Nil means any number.
	Queue *int
	// Timeout ends a request that has had a worker for so long. 0 means never.
	Timeout time.Duration
}

// Report is the result, and what `hocket size --json` prints.
type Report struct {
	Version int `json:"version"`
	// Workers is that of the first answer.
	Workers *int              `json:"workers"`
	Log     Summary           `json:"log"`
	Targets []capacity.Target `json:"targets"`
	Figures []capacity.Figure `json:"figures"`
	Answers []Answer          `json:"answers"`
	Points  []Point           `json:"points"`
}

// Point is the result of one replay.
type Point struct {
	Scale   float64 `json:"scale"`
	Workers int     `json:"workers"`
	// Target is [capacity.Meets] or [capacity.Misses], if there are targets.
	Target  string             `json:"target,omitempty"`
	Figures map[string]float64 `json:"figures"`
	// Minor marks a point of the wider curve, which a summary can leave out.
	Minor bool `json:"minor,omitempty"`

	worst *Spell
}

// Question is a plan that has been checked.
type Question struct {
	config  pool.Config
	goals   []goal
	figures []figure
	scales  []float64
	sizes   []int
}

// Ask checks a plan, so that a mistake in it need not wait for a long log to be read.
func Ask(plan Plan) (q *Question, err error) {
	q = &Question{config: pool.Config{Timeout: plan.Timeout}, scales: []float64{1}}
	if plan.Timeout < 0 || plan.Queue != nil && *plan.Queue < 0 {
		return nil, errors.New("--queue and --timeout must be 0 or more")
	}
	if plan.Queue != nil {
		q.config.Queue, q.config.Reject = *plan.Queue, true
	}
	q.goals, err = parseGoals(plan.Targets)
	if err != nil {
		return nil, err
	}
	q.figures = allFigures(q.goals)
	if plan.Scales != "" {
		q.scales, err = numbers("--scale", plan.Scales, maxScales, "above 0", func(x float64) bool { return x > 0 })
	}
	if plan.Workers != "" && err == nil {
		var sizes []float64
		whole := func(x float64) bool { return x >= 1 && x <= MaxWorkers && x == math.Floor(x) }
		sizes, err = numbers("--workers", plan.Workers, maxSizes, "from 1 to "+units.Count(MaxWorkers)+", and whole", whole)
		for _, size := range sizes {
			q.sizes = append(q.sizes, int(size))
		}
	}
	return q, err
}

func numbers(flag, text string, most int, rule string, allowed func(float64) bool) (list []float64, err error) {
	axis, err := capacity.ParseAxis(flag, text, 0.0)
	for _, value := range axis.Values {
		list = append(list, value.(float64))
	}
	if err == nil && (len(list) > most || slices.ContainsFunc(list, func(x float64) bool { return !allowed(x) })) {
		err = fmt.Errorf("%s takes up to %d numbers, each %s, and not %s", flag, most, rule, text)
	}
	return list, err
}

// Answer replays the log, on up to four cores. pulse is called now and then, also concurrently, and
// its error ends the work. The report does not depend on the number of cores.
func (q *Question) Answer(log *traffic.Log, pulse func() error) (*Report, error) {
	summary := summarise(log)
	most := slices.Max(q.scales)
	switch {
	case most*float64(len(log.Requests)) > traffic.MaxRequests:
		return nil, fmt.Errorf("--scale %v makes more than %s requests; size the log's busiest part", most, units.Count(traffic.MaxRequests))
	case (most+1)*summary.work+float64(log.Span()) > 9e18:
		return nil, errors.New("the durations add up to over a century; check --took and --unit")
	case summary.work == 0:
		return nil, errors.New("every duration is 0, so there is no work to size a pool for; log finer durations")
	case log.Batch && q.config.Reject:
		return nil, errors.New("--queue does not apply to a batch, whose jobs all wait for a worker; leave it out")
	}
	report := &Report{Version: reportVersion, Log: summary, Targets: []capacity.Target{}}
	for _, g := range q.goals {
		report.Targets = append(report.Targets, g.Target)
	}
	for _, f := range q.figures {
		f.Minor = q.minor(f, log.Batch)
		report.Figures = append(report.Figures, f.Figure)
	}
	// Each searcher holds 16 bytes for a request, so a long log gets fewer.
	cores := min(runtime.GOMAXPROCS(0), 4, max(2, int(4e6/(most*float64(len(log.Requests))))))
	searchers := make([]searcher, cores)
	for i := range searchers {
		searchers[i].config, searchers[i].pulse = q.config, pulse
	}
	for _, scale := range q.scales {
		s := study{Question: q, log: log, summary: &summary, scale: scale, stream: scaled(log, scale), searchers: searchers}
		if err := s.run(); err != nil {
			return nil, err
		}
		report.Answers, report.Points = append(report.Answers, s.answer), append(report.Points, s.points...)
	}
	report.Workers = report.Answers[0].Workers
	return report, nil
}

// minor says whether a summary can leave out a figure.
func (q *Question) minor(f figure, batch bool) bool {
	switch {
	case slices.ContainsFunc(q.goals, func(g goal) bool { return g.figure == f }):
		return false
	case f.Name == "rejected":
		return !q.config.Reject
	case f.Name == "timedOut":
		return q.config.Timeout == 0
	case batch:
		return f.Name != "utilisation" && f.Name != "duration"
	}
	return !slices.Contains([]string{"utilisation", "waited", "wait.p95", "wait.p99", "wait.max", "response.p95", "response.p99"}, f.Name)
}

// share runs the jobs on the searchers, each set to the stream.
func share(searchers []searcher, of stream, jobs ...func(*searcher) error) error {
	next, errs := make(chan func(*searcher) error, len(jobs)), make([]error, len(searchers))
	for _, job := range jobs {
		next <- job
	}
	close(next)
	var group sync.WaitGroup
	for i := range searchers {
		group.Go(func() {
			for job := range next {
				searchers[i].stream = of
				if errs[i] == nil {
					errs[i] = job(&searchers[i])
				}
			}
		})
	}
	group.Wait()
	return cmp.Or(errs...)
}
