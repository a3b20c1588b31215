package search

import (
	"math/rand/v2"
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Most bugs of async code need only one slow call, early timer or fault, but among many steps that do
// not matter. Random runs meet them far sooner than a search by rising cost, so a program with remote
// calls gets openingRuns of those first, and then three in four up to earlyRuns.
const openingRuns, earlyRuns = 8, 64

// lateReplies makes the first of them. Calls take effect at once, and their replies come as late as
// they can: after timers, the newest first, or never. So all code acts on what is most out of date.
type lateReplies struct {
	fairness
	replying bool // the last turn went to a reply
	timers   int
}

// lateTimers is how many timers it fires early, so that an interval cannot use up the run.
const lateTimers = 8

func notReply(t *kernel.Task) bool { return t.Call() == nil || t.Call().State() != kernel.Answered }

func (l *lateReplies) Choose(choice kernel.Choice) int {
	switch {
	case l.turns >= l.horizon:
		return 0
	case choice.Kind == kernel.TimerChoice && l.timers < lateTimers && !slices.ContainsFunc(choice.Overtaken, notReply):
		l.timers++
		return 1
	case choice.Kind == kernel.FaultChoice && l.replying:
		return 1
	case choice.Kind == kernel.DelayChoice:
		return choice.Options - 1
	case choice.Ready == nil:
		return 0
	}
	pick := slices.IndexFunc(choice.Ready, notReply)
	l.replying = pick < 0
	if l.replying {
		pick = choice.Options - 1
	}
	return l.made(choice, pick)
}

// latencies treats a timer as one more event, and lets faults happen often. It has two ways to pick.
type latencies struct {
	fairness
	random *rand.Rand
	// With ranked, each event and the next timer draw a rank when they are first ready, and the highest
	// goes. That keeps some waiting for long. Otherwise each is three times as likely as the one before it.
	ranked    bool
	ranks     []float64 // by task, and at 0 for the next timer; 0 until drawn
	faultOdds int
}

// eventChooser returns the strategy of the nth random run of a program with remote calls.
func eventChooser(n int, seed uint64, s scale) kernel.Chooser {
	if n == 1 {
		return &lateReplies{fairness: s.fairness(0)}
	}
	if n > earlyRuns && n%2 == 0 {
		return randomChooser(uint64(n/2), s)
	}
	nth := n // among the runs of this strategy
	if n > earlyRuns {
		nth = n / 2
	}
	return &latencies{
		fairness: s.fairness(0), random: rand.New(rand.NewPCG(seed, uint64(n))),
		ranked: nth%2 == 0,
		// A long run has to be able to keep its faults for the end.
		faultOdds: max(2, []int{2, 4, s.turns / 2}[(nth-1)%3]),
	}
}

func (l *latencies) Choose(choice kernel.Choice) int {
	switch {
	case l.turns >= l.horizon:
		return 0
	case choice.Kind == kernel.TimerChoice:
		return l.chooseTimer(choice.Overtaken)
	case choice.Ready == nil:
		return choice.Draw(l.random, 1/float64(l.faultOdds))
	}
	pick := choice.Options - 1
	if l.ranked {
		pick = l.highest(choice.Ready)
		l.forget(choice.Ready[pick].ID())
	}
	for !l.ranked && pick > 0 && l.random.IntN(3) == 0 {
		pick--
	}
	return l.made(choice, pick)
}

func (l *latencies) chooseTimer(ready []*kernel.Task) int {
	if l.ranked && l.rank(0) < l.rank(ready[l.highest(ready)].ID()) || !l.ranked && l.random.IntN(2) == 0 {
		return 0
	}
	l.forget(0)
	return 1
}

func (l *latencies) highest(ready []*kernel.Task) (best int) {
	for i, t := range ready {
		if l.rank(t.ID()) > l.rank(ready[best].ID()) {
			best = i
		}
	}
	return best
}

func (l *latencies) rank(task int) float64 {
	if task >= len(l.ranks) {
		l.ranks = append(l.ranks, make([]float64, task+16-len(l.ranks))...)
	}
	if l.ranks[task] == 0 {
		l.ranks[task] = l.random.Float64()
	}
	return l.ranks[task]
}

func (l *latencies) forget(task int) {
	if task < len(l.ranks) {
		l.ranks[task] = 0
	}
}
