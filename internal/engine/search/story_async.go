package search

import (
	"slices"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// addAsync words the events of the event loop, and says whether e was one.
func (n *narrator) addAsync(e trace.Event) bool {
	role := n.cast.role(e.Task)
	switch {
	case e.Kind == trace.Spawn && role == kernel.CallRole:
		n.underWay = append(n.underWay, e.Task)
		n.sayOf(n.cast.caller(e.Task), "calls "+n.cast.call(e.Task), e)
	case e.Kind == trace.Arrive:
		n.arrive(e)
	case e.Kind == trace.Reply:
		n.reply(e)
	case e.Kind == trace.Note && e.Op == "choose":
		n.sayOf(n.cast.subject(n.lastOwner, n.lastFlow), "chooses "+e.Text, e)
	case e.Kind == trace.Resume:
		n.lastFlow, n.lastOwner = e.Flow, e.Task
	case e.Kind == trace.Continue:
		n.acting, n.detail = e.Task, ""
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
	waiting := slices.DeleteFunc(slices.Clone(n.underWay[:min(len(n.underWay), 3)]), func(call int) bool { return call == e.Task })
	if len(waiting) == 1 {
		meanwhile = " while " + n.cast.call(waiting[0]) + " is under way"
	} else if len(waiting) > 1 {
		meanwhile = " while " + n.cast.call(waiting[0]) + " and more are under way"
	}
	spawn, sleeper := n.cast.tasks[e.Task], n.sleepers[e.Task]
	delete(n.sleepers, e.Task)
	if n.cast.role(e.Task) == kernel.TimerRole {
		n.lastFlow, n.lastOwner = spawn.Flow, spawn.By
		n.sayOf(n.cast.timer(e.Task), "fires"+meanwhile, spawn)
	} else if sleeper.Task != 0 && meanwhile != "" {
		n.sayOf(n.cast.subject(e.Task, sleeper.Flow), "wakes"+meanwhile, sleeper)
	}
}

func (n *narrator) arrive(e trace.Event) {
	if e.Op == "lost" {
		n.answered(e.Task)
		n.sayOf(n.whose(e.Task), "is lost on its way", e)
		return
	}
	phrase := "arrives"
	if next, ok := n.cast.cutsIn(e.Task); ok && !n.cutOff[next] {
		n.cutOff[next] = true
		phrase += ", before " + n.cast.caller(next) + "'s " + n.cast.tasks[next].Name + " does"
	}
	n.sayOf(n.whose(e.Task), phrase, e)
}

func (n *narrator) reply(e trace.Event) {
	earlier := n.underWay[0]
	n.answered(e.Task)
	caller, call := n.cast.caller(e.Task), n.cast.call(e.Task)
	if earlier != e.Task && n.cast.tasks[earlier].Name == n.cast.tasks[e.Task].Name {
		call += " ahead of the earlier " + n.cast.call(earlier)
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
	n.lastFlow, n.lastOwner = n.cast.tasks[call].Flow, n.cast.tasks[call].By
	n.underWay = slices.DeleteFunc(n.underWay, func(other int) bool { return other == call })
}

// whose words a call, with its caller unless that is the top level.
func (n *narrator) whose(call int) string {
	if spawn := n.cast.tasks[call]; spawn.Flow == 0 && (spawn.By == 0 || n.cast.role(spawn.By) == kernel.MainRole) {
		return n.cast.call(call)
	}
	return n.cast.caller(call) + "'s " + n.cast.call(call)
}
