package search

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// cast is who takes part in a run. Async code is named by what it does later, such as overlapping
// with another call, so its story is told from the cast of a whole earlier run.
type cast struct {
	tasks map[int]trace.Event // the Spawn of each
	flows map[int]*flow
	// lanes lists the flows that overlap, by name, in the order they began.
	lanes map[string][]int
	// arrivals lists the calls, in the order they arrived.
	arrivals []int
	async    bool
}

type flow struct {
	name         string
	task, caller int
	overlaps     bool
}

func newCast() *cast {
	return &cast{tasks: map[int]trace.Event{}, flows: map[int]*flow{}, lanes: map[string][]int{}}
}

func (c *cast) add(e trace.Event) {
	switch e.Kind {
	case trace.Spawn:
		c.tasks[e.Task] = e
	case trace.Begin:
		c.flows[e.Flow], c.async = &flow{name: cmp.Or(e.Name, fmt.Sprintf("call on line %d", e.Line)), task: e.Task, caller: e.By}, true
	case trace.Overlap:
		f := c.flows[e.Flow]
		at, _ := slices.BinarySearch(c.lanes[f.name], e.Flow)
		f.overlaps, c.lanes[f.name] = true, slices.Insert(c.lanes[f.name], at, e.Flow)
	case trace.Arrive:
		if c.async = true; e.Op == "" {
			c.arrivals = append(c.arrivals, e.Task)
		}
	}
}

func (c *cast) role(task int) kernel.Role { return kernel.Role(c.tasks[task].Op) }

// subject names who acts: the nearest call that has a lane, or else the task.
func (c *cast) subject(task, flowID int) string {
	outermost := ""
	for f := c.flows[flowID]; f != nil; flowID, f = f.caller, c.flows[f.caller] {
		if task, outermost = f.task, f.name; !f.overlaps {
			continue
		} else if lanes := c.lanes[f.name]; len(lanes) > 1 {
			return "the " + ordinal(slices.Index(lanes, flowID)+1) + " " + f.name
		}
		return withArticle(f.name)
	}
	switch role := c.role(task); {
	case role == kernel.StrandRole || role == kernel.TimerRole:
		return c.subject(c.tasks[task].By, c.tasks[task].Flow)
	case (task == 0 || role == kernel.MainRole) && outermost != "":
		return withArticle(outermost)
	case task == 0:
		return "the top level"
	}
	return c.tasks[task].Name
}

func withArticle(name string) string {
	if slices.Contains([]byte(name), ' ') {
		return "the " + name
	}
	return name
}

func ordinal(n int) string {
	if words := []string{"first", "second", "third", "fourth", "fifth", "sixth"}; n <= len(words) {
		return words[n-1]
	}
	return humanize.Ordinal(n)
}

// caller is who made a call or set a timer.
func (c *cast) caller(task int) string { return c.subject(c.tasks[task].By, c.tasks[task].Flow) }

// call words a call as its source might.
func (c *cast) call(task int) string { return c.tasks[task].Name + "(" + c.tasks[task].Text + ")" }

func (c *cast) timer(task int) string {
	if t := c.tasks[task]; t.Value > 0 {
		return "the " + units.Count(int(t.Value)) + " ms timer"
	}
	return "the " + c.tasks[task].Name + " callback"
}

// maxLookAround keeps a long run's story from taking quadratic time.
const maxLookAround = 50

// cutsIn gives the next call of another caller, if this one arrives between two of that caller's
// calls of the same service. That is how a check and its act come apart.
func (c *cast) cutsIn(call int) (next int, ok bool) {
	at := slices.Index(c.arrivals[:min(len(c.arrivals), 100*maxLookAround)], call)
	if at < 0 {
		return 0, false
	}
	service, own := c.tasks[call].Object, c.caller(call)
	for _, next := range c.arrivals[at+1 : min(at+maxLookAround, len(c.arrivals))] {
		if other := c.caller(next); c.tasks[next].Object == service && other != own {
			return next, slices.ContainsFunc(c.arrivals[max(at-maxLookAround, 0):at], func(earlier int) bool {
				return c.tasks[earlier].Object == service && c.caller(earlier) == other
			})
		}
	}
	return 0, false
}
