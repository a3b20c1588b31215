package search

import (
	"slices"
	"strings"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// statements is what [Names] knows of the calls of real services.
type statements struct {
	protocols map[int]string      // by service
	replies   map[int]trace.Event // by call
	// waited has the calls that were not answered in the turn of their arrival.
	waited map[int]bool
	// requests are the calls of a server in the same process whose handlers made calls of their own.
	requests []int
	// within has the statement that began the transaction, for each that is known by its transaction.
	within       map[int]int
	transactions []int
	// branches has the note of each statement that is known by its branch, and branchLanes their numbers by name.
	branches    map[int]trace.Event
	branchLanes map[string][]int
}

// news is the name of a call that nobody made: a published message, or more of an answer that is streamed.
const news = "news"

func newStatements() statements {
	return statements{
		protocols: map[int]string{}, replies: map[int]trace.Event{}, waited: map[int]bool{}, within: map[int]int{},
		branches: map[int]trace.Event{}, branchLanes: map[string][]int{},
	}
}

func (n *Names) addStatement(e trace.Event) {
	switch {
	case e.Kind == trace.Object && e.Op == "service" && e.Text != "":
		n.protocols[e.Object] = e.Text
	case e.Kind == trace.Spawn && kernel.Role(e.Op) == kernel.CallRole && n.isStatement(e.By):
		at, known := slices.BinarySearch(n.requests, e.By)
		if !known {
			n.requests = slices.Insert(n.requests, at, e.By)
		}
	case e.Kind == trace.Note && e.Op == "within":
		n.within[e.Task] = e.By
		if e.Task == e.By {
			n.transactions = append(n.transactions, e.By)
		}
	case e.Kind == trace.Note && e.Op == "branch":
		n.branches[e.Task] = e
		at, known := slices.BinarySearch(n.branchLanes[e.Text], e.By)
		if !known {
			n.branchLanes[e.Text] = slices.Insert(n.branchLanes[e.Text], at, e.By)
		}
	case e.Kind == trace.Reply && n.isStatement(e.Task):
		n.replies[e.Task] = e
	case e.Kind == trace.Wait && e.Op == kernel.Await.Name && n.isStatement(e.Task):
		n.waited[e.Task] = true
	}
}

func (n *Names) isStatement(task int) bool {
	return n.Role(task) == kernel.CallRole && n.protocols[n.tasks[task].Object] != ""
}

// sender names who sent a statement.
func (n *Names) sender(statement int) string {
	if began, ok := n.within[statement]; ok {
		return "the " + ordinal(slices.Index(n.transactions, began)+1) + " transaction"
	}
	sent := n.tasks[statement]
	_, inRequest := n.request(sent.By, sent.Flow)
	branch, inBranch := n.branches[statement]
	if !inBranch || inRequest || n.hasLane(sent.Flow) {
		return n.Caller(statement)
	}
	lanes := n.branchLanes[branch.Text]
	if len(lanes) == 1 {
		return branch.Text
	}
	return "the " + ordinal(slices.Index(lanes, branch.By)+1) + " " + branch.Text
}

// hasLane says whether a flow, or one that called it, overlaps with another.
func (n *Names) hasLane(flowID int) bool {
	for f := n.flows[flowID]; f != nil; f = n.flows[f.caller] {
		if f.overlaps {
			return true
		}
	}
	return false
}

// isWaitForStatement says whether e only tells that a task waits for its statement, or for its
// transaction's body, or that such a body is over.
func (n *Names) isWaitForStatement(e trace.Event) bool {
	isBody := func(task int) bool { return strings.HasPrefix(n.tasks[task].Name, "transaction ") }
	switch {
	case len(n.protocols) == 0:
		return false
	case e.Kind == trace.Wait:
		return e.Op == "query" || slices.ContainsFunc(e.Tasks, isBody)
	}
	return e.Kind == trace.End && e.Op == "done" && isBody(e.Task)
}

// request names the request whose handler a task's flow is part of, if there is one.
func (n *Names) request(task, flowID int) (string, bool) {
	if f := n.flows[flowID]; f != nil {
		task = f.task
	}
	if !slices.Contains(n.requests, task) {
		return "", false
	}
	alike := slices.DeleteFunc(slices.Clone(n.requests), func(other int) bool { return n.Call(other) != n.Call(task) })
	if len(alike) == 1 {
		return n.Call(task), true
	}
	return "the " + ordinal(slices.Index(alike, task)+1) + " " + n.Call(task), true
}

// addStatement words the events of real services, and says whether e was one. A statement and its
// result are one step, unless something comes between them.
func (n *narrator) addStatement(e trace.Event) bool {
	names := n.names
	if !names.isStatement(e.Task) {
		if e.Kind == trace.Turn {
			n.told = 0
		}
		waits := names.isWaitForStatement(e)
		n.canGoOn = n.canGoOn && !waits
		return waits
	}
	request, isRequest := names.request(e.Task, 0)
	sender, text := names.sender(e.Task), "`"+names.Call(e.Task)+"`"
	sent := names.tasks[e.Task]
	switch {
	case e.Kind == trace.Turn && (e.Task == n.told || isRequest && n.told != 0 && names.Caller(n.told) == request):
		n.step.Turn++ // a reply that follows at once is no step of its own
		n.acting = e.Task
	case e.Kind == trace.Spawn:
		n.underWay = append(n.underWay, e.Task)
	case e.Kind == trace.Arrive && e.Op == "lost":
		n.answered(e.Task)
		n.sayOf(sender, "loses its connection before "+text+" arrives", sent)
	case e.Kind == trace.Arrive && (isRequest || sent.Name == news):
		n.told = 0
	case e.Kind == trace.Arrive && names.waited[e.Task]:
		n.told = 0
		n.sayOf(sender, "sends "+text, sent)
	case e.Kind == trace.Arrive:
		n.told = e.Task
		n.sayOf(sender, "runs "+text+resultWords(names.replies[e.Task]), sent)
	case e.Kind == trace.Wait && e.Op == kernel.Await.Name && len(e.Tasks) > 0:
		n.canGoOn = false
		n.sayOf(sender, "waits for a lock that "+names.sender(e.Tasks[0])+" holds", trace.Event{})
	case e.Kind == trace.Reply:
		n.passTo(e.At)
		n.answered(e.Task)
		switch {
		case e.Op == "lost":
			n.sayOf(sender, "loses its connection before the reply of "+text, sent)
		case isRequest:
			n.told = 0
			n.sayOf(request, "answers "+e.Text, trace.Event{})
		case sent.Name == news:
			n.sayOf(sender, "gets "+names.Call(e.Task)+resultWords(e), sent)
		case names.waited[e.Task]:
			n.told = e.Task
			n.sayOf(sender, "finishes "+text+resultWords(e), sent)
		case n.told != e.Task:
			n.told = e.Task
			n.sayOf(sender, "only now gets the reply of "+text, sent)
		}
	default:
		return false
	}
	return true
}

func resultWords(reply trace.Event) string {
	if reply.Text == "" || reply.Op == "lost" {
		return ""
	}
	return " → " + reply.Text
}
