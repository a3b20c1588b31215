package api

import (
	"runtime"

	"github.com/hocket-dev/hocket/examples/challenges"
	"github.com/hocket-dev/hocket/internal/engine/search"
)

// JudgeRequest is the body of POST /api/judge. The answer is JSON Lines: {"progress": search.Report}
// with only a count of schedules, a few times a second, then {"judgement": challenges.Judgement}; or
// {"result": RunResult} alone for a file that does not compile.
type JudgeRequest struct {
	Program
	// Challenge names the one that the program is a fix of.
	Challenge string `json:"challenge"`
}

func judge(s *stream, request JudgeRequest) {
	program := s.compile(request.Program)
	if program == nil {
		return
	}
	judgement, err := challenges.Judge(s.request.Context(), request.Challenge, program, search.Options{
		Workers: runtime.GOMAXPROCS(0), Pulse: s.pulse,
		Progress: func(progress search.Report) {
			s.send("progress", search.Report{Verdict: search.Inconclusive, Schedules: progress.Schedules})
		},
	})
	if err != nil {
		s.refuse(err)
		return
	}
	s.send("judgement", judgement)
}
