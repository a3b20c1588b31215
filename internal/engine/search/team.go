package search

import (
	"encoding/binary"
	"math"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/team"
)

// batchTurns bounds the turns of the runs that a helper is sent at once, so that long runs go one by one.
const batchTurns = 20_000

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
	r := s.attempt(next.trial, true)
	if r != nil {
		s.deliver(next, r)
	}
}

// takeMany gives up to size runs that a helper could make. It makes the others that it meets.
func (s *search) takeMany(size int) (slots []*slot) {
	for len(slots) < size && s.stopped(true) == nil {
		next := s.order.take()
		switch {
		case next == nil:
			return slots
		case next.observer != nil || next.probed != nil:
			s.runHere(next)
		default:
			slots = append(slots, next)
		}
	}
	return slots
}

func (s *search) batch(size int) *team.Job {
	slots := s.takeMany(size)
	// Between two reduced runs there are so few others that sending them takes longer than making them.
	for len(slots) > 0 && len(slots) < size/4 {
		for _, next := range slots {
			s.runHere(next)
		}
		slots = s.takeMany(size)
	}
	if len(slots) == 0 {
		return nil
	}
	var requests []runRequest
	for _, next := range slots {
		requests = append(requests, requestFor(next.trial))
	}
	return &team.Job{Request: team.Encode(append(s.scale.fields(), requests)...), Answered: func(answer []byte) bool {
		var replies []*runReply
		team.Decode(answer, &replies)
		for i, reply := range replies {
			if reply == nil {
				s.runHere(slots[i])
			} else {
				s.deliver(slots[i], reply.run(slots[i].trial))
			}
		}
		return true
	}}
}

// help makes the runs that the lead sends. It gives no reply for one that fails, and the lead repeats that.
func (s *search) help() {
	s.options.Team.Help(func(message []byte, answer func([]byte)) {
		var requests []runRequest
		team.Decode(message, append(s.scale.fields(), &requests)...)
		replies := make([]*runReply, len(requests))
		for i, request := range requests {
			t := request.trial(s.scale, s.randomTrial)
			r := s.perform(t, true)
			if r != nil && r.Failure == nil {
				replies[i] = replyFor(t, r)
			}
		}
		answer(team.Encode(replies))
	}, func() bool { return s.stopped(true) != nil })
}

func (s *scale) fields() []any { return []any{&s.turns, &s.patience, &s.maxTurns, &s.events} }

// runRequest is a trial as it is sent to a helper: the number of a random run, or else a prefix to follow.
type runRequest struct {
	Random, Seed int
	Prefix       []byte
	Last         int32
}

func requestFor(t *trial) runRequest {
	if f, ok := t.chooser.(*follower); ok {
		return runRequest{Prefix: encodePoints(f.prefix), Last: f.last, Seed: t.seed}
	}
	return runRequest{Random: t.random}
}

func (r runRequest) trial(s scale, random func(int) *trial) *trial {
	if r.Random > 0 {
		return random(r.Random)
	}
	prefix := decodePoints(r.Prefix)
	return &trial{chooser: &follower{fairness: s.fairness(len(prefix)), prefix: prefix, last: r.Last}, seed: r.Seed}
}

// runReply is a run as it comes back from a helper, with what its follower noticed.
type runReply struct {
	Ending
	Points                                []byte
	Shape                                 shape
	Seed                                  uint64
	Turns, Cost, Faults, Early, TurnLimit int
	Events, Void, Strayed, Spun           bool
}

func replyFor(t *trial, r *run) *runReply {
	reply := &runReply{
		Ending: r.Ending, Points: encodePoints(r.points), Shape: r.shape, Seed: r.seed, Events: r.events, Void: r.void,
		Turns: r.turns, Cost: r.cost, Faults: r.faults, Early: r.timers, TurnLimit: r.maxTurns,
	}
	if f, ok := t.chooser.(*follower); ok {
		reply.Strayed, reply.Spun = f.strayed, f.spun
	}
	return reply
}

// run gives the run, and leaves t as if it had been made here.
func (r *runReply) run(t *trial) *run {
	if f, ok := t.chooser.(*follower); ok {
		f.strayed, f.spun = r.Strayed, r.Spun
	}
	recorder := &Recorder{
		points: decodePoints(r.Points), shape: r.Shape, events: r.Events, limit: math.MaxInt,
		turns: r.Turns, cost: r.Cost, faults: r.Faults, timers: r.Early,
	}
	return &run{Recorder: recorder, Ending: r.Ending, seed: r.Seed, maxTurns: r.TurnLimit, void: r.Void}
}

// encodePoints gives varints, since the lead would spend most of its time on reading points from JSON.
func encodePoints(points []point) (data []byte) {
	for _, p := range points {
		for _, n := range [...]int32{p.pick, p.options, p.running, p.task, int32(p.unusual), int32(p.kind)} {
			data = binary.AppendVarint(data, int64(n))
		}
	}
	return data
}

func decodePoints(data []byte) (points []point) {
	next := func() int32 {
		n, size := binary.Varint(data)
		data = data[size:]
		return int32(n)
	}
	for len(data) > 0 {
		points = append(points, point{next(), next(), next(), next(), kernel.OptionSet(next()), kernel.ChoiceKind(next())})
	}
	return points
}
