package simpool

import (
	"math/rand/v2"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/exact"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Load is a stream of arrivals: Poisson, unless At is set.
type Load struct {
	PerSecond float64
	Count     int
	// At gives the time of each arrival from the start, in rising order.
	At func(i int) time.Duration
	// Random is the program's source of numbers in [0, 1). The stream draws one, as the seed of its
	// own, so a seed gives the same arrivals whatever else a change of settings makes the program draw.
	Random func() float64
}

// Arrivals starts a task at each arrival, and is done when it has started the last. It takes one
// turn for each, and one more.
func Arrivals(load Load, child func(i int) kernel.Child) *kernel.Op {
	return load.each(func(t *kernel.Task, i int) error {
		c := child(i)
		t.Kernel().Spawn(c.Body, kernel.TaskOptions{Stem: c.Stem, Daemon: t.Daemon()})
		return nil
	})
}

// each calls arrive at every arrival, until it fails. The last arrival is followed by one more turn,
// so that what it started is queued before the caller.
func (l Load) each(arrive func(t *kernel.Task, i int) error) *kernel.Op {
	return kernel.Lazy(func(t *kernel.Task) *kernel.Op {
		k, i := t.Kernel(), 0
		// Arrivals keep to their schedule even if a real clock wakes the task late.
		start, at := k.Now(), l.At
		if at == nil {
			at = l.poisson(kernel.Never - start)
		}
		var next func() *kernel.Op
		arrived := func(t *kernel.Task, _ any) *kernel.Op {
			if err := arrive(t, i); err != nil {
				return kernel.Done(nil, err)
			}
			i++
			return next()
		}
		next = func() *kernel.Op {
			if i == l.Count {
				return kernel.Yield
			}
			return kernel.AndThen(kernel.Sleep(max(0, start+at(i)-k.Now())), arrived)
		}
		return next()
	})
}

// poisson gives the time of the next arrival at each call, always below limit.
func (l Load) poisson(limit time.Duration) func(int) time.Duration {
	gaps, at := rand.New(rand.NewPCG(uint64(l.Random()*(1<<53)), 0x6172726976616c)), time.Duration(0)
	return func(int) time.Duration {
		at += time.Duration(min(-exact.Log(1-gaps.Float64())*1e9/l.PerSecond, float64((limit-at)/2)))
		return at
	}
}
