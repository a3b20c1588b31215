package search

import (
	"fmt"
	"slices"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// The race of a failure is looked for in a run of up to maxRaceTurns, among its first maxSuspects. All
// those runs together may take maxRacePulses, which bounds their work the same on every machine.
const maxRaceTurns, maxSuspects, maxRacePulses = 2000, 24, 1000

// Race is two accesses that a run which does not fail has the other way round.
type Race struct {
	Text string `json:"text"`
	// Accesses are in the order that they came.
	Accesses [2]Step `json:"accesses"`
}

// witness follows a schedule, and notes what each turn touches, and where.
type witness struct {
	kernel.Chooser
	orders kernel.Orders
	turns  []*node
	ids    []int // of each turn's task
	uses   [][]kernel.Use
	// picks has the choices within each task's turns. Task 0 is the top level.
	picks map[int][]int
}

func (w *witness) Choose(choice kernel.Choice) int {
	pick, task := w.Chooser.Choose(choice), 0
	if len(w.turns) > 0 {
		task = w.turns[len(w.turns)-1].event.task
	}
	if choice.Ready != nil {
		t := choice.Ready[pick]
		w.turns, w.ids, w.uses = append(w.turns, &node{event: &event{task: t.Lineage()}}), append(w.ids, t.ID()), append(w.uses, nil)
	} else if choice.Kind != kernel.TimerChoice {
		w.picks[task] = append(w.picks[task], pick)
	}
	return pick
}

// AfterTurn keeps only the accesses of data. The others would hide races, and a run tries each reversal anyway.
func (w *witness) AfterTurn(step *kernel.Step) {
	own := *step
	own.Accesses = slices.DeleteFunc(slices.Clone(step.Accesses), func(a kernel.Access) bool { return !a.Key.IsData() })
	w.turns[len(w.turns)-1].note(&own)
}

func (w *witness) Orders() *kernel.Orders { return &w.orders }

func (w *witness) Explain(use kernel.Use) {
	if last := len(w.uses) - 1; last >= 0 {
		w.uses[last] = append(w.uses[last], use)
	}
}

// clash gives the first conflicting uses of two turns, with a write if there is one.
func (w *witness) clash(r race) (pair [2]kernel.Use, found bool) {
	seconds := map[kernel.Key]kernel.Use{}
	for _, use := range w.uses[r.second] {
		if known, ok := seconds[use.Key]; !ok || known.Mode == kernel.Read && use.Mode != kernel.Read {
			seconds[use.Key] = use
		}
	}
	for _, first := range w.uses[r.first] {
		second, ok := seconds[first.Key]
		conflicts := ok && (first.Mode == kernel.Write || second.Mode == kernel.Write || (first.Mode == kernel.Read) != (second.Mode == kernel.Read))
		if conflicts && (!found || first.Key == pair[0].Key && pair[0].Mode == kernel.Read) {
			pair, found = [2]kernel.Use{first, second}, true
		}
	}
	return pair, found
}

// reverser gives turns to tasks in a given order. The first must of them have to be ready, and later ones
// are passed over if they are not.
type reverser struct {
	*witness
	order        []int
	must, latest int
	picked       map[int]int
	strayed      bool
}

func (r *reverser) Choose(choice kernel.Choice) int {
	ready := func(tasks []*kernel.Task) int {
		return slices.IndexFunc(tasks, func(t *kernel.Task) bool { return t.Lineage() == r.order[0] })
	}
	switch {
	case choice.Kind == kernel.TimerChoice && r.must > 0 && ready(choice.Overtaken) < 0:
		return 1
	case choice.Kind == kernel.TimerChoice:
		return 0
	case choice.Ready == nil:
		done := r.picked[r.latest]
		r.picked[r.latest]++
		if picks := r.picks[r.latest]; done < len(picks) && picks[done] < choice.Options {
			return picks[done]
		}
		return 0
	}
	pick := -1
	for ; pick < 0 && len(r.order) > 0; r.order, r.must = r.order[1:], r.must-1 {
		pick = ready(choice.Ready)
		r.strayed = r.strayed || pick < 0 && r.must > 0
	}
	pick = max(pick, 0)
	r.latest = choice.Ready[pick].Lineage()
	return pick
}

func (*reverser) AfterTurn(*kernel.Step) {}
func (*reverser) Explain(kernel.Use)     {}

// reverse gives a chooser for the same run, but with the second turn of the race before the first.
func (w *witness) reverse(h *history, r race) *reverser {
	var early, late []int
	for turn, n := range w.turns {
		if turn < r.first || turn == r.second || turn < r.second && h.precedes(turn, r.second) && !h.precedes(r.first, turn) {
			early = append(early, n.event.task)
		} else {
			late = append(late, n.event.task)
		}
	}
	return &reverser{witness: w, order: append(early, late...), must: len(early), picked: map[int]int{}}
}

// serial follows each line of work to its end before it begins the next, as far as it can.
type serial struct{ waiting []int }

func (s *serial) Choose(choice kernel.Choice) int {
	if choice.Ready == nil {
		return 0
	}
	pick := max(slices.IndexFunc(choice.Ready, func(t *kernel.Task) bool { return !slices.Contains(s.waiting, t.ID()) }), 0)
	s.waiting = s.waiting[:0]
	for i, t := range choice.Ready {
		if i != pick {
			s.waiting = append(s.waiting, t.ID())
		}
	}
	return pick
}

func newWitness(chooser kernel.Chooser) *witness {
	return &witness{Chooser: chooser, orders: newOrders(), picks: map[int][]int{}}
}

// placeOf gives where the same turn of the same task as another run's is in this one, or -1.
func (w *witness) placeOf(other *witness, turn int) int {
	task, earlier := other.turns[turn].event.task, 0
	for _, n := range other.turns[:turn] {
		if n.event.task == task {
			earlier++
		}
	}
	return slices.IndexFunc(w.turns, func(n *node) bool {
		if n.event.task == task {
			earlier--
		}
		return earlier < 0
	})
}

// findRace gives the first race of a failed run whose reversal does not fail. If several races share the
// blame, it gives the first that a serial run reverses. Otherwise it gives nil.
func (s *search) findRace(failed *run, story []Step) *Race {
	if !s.options.Tracks || failed.turns < 2 || failed.turns > maxRaceTurns {
		return nil
	}
	pulses := 0
	pulse := func() error {
		pulses++
		if pulses > maxRacePulses {
			return errOver
		} else if s.options.Pulse != nil {
			return s.options.Pulse()
		}
		return nil
	}
	try := func(chooser kernel.Chooser) *kernel.Failure {
		return s.program(Attempt{Chooser: chooser, Seed: failed.seed, MaxTurns: min(failed.maxTurns, 4*maxRaceTurns), Pulse: pulse}).Failure
	}
	w := newWitness(failed.Token(Inputs{}).Replay())
	if !sameFailure(try(w), failed.Failure) {
		return nil
	}
	h := newHistory(w.turns, map[kernel.Key]bool{})
	var suspects []race
	for _, r := range h.races() {
		_, found := w.clash(r)
		if found && len(suspects) < maxSuspects {
			suspects = append(suspects, r)
		}
	}
	if len(suspects) == 0 {
		return nil
	}
	calm := newWitness(new(serial))
	calmFails := try(calm) != nil
	for _, r := range suspects {
		reversed := w.reverse(h, r)
		if pulses <= maxRacePulses && try(reversed) == nil && !reversed.strayed && reversed.must <= 0 {
			return w.word(r, story, "the other way round, the run does not fail")
		}
	}
	for _, r := range suspects {
		second := calm.placeOf(w, r.second)
		if !calmFails && second >= 0 && second < calm.placeOf(w, r.first) {
			return w.word(r, story, "a run that does not fail has them the other way round")
		}
	}
	return nil
}

func (w *witness) word(r race, story []Step, evidence string) *Race {
	pair, _ := w.clash(r)
	var told Race
	var when, verbs [2]string
	for i, turn := range [...]int{r.first + 1, r.second + 1} {
		when[i], verbs[i] = fmt.Sprintf("turn %d", turn), "writes"
		if step := slices.IndexFunc(story, func(s Step) bool { return s.Turn >= turn }); step >= 0 && story[step].Task == w.ids[turn-1] {
			when[i] = fmt.Sprintf("step %d", step+1)
		}
		if pair[i].Mode == kernel.Read {
			verbs[i] = "reads"
		}
		at := pair[i].Place.Mark(trace.Event{})
		told.Accesses[i] = Step{Turn: turn, Task: w.ids[turn-1], Text: when[i] + " " + verbs[i] + " " + pair[i].What, File: at.File, Line: at.Line}
	}
	told.Text = fmt.Sprintf("%s before %s %s it; %s", told.Accesses[0].Text, when[1], verbs[1], evidence)
	return &told
}
