package capacity

import (
	"context"
	"errors"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/team"
)

const tellInterval = 100 * time.Millisecond

// news is what a helper tells of the setting that it was given: how many more runs it has made, and at last the
// point, or what ended the sweep.
type news struct {
	runs  int
	point *Point
	err   string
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
			return &team.Job{Request: team.Pack(nil, &index), Answered: func(answer []byte) bool {
				var n news
				team.Unpack(answer, &n)
				s.done += n.runs
				if n.err != "" {
					err = errors.New(n.err)
				} else if n.point != nil {
					n.point.Params = settings[index]
					err = s.add(index, n.point)
				}
				return n.point != nil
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
		team.Unpack(request, &index)
		var n news
		results, told := make([]result, s.plan.Seeds), time.Now()
		for i := range results {
			if n.runs > 0 && time.Since(told) >= tellInterval {
				answer(team.Pack(nil, &n))
				n, told = news{}, time.Now()
			}
			var err error
			results[i], err = s.measure(ctx, simulate, settings[index], i)
			if err != nil {
				answer(team.Pack(nil, &news{err: err.Error()}))
				return
			}
			n.runs++
		}
		n.point = new(newPoint(settings[index], results, s.plan))
		n.point.Params = nil // the lead has them
		answer(team.Pack(nil, &n))
	}, func() bool {
		s.progress(Progress{0, s.total, s.report})
		return ctx.Err() != nil
	})
}
