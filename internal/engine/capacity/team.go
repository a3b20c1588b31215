package capacity

import (
	"context"
	"errors"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/team"
)

const tellInterval = 100 * time.Millisecond

// update is what a helper tells of the setting that it was given: how many more runs it has made, and at last the
// point, or what ended the sweep.
type update struct {
	runs     int
	complete bool
	point    Point
	err      string
}

// fields lists what travels, with the parts of a point that its JSON leaves out.
func (n *update) fields() []any {
	return []any{&n.runs, &n.complete, &n.err, &n.point, &n.point.OfOneRun, &n.point.names, &n.point.lossy, &n.point.tooShort}
}

// lead gives each setting to a helper, which runs all its seeds.
func (s *sweep) lead(ctx context.Context, settings []map[string]any) (err error) {
	next := 0
	s.plan.Team.Lead(team.Work{
		Depth: 1,
		Next: func() *team.Job {
			index := next
			next++
			if index >= len(settings) {
				return nil
			}
			return &team.Job{Request: team.Encode(index), Answered: func(answer []byte) bool {
				var n update
				team.Decode(answer, n.fields()...)
				s.done += n.runs
				if n.err != "" {
					err = errors.New(n.err)
				} else if n.complete {
					n.point.Params = settings[index]
					err = s.add(index, &n.point)
				}
				return n.complete
			}}
		},
		Over: func() bool {
			s.progress(Progress{s.done, s.total, s.report})
			return err != nil || ctx.Err() != nil || s.done == s.total
		},
	})
	return err
}

func (s *sweep) help(ctx context.Context, simulate Simulate, settings []map[string]any) {
	s.plan.Team.Help(func(request []byte, answer func([]byte)) {
		var index int
		team.Decode(request, &index)
		var n update
		results, told := make([]result, s.plan.Seeds), time.Now()
		for i := range results {
			if n.runs > 0 && time.Since(told) >= tellInterval {
				answer(team.Encode(n.fields()...))
				n, told = update{}, time.Now()
			}
			var err error
			results[i], err = s.measure(ctx, simulate, settings[index], i)
			if err != nil {
				n.err = err.Error()
				answer(team.Encode(n.fields()...))
				return
			}
			n.runs++
		}
		n.point = newPoint(settings[index], results, s.plan)
		n.complete = true
		answer(team.Encode(n.fields()...))
	}, func() bool {
		s.progress(Progress{0, s.total, s.report})
		return ctx.Err() != nil
	})
}
