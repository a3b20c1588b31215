package api

import (
	"cmp"
	"sync"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// reportInterval is how stale the page's chart of a sweep under way may get.
const reportInterval = time.Second

// SweepRequest is the body of POST /api/sweep. The answer is JSON Lines: {"progress": {"done",
// "total"}} and {"report": capacity.Report} of the points so far, in any order, and last the whole
// report or {"error": text}. A file that does not compile gives {"result": RunResult} alone.
type SweepRequest struct {
	// Program has the first seed, and the parameters that are not swept.
	Program
	Axes []SweepAxis `json:"axes"`
	// Seeds is 5 if absent.
	Seeds    int      `json:"seeds,omitempty"`
	Targets  []string `json:"targets,omitempty"`
	Minimise string   `json:"minimise,omitempty"`
}

// SweepAxis is a parameter, with its values as `hocket sweep --param` takes them.
type SweepAxis struct {
	Name   string `json:"name"`
	Values string `json:"values"`
}

func sweep(s *stream, request SweepRequest) {
	program := s.compile(request.Program)
	if program == nil {
		return
	}
	if report, err := streamSweep(s, program, request); err != nil {
		s.send("error", err.Error())
	} else {
		s.send("report", report)
	}
}

func streamSweep(s *stream, program *session.Program, request SweepRequest) (capacity.Report, error) {
	var streaming sync.Mutex // runs go side by side
	options := request.options()
	options.Pulse = func() error {
		streaming.Lock()
		defer streaming.Unlock()
		return s.pulse()
	}
	plan, err := request.plan(program.Declared(options))
	if err != nil {
		return capacity.Report{}, err
	}
	plan.FirstSeed, plan.Team = options.Seed, s.team()
	var progressed, reported time.Time
	return capacity.Sweep(s.request.Context(), plan, program.Simulator(options, func(taskfile.Problem) {}), func(p capacity.Progress) {
		streaming.Lock()
		defer streaming.Unlock()
		if time.Since(progressed) >= flushInterval {
			s.send("progress", p)
			progressed = time.Now()
		}
		if time.Since(reported) >= reportInterval {
			s.send("report", p.Report())
			reported = time.Now()
		}
	})
}

func (r SweepRequest) plan(declared []taskfile.Param) (capacity.Plan, error) {
	plan := capacity.Plan{Seeds: cmp.Or(r.Seeds, capacity.DefaultSeeds), Warmup: capacity.DefaultWarmup, Minimise: r.Minimise}
	for _, written := range r.Axes {
		axis, err := session.Axis(declared, written.Name, written.Values)
		if err != nil {
			return plan, err
		}
		plan.Axes = append(plan.Axes, axis)
	}
	return plan, plan.AddTargets(r.Targets...)
}
