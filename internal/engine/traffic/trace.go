package traffic

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hocket-dev/hocket/core/trace"
)

const (
	formatTrace    = "trace"
	traceStartSize = 256
)

var traceStart = regexp.MustCompile(`^\s*\{\s*"format":\s*"hocket-trace"`)

// tracedPool rebuilds the jobs of one pool from what its lanes did.
type tracedPool struct {
	name string
	jobs []tracedJob
	// The jobs on the lanes, those of tasks that may be tried again, and those whose wait is to come.
	lanes, tasks map[int]int
	unsampled    []int
	sampled      bool
	turnedAway   int
}

type tracedJob struct {
	name              string
	task              int
	at, since, worked float64
	ended             bool
}

func (p *tracedPool) add(event trace.Event, isReal bool) {
	switch event.Kind {
	case trace.Occupy:
		i, again := p.tasks[event.Task]
		if !again {
			i, p.jobs = len(p.jobs), append(p.jobs, tracedJob{name: event.Name, task: event.Task, at: event.At})
		}
		p.lanes[event.Lane], p.jobs[i].since = i, event.At
	case trace.Vacate:
		i, occupied := p.lanes[event.Lane]
		if !occupied {
			return
		}
		delete(p.lanes, event.Lane)
		job := &p.jobs[i]
		job.worked, job.ended = job.worked+max(0, event.At-job.since), true
		// A server gives the wait of every request at once. A simulation gives those of jobs that are done.
		if isReal {
			p.unsampled = append(p.unsampled[:0], i)
		} else if event.Op == "done" {
			p.unsampled = append(p.unsampled, i)
		}
		if job.task != 0 && event.Op != "done" {
			p.tasks[job.task] = i
		}
	case trace.Sample:
		if event.Name == "wait" && len(p.unsampled) > 0 {
			p.jobs[p.unsampled[0]].at -= event.Value
			p.unsampled, p.sampled = p.unsampled[1:], true
		}
	case trace.Note:
		if event.Op == "rejected" {
			p.turnedAway++
		}
	}
}

func (r *Reader) readTrace(f *file, text io.Reader) error {
	header, events, err := trace.Read(text)
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	var pools []*tracedPool
	byObject := map[int]*tracedPool{}
	for event, err := range events {
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			r.log.note("%s is cut off, and is read as far as it goes", f.name)
		case err != nil:
			return fmt.Errorf("%s: %w", f.name, err)
		case event.Kind == trace.Object && event.Op == "pool":
			pools = append(pools, &tracedPool{name: event.Name, lanes: map[int]int{}, tasks: map[int]int{}})
			byObject[event.Object] = pools[len(pools)-1]
		case event.Kind == trace.Verdict && strings.Contains(event.Text, "shows the first"):
			r.log.note("%s holds only the first requests that the server answered", f.name)
		case byObject[event.Object] != nil:
			byObject[event.Object].add(event, header.Real)
		}
	}
	pools, err = r.choosePools(f, pools)
	if err != nil {
		return err
	}
	r.log.Timed, f.batch = true, f.batch || !pools[0].sampled
	nanos := func(ms float64) time.Duration { return time.Duration(math.Round(max(0, min(ms, 1e12)) * 1e6)) }
	for _, p := range pools {
		unknown := p.turnedAway
		for _, job := range p.jobs {
			if !job.ended {
				unknown++
				continue
			}
			request := Request{At: nanos(job.at), Took: nanos(job.worked), basis: offset}
			w := row{file: f, text: "a job of the pool " + p.name, object: `{"name":` + string(gjson.AppendJSONString(nil, job.name)) + "}"}
			if err := r.keep(&w, reading{Request: request}); err != nil {
				return err
			}
		}
		r.log.Skipped += unknown
		if unknown > 0 {
			r.log.Problems = append(r.log.Problems, fmt.Sprintf("%s: %d jobs were rejected or never ended", f.name, unknown))
		}
	}
	r.log.basis = offset
	return nil
}

// choosePools gives the pool that was asked for, or the only one. Pools that record no waits are the
// machines of one batch, and count together.
func (r *Reader) choosePools(f *file, pools []*tracedPool) ([]*tracedPool, error) {
	pools = slices.DeleteFunc(pools, func(p *tracedPool) bool { return len(p.jobs) == 0 })
	var names []string
	for _, p := range pools {
		names = append(names, p.name)
	}
	switch i := slices.Index(names, r.options.Pool); {
	case len(pools) == 0:
		return nil, fmt.Errorf("the trace %s has no pool that ran a job", f.name)
	case r.options.Pool != "" && i >= 0:
		return pools[i : i+1], nil
	case r.options.Pool != "" || len(pools) > 1 && slices.ContainsFunc(pools, func(p *tracedPool) bool { return p.sampled }):
		return nil, fmt.Errorf("the trace %s has the pools %s; name one, as in --pool %s",
			f.name, strings.Join(names, ", "), quoted(cmp.Or(names[0], "NAME")))
	}
	return pools, nil
}
