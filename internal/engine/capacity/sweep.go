package capacity

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/internal/engine/team"
)

// The defaults of a plan.
const (
	DefaultSeeds  = 5
	DefaultWarmup = 0.2
)

const (
	maxSeeds      = 1000
	maxWarmup     = 0.75
	reportVersion = 1
)

// Plan describes a sweep.
type Plan struct {
	Axes []Axis `json:"axes"`
	// Every setting runs with the same seeds, Seeds of them from FirstSeed on, so that differences
	// between neighbours are less noisy than the figures themselves.
	Seeds     int    `json:"seeds"`
	FirstSeed uint64 `json:"firstSeed"`
	// Warmup is the share of each run's arrivals that is discarded.
	Warmup  float64  `json:"warmup"`
	Targets []Target `json:"targets,omitempty"`
	// Minimise is the axis whose smallest value is sought. If empty, Sweep picks one.
	Minimise string `json:"minimise,omitempty"`
	// Wanted lists more figures that the program must have, beside those of the targets.
	Wanted []string `json:"-"`
	// Team, unless nil, has its helpers make the runs. A helper's report is empty.
	Team *team.Team `json:"-"`
}

// Report is the result of a sweep, and what `hocket sweep --json` prints.
type Report struct {
	Version int `json:"version"`
	Plan
	// Figures lists every figure that some point can have.
	Figures []Figure `json:"figures"`
	Points  []Point  `json:"points"`
	// Answers is absent without targets, and from a sweep that was cut short.
	Answers []Answer `json:"answers,omitempty"`
}

// Progress is the state of a sweep.
type Progress struct {
	// Done and Total count runs.
	Done  int `json:"done"`
	Total int `json:"total"`
	// Report gives the points that are complete. Call it before progress returns, if at all.
	Report func() Report `json:"-"`
}

// Simulate runs the program once and measures it into run. It is called concurrently. An error ends
// the sweep, whereas a failure of the program belongs in run.
type Simulate func(ctx context.Context, params map[string]any, seed uint64, run *Run) error

