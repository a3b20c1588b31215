package simpool

import (
	"math/rand/v2"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/exact"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Load is a stream of Poisson arrivals.
type Load struct {
	PerSecond float64
	Count     int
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
		gaps := rand.New(rand.NewPCG(uint64(l.Random()*(1<<53)), 0x6172726976616c))
		// Arrivals keep to their schedule even if a real clock wakes the task late.
		due := k.Now()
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
			due += time.Duration(min(-exact.Log(1-gaps.Float64())*1e9/l.PerSecond, float64((kernel.Never-due)/2)))
			return kernel.AndThen(kernel.Sleep(max(0, due-k.Now())), arrived)
		}
		return next()
	})
}
