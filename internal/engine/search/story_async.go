package search

import (
	"fmt"
	"slices"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// addAsync words the events of the event loop, and says whether e was one.
func (n *narrator) addAsync(e trace.Event) bool {
	role := n.names.Role(e.Task)
	switch {
	case e.Kind == trace.Spawn && role == kernel.CallRole:
		n.underWay = append(n.underWay, e.Task)
		n.sayOf(n.names.Caller(e.Task), "calls "+n.names.Call(e.Task), e)
	case e.Kind == trace.Spawn && role == kernel.MainRole:
		n.lastOwner = e.Task
	case e.Kind == trace.Arrive:
		n.arrive(e)
	case e.Kind == trace.Reply:
		n.reply(e)
	case e.Kind == trace.Note && e.Op == "choose":
		n.sayOf(n.names.Subject(n.lastOwner, n.lastFlow), "chooses "+e.Text, e)
	case e.Kind == trace.Note && e.Op == "slow":
		n.slow(e)
	case e.Kind == trace.Note && e.Op == "late":
		n.late = e.Task
	case e.Kind == trace.Resume:
		n.lastFlow, n.lastOwner = e.Flow, e.Task
	case e.Kind == trace.Continue:
		n.acting, n.detail = e.Task, ""
	case e.Kind == trace.Wait && role == kernel.CallRole && e.Op == "await" && len(e.Tasks) > 0:
		n.canGoOn = false
		n.sayOf(n.whose(e.Task), "is blocked by "+n.whose(e.Tasks[0]), e)
	case e.Kind == trace.Wait && (e.Op == "await" || e.Op == "start" || e.Op == "reply"), e.Kind == trace.Yield && e.Op == "reply":
		n.canGoOn = false
	case e.Kind == trace.End && role != "" && role != "daemon":
	default:
		return false
	}
	return true
}

// beginAsyncTurn tells of a timer, and of the calls that it overtook.
func (n *narrator) beginAsyncTurn(e trace.Event) {
	meanwhile := ""
	if len(n.underWay) == 1 {
		meanwhile = " while " + n.names.Call(n.underWay[0]) + " is under way"
	} else if len(n.underWay) > 1 {
		meanwhile = " while " + units.Plural(len(n.underWay), "call") + " are under way"
	}
	spawn, sleeper := n.names.tasks[e.Task], n.sleepers[e.Task]
	delete(n.sleepers, e.Task)
	if n.names.Role(e.Task) == kernel.TimerRole {
		n.lastFlow, n.lastOwner = spawn.Flow, spawn.By
		if n.late == e.Task {
			meanwhile, n.late = " late"+meanwhile, 0
		}
		n.sayOf(n.names.Timer(e.Task), "fires"+meanwhile, spawn)
	} else if sleeper.Task != 0 && meanwhile != "" && n.names.Role(e.Task) != kernel.CallRole {
		n.sayOf(n.names.Subject(e.Task, sleeper.Flow), "wakes"+meanwhile, sleeper)
	}
}

func (n *narrator) arrive(e trace.Event) {
	if e.Op == "lost" {
		n.answered(e.Task)
		n.sayOf(n.whose(e.Task), "is lost on its way", e)
		return
	}
	phrase := "arrives"
	// A call that was cut off is the other side of a race that has been told.
	if next, ok := n.names.cutsIn(e.Task); ok && !n.cutOff[next] && !n.cutOff[e.Task] {
		n.cutOff[next] = true
		phrase += ", before " + n.names.Caller(next) + "'s " + n.names.tasks[next].Name + " does"
	}
	n.sayOf(n.whose(e.Task), phrase, e)
}

// slow tells why the clock has moved when the program reads it.
func (n *narrator) slow(e trace.Event) {
	cause := n.whose(e.Task) + " is slow"
	if n.names.Role(e.Task) == kernel.TimerRole {
		cause = n.names.Timer(e.Task) + " is late"
	}
	length := fmt.Sprintf("%.4g ms", e.Value)
	if e.Value >= 1000 {
		length = fmt.Sprintf("%.4g s", e.Value/1000)
	}
	n.passTo(e.At)
	n.sayOf("the clock", "jumps "+length+", as "+cause, trace.Event{})
}

// passTo moves the clock within a step, which then need not say what time it is.
func (n *narrator) passTo(now float64) {
	if n.began == n.now {
		n.began = now
	}
	n.now = now
}

func (n *narrator) reply(e trace.Event) {
	n.passTo(e.At)
	earlier := n.underWay[0]
	n.answered(e.Task)
	caller, call := n.names.Caller(e.Task), n.names.Call(e.Task)
	if earlier != e.Task && n.names.tasks[earlier].Name == n.names.tasks[e.Task].Name {
		call += " ahead of the earlier " + n.names.Call(earlier)
	}
	switch {
	case e.Op == "lost":
		n.sayOf("the reply of "+n.whose(e.Task), "is lost", e)
	case e.Op == "failed":
		n.sayOf(caller, "gets "+e.Text+" thrown by "+call, e)
	case e.Text == "undefined" || e.Text == "":
		n.sayOf(caller, "gets the reply of "+call, e)
	default:
		n.sayOf(caller, "gets "+e.Text+" from "+call, e)
	}
}

func (n *narrator) answered(call int) {
	n.lastFlow, n.lastOwner = n.names.tasks[call].Flow, n.names.tasks[call].By
	n.underWay = slices.DeleteFunc(n.underWay, func(other int) bool { return other == call })
}

// whose words a call, with its caller unless that is the top level.
func (n *narrator) whose(call int) string {
	if spawn := n.names.tasks[call]; spawn.Flow == 0 && (spawn.By == 0 || n.names.Role(spawn.By) == kernel.MainRole) {
		return n.names.Call(call)
	}
	return n.names.Caller(call) + "'s " + n.names.Call(call)
}
