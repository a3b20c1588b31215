package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// Cast is who takes part in a run. Async code is named by what it does later, such as overlapping
// with another call, so its story is told from the cast of a whole earlier run.
type Cast struct {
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

// NewCast returns a cast of nobody.
func NewCast() *Cast {
	return &Cast{tasks: map[int]trace.Event{}, flows: map[int]*flow{}, lanes: map[string][]int{}}
}

// Add takes the next event of a trace.
func (c *Cast) Add(e trace.Event) {
	switch e.Kind {
	case trace.Spawn:
		c.tasks[e.Task], c.async = e, c.async || e.Op != "" && e.Op != "daemon"
	case trace.Begin:
		c.flows[e.Flow], c.async = &flow{name: cmp.Or(e.Name, fmt.Sprintf("call on line %d", e.Line)), task: e.Task, caller: e.By}, true
	case trace.Overlap:
		f := c.flows[e.Flow]
		at, _ := slices.BinarySearch(c.lanes[f.name], e.Flow)
		f.overlaps, c.lanes[f.name] = true, slices.Insert(c.lanes[f.name], at, e.Flow)
	case trace.Arrive:
		if e.Op == "" {
			c.arrivals = append(c.arrivals, e.Task)
		}
	}
}

// Async says whether the event loop took part.
func (c *Cast) Async() bool { return c.async }

// Spawn is the event with which a task began.
func (c *Cast) Spawn(task int) trace.Event { return c.tasks[task] }

// Role is the Op of that event.
func (c *Cast) Role(task int) kernel.Role { return kernel.Role(c.tasks[task].Op) }

// Subject names who acts: the nearest call that has a lane, or else the task.
func (c *Cast) Subject(task, flowID int) string {
	outermost := ""
	for f := c.flows[flowID]; f != nil; flowID, f = f.caller, c.flows[f.caller] {
		task, outermost = f.task, f.name
		if !f.overlaps {
			continue
		} else if lanes := c.lanes[f.name]; len(lanes) > 1 {
			return "the " + ordinal(slices.Index(lanes, flowID)+1) + " " + f.name
		}
		return withArticle(f.name)
	}
	switch role := c.Role(task); {
	case role == kernel.StrandRole || role == kernel.TimerRole:
		return c.Subject(c.tasks[task].By, c.tasks[task].Flow)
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
	return units.Ordinal(n)
}

// Caller is who made a call or set a timer.
func (c *Cast) Caller(task int) string { return c.Subject(c.tasks[task].By, c.tasks[task].Flow) }

// Call words a call as its source might.
func (c *Cast) Call(task int) string { return c.tasks[task].Name + "(" + c.tasks[task].Text + ")" }

// Timer words a timer by its delay.
func (c *Cast) Timer(task int) string {
	if t := c.tasks[task]; t.Value > 0 {
		return "the " + units.Count(int(t.Value)) + " ms timer"
	}
	return "the " + c.tasks[task].Name + " callback"
}

func (c *Cast) firstArgument(call int) string {
	first, _, _ := strings.Cut(c.tasks[call].Text, ", ")
	return first
}

// maxLookAround keeps a long run's story from taking quadratic time.
const maxLookAround = 50

// cutsIn gives the next call of another caller, if this one arrives between two of that caller's
// calls of the same service. That is how a check and its act come apart. Of several that cut in, it
// prefers one with the same first argument, which mostly names the row or key.
func (c *Cast) cutsIn(call int) (next int, ok bool) {
	at := slices.Index(c.arrivals[:min(len(c.arrivals), 100*maxLookAround)], call)
	if at < 0 {
		return 0, false
	}
	service, own := c.tasks[call].Object, c.Caller(call)
	later := c.arrivals[at+1 : min(at+maxLookAround, len(c.arrivals))]
	for i, next := range later {
		if other := c.Caller(next); c.tasks[next].Object == service && other != own {
			alike := func(call int) bool {
				return c.tasks[call].Object == service && c.firstArgument(call) == c.firstArgument(next)
			}
			if !alike(call) && slices.ContainsFunc(later[:i], alike) {
				return 0, false
			}
			return next, slices.ContainsFunc(c.arrivals[max(at-maxLookAround, 0):at], func(earlier int) bool {
				return c.tasks[earlier].Object == service && c.Caller(earlier) == other
			})
		}
	}
	return 0, false
}
