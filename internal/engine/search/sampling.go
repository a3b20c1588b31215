package search

import (
	"math/rand/v2"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// site is where a task stands in the program, and what it did there.
type site struct {
	place kernel.Place
	op    string
}

func siteOf(t *kernel.Task) site {
	s := site{}
	s.op, _ = t.Action()
	if t.Place() != nil {
		s.place = *t.Place()
	}
	return s
}

// sampler gives priorities to turns, where PCT gives them to tasks, and runs the highest.
//
// By default each turn draws its own, and draws again when a turn that it races with has run. That is
// partial-order sampling (Yuan, Yang and Gu, 2018). What a turn will touch is not known until it runs,
// so it is taken to be what the last turn from the same site touched.
//
// With bySite, all turns from one site have about the same priority. A hundred tasks with the same
// code are then held back at one line as easily as a single one is.
type sampler struct {
	fairness
	random *rand.Rand
	rare   float64
	bySite bool

	sites  map[site]*siteRecord
	next   []nextTurn // by task id
	last   *kernel.Task
	lowest float64
}

type siteRecord struct {
	rank   float64
	object *kernel.Object
}

type nextTurn struct {
	from *siteRecord // nil until it has a rank
	rank float64
}

func (s *sampler) Choose(choice kernel.Choice) int {
	if s.turns >= s.horizon {
		return 0
	} else if choice.Ready == nil {
		return choice.Draw(s.random, s.rare)
	}
	var touched *kernel.Object
	if s.last != nil {
		_, touched = s.last.Action()
		s.next[s.last.ID()].from.object, s.next[s.last.ID()] = touched, nextTurn{}
	}
	best, highest := 0, s.lowest-1
	for i, t := range choice.Ready {
		next := s.nextOf(t)
		if i == choice.Running && s.spinning() {
			s.lowest--
			next.rank, next.from.rank = s.lowest, s.lowest
		} else if !s.bySite && touched != nil && next.from.object == touched {
			next.rank = s.random.Float64()
		}
		if next.rank > highest {
			best, highest = i, next.rank
		}
	}
	s.last = choice.Ready[best]
	return s.made(choice, best)
}

func (s *sampler) nextOf(t *kernel.Task) *nextTurn {
	for len(s.next) <= t.ID() {
		s.next = append(s.next, nextTurn{})
	}
	next := &s.next[t.ID()]
	if next.from != nil {
		return next
	}
	at := siteOf(t)
	if s.sites[at] == nil {
		s.sites[at] = &siteRecord{rank: s.random.Float64()}
	}
	next.from, next.rank = s.sites[at], s.random.Float64()
	if s.bySite {
		next.rank = next.from.rank + next.rank/1024
	}
	return next
}
