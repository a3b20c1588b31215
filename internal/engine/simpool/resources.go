package simpool

import (
	"cmp"
	"errors"

	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Resources lends out numbered items, each to one task at a time.
type Resources struct {
	meter
	permits *kernel.Semaphore
	count   int
	// Items from unused on have never been lent. Those that came back are lent after them, oldest first.
	unused   int
	returned []int
	present  int // borrowers, and those who wait
}

// NewResources returns count free items, measured into run if that is not nil.
func NewResources(k *kernel.Kernel, name string, count int, run *capacity.Run) *Resources {
	permits := k.NewSemaphore(name, count)
	station := run.Station(cmp.Or(name, "resources"), capacity.Shape{Kind: capacity.Resource, Workers: count})
	return &Resources{meter: meter{kernel: k, object: permits.Object, station: station}, permits: permits, count: count}
}

// With waits for an item, numbered from 0, performs its body, and gives it back however that ends.
// Taking and giving back are a turn each.
func (r *Resources) With(body func(item int) *kernel.Op) *kernel.Op {
	return kernel.Lazy(func(*kernel.Task) *kernel.Op {
		visit := r.arrive()
		r.present++
		r.setPresent(r.present, r.count)
		return kernel.Then(r.permits.Acquire(), func(t *kernel.Task, _ any, err error) *kernel.Op {
			if err != nil {
				r.depart(visit, capacity.Cancelled)
				return kernel.Done(nil, err)
			}
			item := r.take()
			r.occupy(&visit, item+1, t)
			use := kernel.Lazy(func(*kernel.Task) *kernel.Op { return body(item) })
			return kernel.Then(use, func(_ *kernel.Task, value any, err error) *kernel.Op {
				r.returned = append(r.returned, item)
				r.vacate(item+1, outcomeOf(err))
				r.depart(visit, outcomeOf(err))
				return kernel.AndThen(r.permits.Release(), func(*kernel.Task, any) *kernel.Op { return kernel.Done(value, err) })
			})
		})
	})
}

func (r *Resources) take() int {
	r.object.Touch()
	if r.unused < r.count {
		r.unused++
		return r.unused - 1
	}
	item := r.returned[0]
	r.returned = r.returned[1:]
	return item
}

func (r *Resources) depart(visit capacity.Job, outcome capacity.Outcome) {
	r.leave(visit, outcome)
	r.present--
	r.setPresent(r.present, r.count)
}

func outcomeOf(err error) capacity.Outcome {
	switch {
	case err == nil:
		return capacity.Done
	case errors.Is(err, kernel.ErrUnwind):
		return capacity.Cancelled
	}
	return capacity.Failed
}