// Sweep runs every setting of the grid with every seed, on all cores, and calls progress after each
// run, never concurrently. The report does not depend on the number of cores. With an error, it
// holds the points that were complete.
func Sweep(ctx context.Context, plan Plan, simulate Simulate, progress func(Progress)) (Report, error) {
	if err := plan.complete(); err != nil {
		return Report{}, err
	}
	settings, err := grid(plan.Axes, plan.Minimise)
	if err != nil {
		return Report{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s := sweep{plan: &plan, points: make([]*Point, len(settings)), progress: progress, total: len(settings) * plan.Seeds}
	switch {
	case plan.Team == nil:
		err = s.runAll(ctx, cancel, simulate, settings)
	case plan.Team.Helping:
		s.help(ctx, simulate, settings)
		return Report{}, nil
	default:
		err = s.lead(ctx, settings)
	}
	if err != nil {
		cancel(err)
	}
	report := s.report()
	if ctx.Err() != nil {
		return report, context.Cause(ctx)
	}
	if len(report.Targets) > 0 {
		report.Answers = report.answers()
	}
	return report, report.checkFigures()
}

func (p *Plan) complete() error {
	switch {
	case p.Seeds < 1 || p.Seeds > maxSeeds:
		return fmt.Errorf("a sweep takes from 1 to %d seeds, not %d", maxSeeds, p.Seeds)
	case !(p.Warmup >= 0 && p.Warmup <= maxWarmup):
		return fmt.Errorf("the warm-up is a share of each run, from 0 to %v, not %v", maxWarmup, p.Warmup)
	case p.Minimise != "" && !slices.ContainsFunc(p.Axes, func(a Axis) bool { return a.Name == p.Minimise }):
		return fmt.Errorf("cannot minimise %s, which is not swept; give it values, as in %[1]s=1..16", p.Minimise)
	case p.Minimise == "" && len(p.Axes) > 0:
		p.Minimise = slices.MaxFunc(p.Axes, func(a, b Axis) int { return a.sizeLikeness() - b.sizeLikeness() }).Name
	}
	p.Axes = append([]Axis{}, p.Axes...)
	return nil
}

// sizeLikeness ranks axes by how likely it is that the user seeks their smallest value.
func (a Axis) sizeLikeness() int {
	_, numeric := a.Values[0].(float64)
	switch {
	case len(a.Values) == 1:
		return 0
	case !numeric:
		return 1
	case !strings.Contains(strings.ToLower(a.Name), "worker"):
		return 2
	}
	return 3
}

type sweep struct {
	plan        *Plan
	progress    func(Progress)
	mutex       sync.Mutex
	points      []*Point
	done, total int
	checked     bool
}

// pending collects the runs of one setting.
type pending struct {
	index   int
	params  map[string]any
	results []result
	done    int
}

func (s *sweep) runAll(ctx context.Context, cancel func(error), simulate Simulate, settings []map[string]any) error {
	workers := pool.New(pool.Config{Workers: runtime.GOMAXPROCS(0)})
	for i := 0; i < len(settings) && ctx.Err() == nil; i++ {
		runs := &pending{index: i, params: settings[i], results: make([]result, s.plan.Seeds)}
		for n := range s.plan.Seeds {
			// Go fails only once ctx has ended.
			_ = workers.Go(ctx, func(context.Context) error {
				if err := s.run(ctx, simulate, runs, n); err != nil {
					cancel(err)
				}
				return nil
			})
		}
	}
	return workers.Close()
}

// measure makes the nth run of a setting.
func (s *sweep) measure(ctx context.Context, simulate Simulate, params map[string]any, n int) (result, error) {
	var run Run
	seed := s.plan.FirstSeed + uint64(n)
	if err := cmp.Or(simulate(ctx, params, seed, &run), context.Cause(ctx)); err != nil {
		return result{}, err
	}
	return resultOf(&run, seed, s.plan), nil
}

func (s *sweep) run(ctx context.Context, simulate Simulate, runs *pending, n int) (err error) {
	runs.results[n], err = s.measure(ctx, simulate, runs.params, n)
	if err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.done++
	runs.done++
	if runs.done == s.plan.Seeds {
		if err := s.add(runs.index, new(newPoint(runs.params, runs.results, s.plan))); err != nil {
			return err
		}
	}
	s.progress(Progress{s.done, s.total, s.report})
	return nil
}

func (s *sweep) add(index int, point *Point) error {
	s.points[index] = point
	// A point where all went well has every figure, so a misspelt one need not wait for the end.
	if !s.checked && (point.Message == "" || point.Status == StatusUnsettled) && !point.lossy {
		s.checked = true
		return s.report().checkFigures()
	}
	return nil
}

// checkFigures refuses a figure that was asked for and that no point has, or a target in the wrong unit.
func (r Report) checkFigures() error {
	if len(r.Figures) == 0 {
		return nil
	}
	for _, target := range r.Targets {
		named, err := Named(r.Figures, target.Figure)
		if err == nil {
			err = target.Fits(named[0])
		}
		if err != nil {
			return err
		}
	}
	_, err := Named(r.Figures, r.Wanted...)
	return err
}

func (s *sweep) report() Report {
	report := Report{Version: reportVersion, Plan: *s.plan, Figures: []Figure{}, Points: []Point{}}
	places := map[string]int{}
	for _, point := range s.points {
		if point == nil {
			continue
		}
		report.Points = append(report.Points, *point)
		for _, figure := range point.names {
			place, listed := places[figure.Name]
			if !listed {
				place, places[figure.Name] = len(report.Figures), len(report.Figures)
				report.Figures = append(report.Figures, figure)
			}
			targeted := slices.ContainsFunc(report.Targets, func(t Target) bool { return t.Figure == figure.Name })
			report.Figures[place].Minor = report.Figures[place].Minor && figure.Minor && !targeted
		}
	}
	return report
}

// Setting writes the parameters that vary in the sweep, but for one.
func (p *Plan) Setting(params map[string]any, except string) string {
	var parts []string
	for _, axis := range p.Axes {
		if axis.Name != except && len(axis.Values) > 1 {
			parts = append(parts, axis.Name+"="+FormatValue(params[axis.Name]))
		}
	}
	return strings.Join(parts, " ")
}
