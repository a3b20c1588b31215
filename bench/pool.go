package main

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/alitto/pond/v2"
	"github.com/panjf2000/ants/v2"

	"github.com/hocket-dev/hocket/core/pool"
)

func init() { register("pool", benchPool) }

const (
	poolJobs    = 400_000
	poolWorkers = 8
	poolQueue   = 10_000
)

// poolRival starts a pool. Each call of submit hands it one job that calls count, and finish waits
// for all of them.
type poolRival func(count func()) (submit, finish func() error)

func hocketPool(count func()) (submit, finish func() error) {
	p := pool.New(pool.Config{Workers: poolWorkers, Queue: poolQueue})
	job := func(context.Context) error { count(); return nil }
	return func() error { return p.Go(context.Background(), job) }, p.Close
}

func pondPool(options ...pond.Option) poolRival {
	return func(count func()) (submit, finish func() error) {
		p := pond.NewPool(poolWorkers, options...)
		return func() error { return p.Go(count) }, func() error { p.StopAndWait(); return nil }
	}
}

// antsPool has no queue to size: ants blocks a submitter until a worker is free.
func antsPool(count func()) (submit, finish func() error) {
	p, err := ants.NewPool(poolWorkers)
	if err != nil {
		panic(err)
	}
	return func() error { return p.Submit(count) }, func() error { return p.ReleaseContext(context.Background()) }
}

// drive pushes poolJobs empty jobs through a fresh pool, and checks that each one ran.
func (rival poolRival) drive(submitters int) func() error {
	return func() error {
		var ran atomic.Int64
		var group sync.WaitGroup
		submit, finish := rival(func() { ran.Add(1) })
		for range submitters {
			group.Go(func() {
				for i := 0; i < poolJobs/submitters && submit() == nil; i++ {
				}
			})
		}
		group.Wait()
		if err := finish(); err != nil {
			return err
		}
		if ran.Load() != poolJobs {
			return fmt.Errorf("%d of %d jobs ran", ran.Load(), poolJobs)
		}
		return nil
	}
}

// benchPool pushes empty jobs through each pool in turn, and takes the median of seven rounds.
func benchPool(r *report) error {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if err := poolRival(hocketPool).drive(1)(); err != nil {
		return err
	}
	runtime.ReadMemStats(&after)
	allocations := after.Mallocs - before.Mallocs
	r.note(fmt.Sprintf("allocations for a new pool and %d jobs", poolJobs), float64(allocations), "")
	r.atMost("allocations for each job, counted as `go test -benchmem` does", float64(allocations/poolJobs), 0, "")

	for _, submitters := range []int{1, 16} {
		seconds, err := medians(7,
			poolRival(hocketPool).drive(submitters),
			pondPool().drive(submitters),
			pondPool(pond.WithQueueSize(poolQueue)).drive(submitters),
			poolRival(antsPool).drive(submitters))
		if err != nil {
			return err
		}
		label := fmt.Sprintf("submitters %d: ", submitters)
		r.note(label+"an empty job", seconds[0]*1e9/poolJobs, "ns")
		r.atLeast(label+"speed against pond's Go, unbounded queue", seconds[1]/seconds[0], 1, "×")
		r.atLeast(label+"speed against pond's Go, same queue", seconds[2]/seconds[0], 1, "×")
		r.atLeast(label+"speed against ants", seconds[3]/seconds[0], 3, "×")
	}
	return nil
}
