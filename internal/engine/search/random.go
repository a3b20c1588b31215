package search

import (
	"math/rand/v2"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// priorities runs the ready task of the highest priority. Priorities are random, and the running
// task drops to the lowest at a few points. If the points are d-1 random turns, this is PCT
// (Burckhardt et al., 2010), which finds a bug that needs d orderings with a chance that does not
// fall with the number of schedules.
type priorities struct {
	fairness
	random *rand.Rand
	ranks  []float64 // by task id
	lowest float64
	// drops says whether the task that just performed op loses its priority.
	drops func(op string) bool
	// rare is the chance of a fault or an early timer, wherever one is possible.
	rare float64
}

// randomChooser returns the strategy of the nth random run. The mix is a function of n alone.
func randomChooser(n uint64, s scale) kernel.Chooser {
	random := rand.New(rand.NewPCG(n, 0x706374))
	if n%16 == 15 { // now and then, let a loop go on for much longer
		s.patience = min(s.patience<<random.IntN(8), max(s.maxTurns/16, 1))
	}
	p := &priorities{fairness: s.fairness(0), random: random, rare: 1 / float64(int(4)<<(n/5%4))}
	switch n % 5 {
	case 0:
		p.drops = p.atRandomTurns(s)
	case 1:
		p.drops = p.afterSomeOperations()
	case 3, 4:
		return &sampler{fairness: p.fairness, random: random, rare: p.rare, bySite: n%5 == 3, sites: map[site]*siteRecord{}}
	default:
		// A random walk, from short strides to long ones.
		chance := 1 / float64(int(1)<<random.IntN(5))
		return &walk{fairness: p.fairness, random: random, chance: chance, rare: p.rare}
	}
	return p
}

func (p *priorities) atRandomTurns(s scale) func(string) bool {
	// Another schedule may be much longer than the first, above all if a task spins.
	span := s.turns << p.random.IntN(3)
	turns := map[int]bool{}
	for range 1 + p.random.IntN(5) {
		turns[p.random.IntN(span)] = true
	}
	return func(string) bool { return turns[p.turns] }
}

// afterSomeOperations picks kinds of operation rather than turns. Stopping every task after its
// lock, or after its read, is one draw here, and one draw for each task in PCT.
func (p *priorities) afterSomeOperations() func(string) bool {
	chances := map[string]float64{}
	return func(op string) bool {
		chance, known := chances[op]
		if !known {
			chance = [...]float64{0, 0, 0, 0.5, 1, 1}[p.random.IntN(6)]
			chances[op] = chance
		}
		return p.random.Float64() < chance
	}
}

func (p *priorities) Choose(choice kernel.Choice) int {
	if p.turns >= p.horizon {
		return 0
	}
	if choice.Ready == nil {
		return choice.Draw(p.random, p.rare)
	}
	if choice.Running >= 0 && (p.spinning() || p.drops(choice.LastOp)) {
		p.lowest--
		*p.rank(choice.Ready[choice.Running]) = p.lowest
	}
	best, highest := 0, p.lowest-1
	for i, t := range choice.Ready {
		if rank := *p.rank(t); rank > highest {
			best, highest = i, rank
		}
	}
	return p.made(choice, best)
}

func (p *priorities) rank(t *kernel.Task) *float64 {
	for len(p.ranks) <= t.ID() {
		p.ranks = append(p.ranks, p.random.Float64())
	}
	return &p.ranks[t.ID()]
}

// walk goes over to a random task with the same chance at every turn.
type walk struct {
	fairness
	random       *rand.Rand
	chance, rare float64
}

func (w *walk) Choose(choice kernel.Choice) int {
	if w.turns < w.horizon && choice.Ready == nil {
		return choice.Draw(w.random, w.rare)
	}
	if w.turns < w.horizon && (choice.Running < 0 || w.random.Float64() < w.chance) {
		return w.made(choice, w.random.IntN(choice.Options))
	}
	return w.made(choice, w.usual(choice))
}
