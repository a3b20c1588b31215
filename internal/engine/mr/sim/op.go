package sim

import (
	"fmt"
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/mr"
)

// Pair is a result. Its value is encoded as in package mr.
type Pair struct {
	Key   string
	Value []byte
}

// Run is the operation that runs a job and gives its []Pair, in byte order of keys. It takes one turn
// for each instant after the start at which something happens, so that a debugger can stop there.
func Run(options Options) *kernel.Op {
	return kernel.Lazy(func(t *kernel.Task) *kernel.Op {
		k := t.Kernel()
		object := k.NewObject(mr.ObjectType, "worker", options.Workers)
		var journal *mr.Journal
		if k.Tracing() {
			journal = &mr.Journal{Object: object.ID(), Write: k.Emit}
		}
		s, err := start(options, journal)
		if err != nil {
			return kernel.Done(nil, err)
		}
		return s.loop(&kernel.Op{Name: "mapReduce", Object: object, Do: s.takeTurn})
	})
}

func (s *simulation) loop(turn *kernel.Op) *kernel.Op {
	return kernel.AndThen(turn, func(_ *kernel.Task, pairs any) *kernel.Op {
		if pairs == nil {
			return s.loop(turn)
		}
		return kernel.Done(pairs, nil)
	})
}

// takeTurn waits for the next event. It gives the pairs if that ends the job, and otherwise nil.
func (s *simulation) takeTurn(t *kernel.Task) {
	if s.now == 0 && s.settle(t) {
		return
	}
	k, next := t.Kernel(), s.nextEvent()
	timer := k.After(next-s.now, func() {
		s.now = next
		if !s.settle(t) {
			t.Return(nil, nil)
		}
	})
	progress := s.coordinator.Progress()
	what := fmt.Sprintf("the %ss (%d of %d done)", progress.Phase, progress.Done, progress.Tasks)
	t.Wait(kernel.Wait{For: what, Due: k.Now() + next - s.now, Abort: func() {
		timer.Stop()
		s.journal.Close(s.now)
	}})
}

// settle takes a step and, if the job is then over, gives t its outcome.
func (s *simulation) settle(t *kernel.Task) bool {
	over, err := s.step()
	if over {
		s.journal.Close(s.now)
		t.Return(s.pairs(err))
	}
	return over
}

func (s *simulation) pairs(failure error) (pairs []Pair, err error) {
	if failure != nil {
		return nil, failure
	}
	err = s.coordinator.Output().Each(s.ctx, &s.store, mr.DefaultMemory, func(key, value []byte) error {
		pairs = append(pairs, Pair{string(key), slices.Clone(value)})
		return nil
	})
	return pairs, err
}
