package search

import (
	"cmp"
	"fmt"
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
	names, objects, values map[int]string
	steps                  ends[Step]
	step                   Step
	phrases                ends[string]
	yields                 int    // bare ones, not yet worded
	detail                 string // of the current turn's action
	canGoOn                bool
	began, now             float64
}

// tell repeats a failing run, to trace it.
func (s *search) tell(r *run) []Step {
	n := &narrator{names: map[int]string{}, objects: map[int]string{}, values: map[int]string{}}
	replay := r.Token(Inputs{}).Replay()
	s.program(Attempt{Chooser: replay, MaxTurns: r.maxTurns, Trace: n.add, Pulse: func() error {
		if s.options.Pulse != nil {
			return s.options.Pulse()
		}
		return nil
	}})
	n.finish(r.Failure)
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
		n.names[e.Task], n.detail = e.Name, e.Name
	case trace.Object:
		n.objects[e.Object], n.values[e.Object] = e.Name, e.Text
	case trace.Turn:
		n.beginTurn(e)
	case trace.Set:
		n.values[e.Object] = e.Text
	case trace.Send, trace.Recv:
		if e.Task == n.step.Task {
			n.detail = e.Text
		}
	case trace.Acquire:
		n.detail = "it"
	case trace.Wake, trace.Cancel:
		n.detail = cmp.Or(n.detail, n.names[e.Task])
	case trace.Print:
		n.say(fmt.Sprintf("prints %.60q", e.Text))
	case trace.Yield, trace.Wait, trace.End:
		if e.Task == n.step.Task {
			n.endTurn(e)
		}
	}
}

func (n *narrator) beginTurn(e trace.Event) {
	if e.Task != n.step.Task || e.At != n.now {
		if n.canGoOn {
			n.say("is preempted")
		}
		n.endStep()
		n.step = Step{Turn: n.step.Turn, Task: e.Task}
		n.began, n.now = n.now, e.At
	}
	n.step.Turn++
	n.detail, n.canGoOn = "", false
}

func (n *narrator) endTurn(e trace.Event) {
	if e.Line != 0 {
		n.step.File, n.step.Line = e.File, e.Line
	}
	n.canGoOn = e.Kind == trace.Yield
	switch {
	case e.Kind == trace.End:
		n.say(map[string]string{"done": "ends", "cancelled": "ends, cancelled", "failed": "throws " + e.Text}[e.Op])
	case e.Kind == trace.Wait && e.Op == "sleep":
		n.say("sleeps")
	case e.Kind == trace.Wait:
		n.say("waits for " + e.Text)
	case e.Op == "":
		n.yields++
	default:
		n.say(n.action(e))
	}
}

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
	case "lock", "unlock", "acquire", "release", "close":
		return e.Op + "s " + object
	case "until":
		return "finds its until() condition true"
	}
	return strings.TrimSpace("does " + e.Op + " " + object)
}

func (n *narrator) say(phrase string) {
	if n.yields == 1 {
		n.phrases.add("yields", firstPhrases, lastPhrases)
	} else if n.yields > 1 {
		n.phrases.add("yields "+units.Plural(n.yields, "time"), firstPhrases, lastPhrases)
	}
	if n.yields = 0; phrase != "" {
		n.phrases.add(phrase, firstPhrases, lastPhrases)
	}
}

func (n *narrator) endStep() {
	n.say("")
	phrases := n.phrases.items
	if len(phrases) == 0 {
		return
	}
	if n.phrases.omitted > 0 {
		phrases[firstPhrases] = "…"
	}
	text := phrases[len(phrases)-1]
	if len(phrases) > 1 {
		text = strings.Join(phrases[:len(phrases)-1], ", ") + " and " + text
	}
	if n.step.Text = n.names[n.step.Task] + " " + text; n.now != n.began {
		n.step.Text = fmt.Sprintf("at %.10g ms, %s", n.now, n.step.Text)
	}
	n.steps.add(n.step, firstSteps, lastSteps)
	n.phrases = ends[string]{}
}

func (n *narrator) finish(failure *kernel.Failure) {
	if failure.Task == n.step.Task && failure.Kind == kernel.Assert {
		n.say("fails the check")
		place := failure.Place.Mark(trace.Event{})
		n.step.File, n.step.Line = place.File, place.Line
	}
	n.endStep()
}
