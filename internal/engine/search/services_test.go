package search

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/testenv/property"
)

// modelStatement reads or writes a key. A client skips it if its last read gave unless.
type modelStatement struct {
	key, unless int
	writes      bool
}

// modelStore is a run of clients against a store of numbers.
type modelStore struct {
	service *kernel.Service
	clients [][]modelStatement
	values  [3]int
	seen    [][]int
	next    []int
	// replies is memory that the clients share.
	replies []int
}

func (m *modelStore) send(client int) {
	for ; m.next[client] < len(m.clients[client]); m.next[client]++ {
		statement, seen := m.clients[client][m.next[client]], m.seen[client]
		if len(seen) > 0 && seen[len(seen)-1] == statement.unless {
			continue
		}
		access := kernel.Access{Key: kernel.DataKey(int64(statement.key)), Mode: kernel.Read}
		if statement.writes {
			access.Mode = kernel.Write
		}
		m.service.Send(kernel.Request{Name: "statement", Handler: m, Tag: client}).Declare(access)
		return
	}
}

func (m *modelStore) Arrive(c *kernel.RemoteCall) {
	statement := m.clients[c.Tag][m.next[c.Tag]]
	if statement.writes {
		m.values[statement.key] = c.Tag + 1
	}
	c.Answer(m.values[statement.key], nil)
}

func (m *modelStore) Deliver(c *kernel.RemoteCall, value any, _ error) {
	m.seen[c.Tag] = append(m.seen[c.Tag], value.(int))
	m.replies = append(m.replies, c.Tag)
	m.next[c.Tag]++
	m.send(c.Tag)
}

func modelProgram(clients [][]modelStatement, sharesMemory bool) Program {
	return func(attempt Attempt) Ending {
		k := kernel.New(kernel.Options{Chooser: attempt.Chooser, MaxTurns: attempt.MaxTurns})
		m := &modelStore{clients: clients, seen: make([][]int, len(clients)), next: make([]int, len(clients))}
		m.service = k.NewService("store", kernel.ServiceOptions{Within: kernel.Never, Protocol: "model"})
		for client := range clients {
			m.send(client)
		}
		failure := k.Run()
		outcome := fmt.Sprint(m.values, m.seen)
		if sharesMemory {
			outcome += fmt.Sprint(m.replies)
		}
		return Ending{Failure: failure, Outcome: strconv.Quote(outcome), Facts: k.Facts()}
	}
}

func drawClients(t *rapid.T, most int) [][]modelStatement {
	statement := rapid.Custom(func(t *rapid.T) modelStatement {
		return modelStatement{rapid.IntRange(0, 2).Draw(t, "key"), rapid.IntRange(0, 5).Draw(t, "unless"), rapid.Bool().Draw(t, "writes")}
	})
	return rapid.SliceOfN(rapid.SliceOfN(statement, 1, most), 2, 3).Draw(t, "clients")
}

// everySchedule gives the outcomes of all the schedules of a lineUp that cost up to bound.
// With prompt, no reply is late.
func everySchedule(program Program, bound int, prompt bool) []string {
	found := map[string]bool{}
	var visit func(s *schedule)
	visit = func(s *schedule) {
		w := &lineUp{decide: s.follow}
		found[program(Attempt{Chooser: w}).Outcome] = true
		from := 0
		if len(s.steps) > 0 {
			from = s.steps[len(s.steps)-1].index + 1
		}
		for i := from; i < len(w.decisions) && s.cost < bound; i++ {
			d := w.decisions[i]
			for pick := 1; pick < d.options && (!prompt || d.line[0].arrival); pick++ {
				visit(s.with(i, pick, d))
			}
		}
	}
	visit(&schedule{})
	return slices.Sorted(maps.Keys(found))
}

func TestTheOrdersOfStatementsGiveEveryOutcome(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		program := modelProgram(drawClients(t, 3), false)
		found := map[string]bool{}
		for o := (&orders{}); !o.finished; {
			w := &lineUp{decide: o.begin()}
			found[program(Attempt{Chooser: w}).Outcome] = true
			w.finish()
			o.advance(w.decisions)
		}
		got, want := slices.Sorted(maps.Keys(found)), everySchedule(program, math.MaxInt, true)
		if !slices.Equal(got, want) {
			t.Fatalf("got %v\nwant %v", got, want)
		}
	})
}

func TestABoundOnServicesLeavesOutNoOutcome(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		program := modelProgram(drawClients(t, 4), true)
		bound := rapid.IntRange(0, 3).Draw(t, "bound")
		var got []string
		for _, outcome := range OnServices(context.Background(), program, Options{Preemptions: &bound}).Outcomes {
			got = append(got, string(outcome.Value))
		}
		want := everySchedule(program, bound, false)
		if !slices.Equal(got, want) {
			t.Fatalf("got %v\nwant %v", got, want)
		}
	})
}

func TestStatementsOnKeysOfTheirOwnTakeOneOrder(t *testing.T) {
	clients := make([][]modelStatement, 3)
	for i := range clients {
		clients[i] = slices.Repeat([]modelStatement{{key: i, unless: -1, writes: true}}, 6)
	}
	o := &orders{}
	w := &lineUp{decide: o.begin()}
	modelProgram(clients, false)(Attempt{Chooser: w})
	w.finish()
	o.advance(w.decisions)
	if !o.finished {
		t.Error("another order is planned")
	}
}
