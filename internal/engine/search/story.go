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

// A long story keeps its beginning and its end, and so does a long sentence.
const (
	firstSteps, lastSteps     = 8, 24
	firstPhrases, lastPhrases = 2, 4
)

// Step is a sentence of a failure's story: what Task did in its turns in a row, up to Turn.
type Step struct {
	Turn int    `json:"turn"`
	Task int    `json:"task"`
	Text string `json:"text"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// ends keeps the first and the last items of a list of any length.
type ends[T any] struct {
	items   []T
	omitted int
}

func (e *ends[T]) add(item T, first, last int) {
	if len(e.items) == first+last {
		e.items = append(e.items[:first], e.items[first+1:]...)
		e.omitted++
	}
	e.items = append(e.items, item)
}

// narrator turns the events of a run into steps.
type narrator struct {
	names             *Names
	objects, values   map[int]string
	steps             ends[Step]
	step              Step
	phrases           ends[phrase]
	acting            int           // the task of the turn, or one that goes on within it
	subject           string        // of its latest action
	yields            int           // bare ones, not yet worded
	detail            string        // of the current turn's action
	faults            []trace.Event // of the current turn
	canGoOn, overtook bool
	began, now        float64

	late                int   // the timer that is about to fire late
	underWay            []int // calls, oldest first
	cutOff              map[int]bool
	told                int // the statement whose result the latest step gave
	sleepers            map[int]trace.Event
	lastFlow, lastOwner int // the async code that ran last
}

type phrase struct{ subject, text string }

func (p phrase) isThrow() bool { return strings.HasPrefix(p.text, "throws ") }

// narrate repeats a failing run, to trace it. It adds the trace to known, unless that has the whole of it already.
func (s *search) narrate(r *run, known *Names, whole bool) *narrator {
	n := &narrator{names: known, objects: map[int]string{}, values: map[int]string{}, cutOff: map[int]bool{}, sleepers: map[int]trace.Event{}}
	listen := func(e trace.Event) {
		if !whole {
			known.Add(e)
		}
		if !n.addStatement(e) && !n.addAsync(e) {
			n.add(e)
		}
	}
	s.program(Attempt{Chooser: r.Token(Inputs{}).Replay(), Seed: r.seed, MaxTurns: r.maxTurns, Trace: listen, Pulse: func() error {
		if s.options.Pulse != nil {
			return s.options.Pulse()
		}
		return nil
	}})
	n.finish(r.Failure)
	return n
}

func (s *search) tell(r *run) []Step {
	n := s.narrate(r, NewNames(), false)
	if n.names.async {
		n = s.narrate(r, n.names, true)
	}
	steps := n.steps.items
	if n.steps.omitted > 0 {
		gap := Step{Turn: steps[firstSteps].Turn, Text: "… and so on, for " + units.Plural(n.steps.omitted, "step")}
		steps = append(steps[:firstSteps:firstSteps], append([]Step{gap}, steps[firstSteps:]...)...)
	}
	return append([]Step{}, steps...)
}

func (n *narrator) add(e trace.Event) {
	switch e.Kind {
	case trace.Spawn:
		n.detail = e.Name
	case trace.Object:
		n.objects[e.Object], n.values[e.Object] = e.Name, e.Text
	case trace.Turn:
		n.beginTurn(e)
	case trace.Set:
		n.values[e.Object] = e.Text
		if e.Op == "changed" && e.Task == n.acting {
			n.say(fmt.Sprintf("changes %s in place to %s", n.objects[e.Object], e.Text))
		}
	case trace.Fault:
		n.faults = append(n.faults, e)
		if e.Op == "lost" {
			n.detail = e.Text
		}
	case trace.Send, trace.Recv:
		if e.Task == n.acting {
			n.detail = e.Text
		}
	case trace.Acquire:
		n.detail = "it"
	case trace.Wake, trace.Cancel:
		n.detail = cmp.Or(n.detail, n.names.tasks[e.Task].Name)
	case trace.Note:
		n.overtook = n.overtook || e.Op == "early"
	case trace.Print:
		if n.step.Turn > 0 || n.names.async {
			n.sayOf(n.names.Subject(e.Task, e.Flow), fmt.Sprintf("prints %.60q", e.Text), trace.Event{})
		}
	case trace.Yield, trace.Wait, trace.End:
		if e.Op == "crashed" && e.Kind == trace.End {
			n.detail = n.names.tasks[e.Task].Name // its own End comes after those of its helpers
			if e.Task == n.acting {
				n.say("crashes")
			}
		} else if e.Task == n.acting {
			n.endTurn(e)
		}
	}
}

func (n *narrator) beginTurn(e trace.Event) {
	role := n.names.Role(e.Task)
	if e.Task != n.step.Task || e.At != n.now || role == kernel.CallRole || role == kernel.TimerRole {
		if n.canGoOn && !n.overtook {
			n.say("is preempted")
		}
		n.endStep()
		n.step = Step{Turn: n.step.Turn, Task: e.Task}
		n.began, n.now = n.now, e.At
	}
	n.step.Turn++
	n.acting, n.detail, n.canGoOn = e.Task, "", false
	n.lastFlow, n.lastOwner = 0, e.Task
	if n.yields == 0 {
		n.subject = n.names.Subject(e.Task, 0)
	}
	n.beginAsyncTurn(e)
	if n.overtook && len(n.underWay) == 0 && role != kernel.TimerRole {
		n.say("is woken by an early timer")
	}
	n.overtook = false
}

func (n *narrator) endTurn(e trace.Event) {
	if e.Line != 0 {
		n.step.File, n.step.Line = e.File, e.Line
	}
	n.canGoOn = e.Kind == trace.Yield && e.Task == n.step.Task
	if e.Kind != trace.End || e.Task != n.step.Task {
		n.subject = n.names.Subject(e.Task, e.Flow)
	}
	switch {
	case e.Kind == trace.End:
		n.say(map[string]string{"done": "ends", "cancelled": "ends, cancelled", "failed": "throws " + e.Text}[e.Op])
	case e.Kind == trace.Wait && e.Op == "sleep":
		n.sleepers[e.Task] = e
		n.say("sleeps")
	case e.Kind == trace.Wait && e.Op == "spin":
		n.say("spins until " + e.Text)
	case e.Kind == trace.Wait:
		n.say("waits for " + e.Text)
	case e.Op == "":
		n.yields++
	default:
		n.say(n.action(e))
	}
	for _, fault := range n.faults {
		n.sayOf(n.objects[fault.Object], fmt.Sprintf(faultWords[fault.Op], fault.Text), trace.Event{})
	}
	n.faults = nil
}

var faultWords = map[string]string{"lost": "loses %s", "repeated": "delivers %s twice", "reordered": "lets %s overtake"}

func (n *narrator) action(e trace.Event) string {
	object := n.objects[e.Object]
	switch e.Op {
	case "get":
		return fmt.Sprintf("reads %s from %s", n.values[e.Object], object)
	case "set", "update":
		return fmt.Sprintf("%ss %s to %s", e.Op, object, n.values[e.Object])
	case "tryLock":
		if n.detail != "it" {
			return "finds " + object + " locked"
		}
		return "locks " + object
	case "send", "write":
		return fmt.Sprintf("sends %s on %s", cmp.Or(n.detail, "nothing"), object)
	case "recv", "read":
		return fmt.Sprintf("receives %s from %s", cmp.Or(n.detail, "nothing"), object)
	case "notify":
		return fmt.Sprintf("notifies %s (which wakes %s)", object, cmp.Or(n.detail, "nobody"))
	case "notifyAll":
		return "notifies all on " + object
	case "spawn", "kill":
		return e.Op + "s " + cmp.Or(n.detail, "a task that has ended")
	case "crash":
		return "crashes " + cmp.Or(n.detail, "a task that has ended")
	case "spin":
		return "spins"
	case "select":
		return "selects " + cmp.Or(n.detail, "a case")
	case "lock", "unlock", "acquire", "release", "close":
		return e.Op + "s " + object
	case "until":
		return "finds its until() condition true"
	}
	return strings.TrimSpace("does " + e.Op + " " + object)
}

func (n *narrator) say(text string) {
	if n.yields == 1 {
		n.phrases.add(phrase{n.subject, "yields"}, firstPhrases, lastPhrases)
	} else if n.yields > 1 {
		n.phrases.add(phrase{n.subject, "yields " + units.Plural(n.yields, "time")}, firstPhrases, lastPhrases)
	}
	n.yields = 0
	if text != "" {
		n.phrases.add(phrase{n.subject, text}, firstPhrases, lastPhrases)
	}
}

// sayOf adds what someone did, at the place of an event.
func (n *narrator) sayOf(subject, text string, at trace.Event) {
	n.say("")
	n.phrases.add(phrase{subject, text}, firstPhrases, lastPhrases)
	if at.Line != 0 {
		n.step.File, n.step.Line = at.File, at.Line
	}
}

func (n *narrator) endStep() {
	n.say("")
	phrases := n.phrases.items
	if len(phrases) == 0 {
		return
	}
	if n.phrases.omitted > 0 {
		phrases[firstPhrases] = phrase{phrases[firstPhrases-1].subject, "…"}
	}
	var text strings.Builder
	if n.now != n.began {
		fmt.Fprintf(&text, "at %.10g ms, ", n.now)
	}
	for i, p := range phrases {
		switch last := i == len(phrases)-1; {
		case i == 0:
			text.WriteString(p.subject)
		case p.subject != phrases[i-1].subject:
			text.WriteString("; " + p.subject)
		case last || phrases[i+1].subject != p.subject:
			text.WriteString(" and")
		default:
			text.WriteString(",")
		}
		text.WriteString(" " + p.text)
	}
	n.step.Text = text.String()
	n.steps.add(n.step, firstSteps, lastSteps)
	n.phrases = ends[phrase]{}
}

func (n *narrator) finish(failure *kernel.Failure) {
	if failure == nil {
		n.endStep()
		return
	}
	subject, place := n.names.Subject(n.lastOwner, n.lastFlow), failure.Place.Mark(trace.Event{})
	switch thrown := failure.Kind == kernel.Uncaught && failure.Cause != nil && !failure.Hung; {
	case failure.Kind == kernel.Assert && (n.step.Turn == 0 || failure.Task == n.step.Task || failure.Task == n.acting):
		n.sayOf(subject, "fails the check", place)
	case failure.Kind == kernel.Assert && failure.Cause != nil && !slices.ContainsFunc(n.phrases.items, phrase.isThrow):
		n.sayOf(subject, "fails the check", place)
	case thrown && (failure.Flow != nil || !slices.ContainsFunc(n.phrases.items, phrase.isThrow)):
		if failure.Flow.ID() != 0 {
			subject = n.names.Subject(n.lastOwner, failure.Flow.ID())
		}
		n.sayOf(subject, "throws "+failure.Cause.Error(), place)
	}
	n.endStep()
}
