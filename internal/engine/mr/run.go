package mr

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
)

const tickEvery = 100 * time.Millisecond

// Plan is a job to run on the real clock.
type Plan struct {
	Settings
	Rules tracker.Config
	// Workers is the number of attempts that may be under way at once.
	Workers int
	// Usable, if set, says how many of them may take new attempts now, for a job that workers join
	// and leave. It is called often, from the goroutine of [Run].
	Usable func() int
	Store  shuffle.Store
	// Split calls add with each split, in order. add blocks while enough are waiting.
	Split func(ctx context.Context, add func(Split) error) error
	// Do makes an attempt, here or anywhere, and should return soon after ctx is done. Calls for
	// one order.Worker never overlap. Each call of heartbeat, from any goroutine, says that the
	// attempt lives and how far it has got. An error that wraps [tracker.ErrLost] counts as lost.
	Do func(ctx context.Context, order Order, heartbeat func(fraction float64)) (Result, error)
	// Journal and Progress are optional. They are called from the goroutine of [Run].
	Journal  *Journal
	Progress func(Progress)
}

// Progress is how far the current phase has got.
type Progress struct {
	Phase tracker.Phase
	// Done counts finished Tasks. While the input is being split, Tasks grows.
	Done, Tasks int
	// Fraction is of the work of those Tasks.
	Fraction float64
}

// slot is the driver's side of one worker.
type slot struct {
	// stop is nil while no call of Do is under way.
	stop     context.CancelFunc
	attempt  tracker.Attempt
	beat     atomic.Bool
	fraction atomic.Uint64
}

type report struct {
	attempt tracker.Attempt
	result  Result
	err     error
}

type driver struct {
	Plan
	coordinator *Coordinator
	start       time.Time
	slots       []slot
	reports     chan report
	goroutines  sync.WaitGroup
	// cut and mapped are the sizes of all splits so far, and of those that are done.
	cut, mapped int64
}

// Run blocks until the job has ended and every call of plan.Split and plan.Do has returned.
func Run(ctx context.Context, plan Plan) (Output, error) {
	d := &driver{
		Plan: plan, start: time.Now(), slots: make([]slot, plan.Workers), reports: make(chan report, plan.Workers),
		coordinator: NewCoordinator(plan.Rules, plan.Settings, plan.Workers, plan.Store, plan.Journal),
	}
	err := d.drive(ctx)
	d.goroutines.Wait()
	d.Journal.Close(d.now())
	for len(d.reports) > 0 {
		removeSpills(ctx, d.Store, (<-d.reports).result.Spills)
	}
	if err != nil {
		return Output{}, err
	}
	return d.coordinator.Output(), nil
}

func (d *driver) now() time.Duration { return time.Since(d.start) }

func (d *driver) drive(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	splits, splitErr := d.startSplitting(ctx)
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		if over, err := d.coordinator.Over(); over {
			return err
		}
		d.assign(ctx)
		wanted := splits
		if d.coordinator.rules.Waiting() >= max(1, d.usable()) {
			wanted = nil // streamed input takes room in the store, so read only a little ahead
		}
		select {
		case split := <-wanted:
			d.coordinator.AddSplit(split, d.now())
			d.cut += split.Size
		case err := <-splitErr:
			if err != nil && ctx.Err() == nil {
				return err
			}
			d.coordinator.Seal()
		case report := <-d.reports:
			d.settle(ctx, report)
		case <-ticker.C:
			d.tick()
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

func (d *driver) startSplitting(ctx context.Context) (<-chan Split, <-chan error) {
	splits, ended := make(chan Split), make(chan error, 1)
	d.goroutines.Go(func() {
		ended <- d.Split(ctx, func(split Split) error {
			select {
			case splits <- split:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	return splits, ended
}

func (d *driver) usable() int {
	if d.Usable == nil {
		return d.Workers
	}
	return min(d.Workers, d.Usable())
}

func (d *driver) assign(ctx context.Context) {
	for worker := range d.usable() {
		s := &d.slots[worker]
		if s.stop != nil {
			continue
		}
		d.coordinator.Heartbeat(worker, d.now())
		order, ok := d.coordinator.Assign(worker, d.now())
		if !ok {
			continue
		}
		attemptCtx, stop := context.WithCancel(ctx)
		s.stop, s.attempt = stop, order.Attempt
		s.fraction.Store(0)
		d.goroutines.Go(func() {
			result, err := d.Do(attemptCtx, order, func(fraction float64) {
				s.beat.Store(true)
				s.fraction.Store(math.Float64bits(fraction))
			})
			d.reports <- report{order.Attempt, result, err}
		})
	}
}

func (d *driver) settle(ctx context.Context, r report) {
	s := &d.slots[r.attempt.Worker]
	s.stop()
	s.stop = nil
	if ctx.Err() != nil {
		return
	}
	counts, rivals := d.coordinator.Report(ctx, r.attempt, r.result, r.err, d.now())
	d.abandon(rivals)
	if counts && r.attempt.Phase == tracker.Map {
		d.mapped += d.coordinator.splits[r.attempt.Index].Size
	}
}

func (d *driver) abandon(attempts []tracker.Attempt) {
	for _, attempt := range attempts {
		d.slots[attempt.Worker].stop()
		d.slots[attempt.Worker].attempt = tracker.Attempt{}
	}
}

func (d *driver) tick() {
	for worker := range d.slots {
		if s := &d.slots[worker]; s.beat.Swap(false) || s.stop == nil {
			d.coordinator.Heartbeat(worker, d.now())
		}
	}
	d.abandon(d.coordinator.Expire(d.now()))
	if d.Progress != nil {
		d.Progress(d.progress())
	}
}

func (d *driver) progress() Progress {
	c := d.coordinator
	p, done, total := c.Progress(), float64(d.mapped), float64(d.cut)
	if p.Phase == tracker.Reduce {
		done, total = float64(p.Done), float64(p.Tasks)
	}
	for i := range d.slots {
		if s := &d.slots[i]; s.stop != nil && s.attempt.Phase == p.Phase && !s.attempt.Backup {
			weight := 1.0
			if p.Phase == tracker.Map {
				weight = float64(c.splits[s.attempt.Index].Size)
			}
			done += weight * math.Float64frombits(s.fraction.Load())
		}
	}
	p.Fraction = done / max(total, 1)
	return p
}
