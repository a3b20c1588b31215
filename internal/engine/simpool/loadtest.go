package simpool

import (
	"cmp"
	"time"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Model says which thread of a server does what.
type Model string

// The models.
const (
	// Reactor: the loop hands a ready connection to a worker, which reads, handles and writes.
	Reactor Model = "reactor"
	// Proactor: the loop reads and hands off, a worker handles, and the loop takes over and writes.
	Proactor Model = "proactor"
	// LeaderFollower: one worker at a time waits for events, so nothing is handed off.
	LeaderFollower Model = "leader-follower"
)

// Costs is the time that a thread spends on each request, beside handling it.
type Costs struct{ Read, Write, HandOff time.Duration }

// LoadTest is simulated requests against a simulated server.
type LoadTest struct {
	Load
	// Name is by default the model.
	Name  string
	Model Model
	Costs Costs
	// Pool sizes the workers. A full queue always rejects.
	Pool        pool.Config
	Connections int
	// Handle is called as request i arrives, and returns the operation that answers it. An error
	// from Handle ends the test, while one from the operation is counted.
	Handle func(i int) (*kernel.Op, error)
	// Run, if not nil, receives the measurements.
	Run *capacity.Run
}

// LoadResult is what a load test gives.
type LoadResult struct {
	capacity.Totals
	// FirstError is that of the first request that failed, other than by a time-out.
	FirstError error
}

// server is one run of a load test.
type server struct {
	LoadTest
	*scope
	loop        eventLoop
	inbound     time.Duration // the loop's time for a request before a worker has it
	outbound    time.Duration // and after
	connections *Resources
	firstError  error
}

// Op gives a [LoadResult] when every request has been answered. It takes a turn for each request,
// and up to two more.
func (test LoadTest) Op() *kernel.Op {
	return kernel.Lazy(func(t *kernel.Task) *kernel.Op {
		s := newServer(test, t)
		finished := s.own(test.each(s.receive), func() *kernel.Op {
			result := LoadResult{s.pool.station.Totals(), s.firstError}
			result.Unstable = result.Unstable || s.loop.station != nil && s.loop.station.Totals().Unstable
			return kernel.Done(result, nil)
		})
		return kernel.Then(finished, func(_ *kernel.Task, value any, err error) *kernel.Op {
			s.loop.stop()
			return kernel.Done(value, err)
		})
	})
}

func newServer(test LoadTest, caller *kernel.Task) *server {
	k, s := caller.Kernel(), &server{LoadTest: test}
	s.Name, s.Pool.Reject = cmp.Or(s.Name, string(s.Model)), true
	station := func(name string, shape capacity.Shape) *capacity.Station {
		return cmp.Or(s.Run.Station(name, shape), capacity.NewStation(shape))
	}
	workers := newPool(k, s.Name, s.Pool, station(s.Name, shapeOf(capacity.Server, s.Pool)))
	s.scope = newScope(workers, caller, "loadTest", func() bool { return len(s.loop.queue) > 0 })
	switch s.Model {
	case Reactor:
		s.inbound = s.Costs.HandOff
	case Proactor:
		s.inbound, s.outbound = s.Costs.Read+s.Costs.HandOff, s.Costs.HandOff+s.Costs.Write
	case LeaderFollower:
	}
	if s.inbound+s.outbound > 0 {
		shape := capacity.Shape{Kind: capacity.Resource, Workers: 1}
		s.loop.meter = meter{kernel: k, object: k.NewObject("loop", s.Name+" loop", 1), station: station(s.Name+".loop", shape)}
	}
	return s
}

func (s *server) receive(_ *kernel.Task, i int) error {
	handler, err := s.Handle(i)
	if err != nil {
		return err
	}
	visit := s.pool.arrive()
	s.loop.do("request", s.inbound, func() {
		if !s.abandoned {
			s.dispatch(i, handler, visit)
		}
		s.wakeIfOver()
	})
	return nil
}

func (s *server) dispatch(i int, handler *kernel.Op, visit capacity.Job) {
	var outcome capacity.Outcome
	j := s.adopt(i, kernel.Child{Body: s.onWorker(handler), Stem: "request"}, func(_ any, err error) {
		if outcome == capacity.Failed && s.firstError == nil {
			s.firstError = err
		}
	})
	j.visit = visit
	j.leave = func(how capacity.Outcome) {
		outcome = how
		if how == capacity.Rejected || how == capacity.Cancelled {
			s.pool.leave(j.visit, how)
			return
		}
		s.loop.do("response", s.outbound, func() {
			s.pool.leave(j.visit, how)
			s.wakeIfOver()
		})
	}
	if _, err := s.pool.offer(j); err != nil {
		delete(s.jobs, i)
	}
}

// onWorker is all that a worker does for a request.
func (s *server) onWorker(handler *kernel.Op) *kernel.Op {
	spend := func(cost time.Duration) *kernel.Op {
		if cost == 0 || s.Model == Proactor {
			return kernel.Nothing
		}
		return kernel.Sleep(cost)
	}
	return kernel.AndThen(spend(s.Costs.Read), func(t *kernel.Task, _ any) *kernel.Op {
		t.Inherited = s
		return kernel.AndThen(handler, func(*kernel.Task, any) *kernel.Op { return spend(s.Costs.Write) })
	})
}

// Serving reports whether t handles a request of a load test, or was started by a task that does.
func Serving(t *kernel.Task) bool {
	if t == nil {
		return false
	}
	_, ok := t.Inherited.(*server)
	return ok
}

// Connections returns the connection pool of the load test that t works for, or nil.
func Connections(t *kernel.Task) *Resources {
	s, ok := t.Inherited.(*server)
	if !ok {
		return nil
	}
	if s.connections == nil {
		s.connections = NewResources(t.Kernel(), "connections", s.Connections, s.Run)
	}
	return s.connections
}
