package sim

import (
	"slices"

	"github.com/hocket-dev/hocket/internal/kernel"
	"github.com/hocket-dev/hocket/internal/mr"
)

// Pair is a result. Its value is encoded as in package mr.
type Pair struct {
	Key   string
	Value []byte
}

// Run is the operation that runs a job and gives its []Pair, in byte order of keys. It takes one turn
// for each instant at which something happens.
func Run(options Options) *kernel.Op {
	return kernel.Lazy(func(t *kernel.Task) *kernel.Op {
		k := t.Kernel()
		object := k.NewObject(mr.ObjectType, "workers", options.Workers)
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

// takeTurn gives the pairs if the job is done, and otherwise waits for its next event and gives nil.
func (s *simulation) takeTurn(t *kernel.Task) {
	before := s.now
	over, err := s.step()
	if over {
		s.journal.Close(s.now)
		t.Return(s.pairs(err))
		return
	}
	k := t.Kernel()
	timer := k.After(s.now-before, func() { t.Return(nil, nil) })
	t.Wait(kernel.Wait{For: "its map/reduce job", Due: k.Now() + s.now - before, Abort: func() {
		timer.Stop()
		s.journal.Close(s.now)
	}})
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
