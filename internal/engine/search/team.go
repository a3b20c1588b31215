package search

import "github.com/hocket-dev/hocket/internal/engine/team"

// batchTurns bounds the turns of the runs that a helper is sent at once, so that long runs go one by one.
const batchTurns = 20_000

// errand is a trial as it is sent to a helper: a schedule to follow, or else the number of a random one.
type errand struct {
	follower *follower
	random   int
}

// receipt is a helper's answer to an errand. A run that failed is left out, and the lead repeats it.
type receipt struct {
	follower *follower
	run      *run
}

// lead is [search.work] for the lead of a team. The runs count in their order, whoever made them, so
// the report is that of a search on one core.
func (s *search) lead() {
	const depth = 2
	// The helpers share the runs that can be planned ahead.
	s.order.lookAhead = window + window/3
	size := max(1, min(s.order.lookAhead/(depth*len(s.options.Team.Peers)), batchTurns/s.scale.turns))
	s.options.Team.Lead(team.Work{
		Depth: depth,
		Next:  func() *team.Job { return s.batch(size) },
		Alone: func() { s.runHere(s.order.take()) },
		Over:  func() bool { return s.stopped(true) != nil },
	})
}

func (s *search) runHere(next *slot) {
	if r := s.perform(next.trial, true); r != nil {
		s.deliver(next, r)
	}
}

func (s *search) batch(size int) *team.Job {
	var slots []*slot
	var errands []errand
	for len(slots) < size {
		next := s.order.take()
		if next == nil {
			break
		}
		follows, _ := next.chooser.(*follower)
		slots, errands = append(slots, next), append(errands, errand{follows, next.random})
	}
	if len(slots) == 0 {
		return nil
	}
	return &team.Job{Request: team.Pack(nil, &s.scale, &errands), Answered: func(answer []byte) bool {
		var receipts []receipt
		team.Unpack(answer, &receipts)
		for i, r := range receipts {
			if r.run == nil {
				s.runHere(slots[i])
				continue
			}
			if sent := errands[i].follower; sent != nil {
				r.follower.prefix = sent.prefix
				*sent = *r.follower
			}
			s.deliver(slots[i], r.run)
		}
		return true
	}}
}

// help makes the runs that the lead sends.
func (s *search) help() {
	s.options.Team.Help(func(request []byte, answer func([]byte)) {
		var errands []errand
		team.Unpack(request, &s.scale, &errands)
		receipts, random := make([]receipt, len(errands)), s.newOrder().random
		for i, e := range errands {
			t := &trial{chooser: e.follower}
			if e.follower == nil {
				t = random(e.random)
			}
			r := s.perform(t, true)
			if e.follower != nil {
				e.follower.prefix = nil
			}
			if r != nil && r.Failure == nil {
				receipts[i] = receipt{e.follower, r}
			}
		}
		answer(team.Pack(nil, &receipts))
	}, func() bool { return s.stopped(true) != nil })
}
