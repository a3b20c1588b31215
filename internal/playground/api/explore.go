package api

import (
	"cmp"
	"runtime"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/search"
)

const (
	defaultBudget = 10_000
	maxBudget     = 3_600_000
)

func explore(s *stream, request ExploreRequest) {
	program := s.compile(request.Program)
	if program == nil {
		return
	}
	options := request.options()
	options.EarlyTimers = request.EarlyTimers
	report, failure := program.Explore(s.request.Context(), options, search.Options{
		Budget:          time.Duration(min(cmp.Or(request.Budget, defaultBudget), maxBudget) * float64(time.Millisecond)),
		Reduce:          request.DPOR,
		Seeds:           min(request.Seeds, search.MaxSeeds),
		EarlyTimersName: "“Early timers” on",
		Workers:         runtime.GOMAXPROCS(0),
		Team:            s.team(),
		Pulse:           s.pulse,
		Progress: func(progress search.Report) {
			s.send("progress", progress)
		},
	})
	if failure != nil {
		s.refuse(failure)
		return
	}
	s.send("report", report)
}
