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

// Names words the tasks, calls and async functions of a trace. The name of an async function depends
// on what it does later, such as overlapping with another call, so add the whole trace before asking.
type Names struct {
	tasks map[int]trace.Event // the Spawn of each
	flows map[int]*flow
	// lanes lists the flows that overlap, by name, in the order they began.
	lanes map[string][]int
	// arrivals lists the calls, in the order they arrived.
	arrivals []int
	async    bool
	statements
}

type flow struct {
	name         string
	task, caller int
	overlaps     bool
}

// NewNames returns the names of an empty trace.
func NewNames() *Names {
	return &Names{tasks: map[int]trace.Event{}, flows: map[int]*flow{}, lanes: map[string][]int{}, statements: newStatements()}
}

// Add takes the next event of a trace.
func (n *Names) Add(e trace.Event) {
	n.addStatement(e)
	switch e.Kind {
	case trace.Spawn:
		n.tasks[e.Task], n.async = e, n.async || e.Op != "" && e.Op != "daemon"
	case trace.Begin:
		n.flows[e.Flow], n.async = &flow{name: cmp.Or(e.Name, fmt.Sprintf("call on line %d", e.Line)), task: e.Task, caller: e.By}, true
	case trace.Overlap:
		f := n.flows[e.Flow]
		at, _ := slices.BinarySearch(n.lanes[f.name], e.Flow)
		f.overlaps, n.lanes[f.name] = true, slices.Insert(n.lanes[f.name], at, e.Flow)
	case trace.Arrive:
		if e.Op == "" {
			n.arrivals = append(n.arrivals, e.Task)
		}
	}
}

// Async says whether the event loop took part.
func (n *Names) Async() bool { return n.async }

// Spawn is the event with which a task began.
func (n *Names) Spawn(task int) trace.Event { return n.tasks[task] }

// Role is the Op of that event.
func (n *Names) Role(task int) kernel.Role { return kernel.Role(n.tasks[task].Op) }

// Subject names who acts: the nearest call that has a lane, or else the task.
func (n *Names) Subject(task, flowID int) string {
	if request, ok := n.request(task, flowID); ok {
		return request
	}
	outermost := ""
	for f := n.flows[flowID]; f != nil; flowID, f = f.caller, n.flows[f.caller] {
		task, outermost = f.task, f.name
		if !f.overlaps {
			continue
		} else if lanes := n.lanes[f.name]; len(lanes) > 1 {
			return "the " + ordinal(slices.Index(lanes, flowID)+1) + " " + f.name
		}
		return withArticle(f.name)
	}
	switch role := n.Role(task); {
	case role == kernel.StrandRole || role == kernel.TimerRole:
		return n.Subject(n.tasks[task].By, n.tasks[task].Flow)
	case (task == 0 || role == kernel.MainRole) && outermost != "":
		return withArticle(outermost)
	case task == 0:
		return "the top level"
	}
	return n.tasks[task].Name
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
func (n *Names) Caller(task int) string { return n.Subject(n.tasks[task].By, n.tasks[task].Flow) }

// Call words a call as its source might.
func (n *Names) Call(task int) string {
	if n.isStatement(task) {
		return n.tasks[task].Text
	}
	return n.tasks[task].Name + "(" + n.tasks[task].Text + ")"
}

// Timer words a timer by its delay.
func (n *Names) Timer(task int) string {
	if t := n.tasks[task]; t.Value > 0 {
		return "the " + units.Count(int(t.Value)) + " ms timer"
	}
	return "the " + n.tasks[task].Name + " callback"
}

func (n *Names) firstArgument(call int) string {
	first, _, _ := strings.Cut(n.tasks[call].Text, ", ")
	return first
}

// maxLookAround keeps a long run's story from taking quadratic time.
const maxLookAround = 50

// cutsIn gives the next call of another caller, if this one arrives between two of that caller's
// calls of the same service. That is how a check and its act come apart. Of several that cut in, it
// prefers one with the same first argument, which mostly names the row or key.
func (n *Names) cutsIn(call int) (next int, ok bool) {
	at := slices.Index(n.arrivals[:min(len(n.arrivals), 100*maxLookAround)], call)
	if at < 0 {
		return 0, false
	}
	service, own := n.tasks[call].Object, n.Caller(call)
	later := n.arrivals[at+1 : min(at+maxLookAround, len(n.arrivals))]
	for i, next := range later {
		if other := n.Caller(next); n.tasks[next].Object == service && other != own {
			alike := func(call int) bool {
				return n.tasks[call].Object == service && n.firstArgument(call) == n.firstArgument(next)
			}
			if !alike(call) && slices.ContainsFunc(later[:i], alike) {
				return 0, false
			}
			return next, slices.ContainsFunc(n.arrivals[max(at-maxLookAround, 0):at], func(earlier int) bool {
				return n.tasks[earlier].Object == service && n.Caller(earlier) == other
			})
		}
	}
	return 0, false
}
