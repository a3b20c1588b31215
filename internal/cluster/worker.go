package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/parallel"
)

// Executors gives what runs commands in a shell, as parallel.Local does.
type Executors func(shell string, env ...string) parallel.Executor

// WorkerOptions says how a worker works.
type WorkerOptions struct {
	Slots int
	// TempDir takes a map/reduce attempt's temporary data; by default $TMPDIR.
	TempDir string
	// Say gets lines about trouble, and Log, if set, a line for each attempt that ends.
	Say, Log func(line string)
	// Local, if set, stands in for parallel.Local.
	Local Executors
	// run, if set, is the only one to work on.
	run int64
}

// Worker makes attempts for a broker until it is told to stop.
type Worker struct {
	WorkerOptions
	broker   *broker.Broker
	identity broker.Worker
	slots    slots
	leases   *leases
	settler  *settler
	finished atomic.Int64

	// taking ends when the worker drains, and working when it aborts.
	taking, working context.Context
	drain           context.CancelFunc
	abort           context.CancelCauseFunc
	done            chan struct{}

	mutex sync.Mutex
	runs  map[int64]attempter
	// warned has the warnings that this worker has given.
	warned sync.Map
	// conducted has the runs that this worker has taken over.
	conducted  sync.Map
	conductors sync.WaitGroup
}

// attempter makes one attempt of a run, in a slot counted from 1, and returns its report. If ctx
// ends first, the outcome is Returned.
type attempter func(ctx context.Context, attempt broker.Attempt, slot int) (broker.Outcome, []byte)

var errAborted = errors.New("the worker is stopping")

// StartWorker registers a worker and sets it going. ctx bounds only the start.
func StartWorker(ctx context.Context, b *broker.Broker, options WorkerOptions) (*Worker, error) {
	host, _ := os.Hostname() // the ID tells workers apart
	w := &Worker{
		WorkerOptions: options, broker: b, leases: newLeases(b), done: make(chan struct{}), runs: map[int64]attempter{},
		identity: broker.Worker{Host: cmp.Or(host, "unknown"), PID: os.Getpid(), Slots: min(options.Slots, broker.MostSlots), Run: options.run},
	}
	if w.Local == nil {
		w.Local = parallel.Local
	}
	if err := b.Register(ctx, &w.identity); err != nil {
		return nil, err
	}
	w.working, w.abort = context.WithCancelCause(context.Background())
	w.taking, w.drain = context.WithCancel(w.working)
	w.settler = startSettler(w.working, b)
	finish, err := b.Consume(ctx, w.taking, w.identity, w)
	if err != nil {
		w.settler.stop()
		return nil, err
	}
	go w.live(finish)
	return w, nil
}

// Name is how records and traces name the worker.
func (w *Worker) Name() string { return w.identity.Name() }

// Drain lets the attempts in hand finish, and takes no more.
func (w *Worker) Drain() { w.drain() }

// Draining is closed once the worker takes no more attempts, whoever asked for that.
func (w *Worker) Draining() <-chan struct{} { return w.taking.Done() }

// Abort stops the attempts in hand and gives them back, which does not count against their jobs.
func (w *Worker) Abort() { w.abort(errAborted) }

// Done is closed when the worker is gone.
func (w *Worker) Done() <-chan struct{} { return w.done }

// Err says why a worker that is gone stopped unasked, if it did.
func (w *Worker) Err() error {
	if newer, ok := errors.AsType[broker.NewerSchema](context.Cause(w.working)); ok {
		return fmt.Errorf("cannot use the broker %s any more: %w", w.broker, newer)
	}
	return nil
}

// Running counts the attempts in hand.
func (w *Worker) Running() int { return w.slots.count() }

// Finished counts the attempts whose results were accepted.
func (w *Worker) Finished() int64 { return w.finished.Load() }

// reapEvery is what a dead worker's job may wait beyond its lease.
const reapEvery = broker.Beat / 4

// chore says what keeps work from being done, once for each cause.
func (w *Worker) chore(work func(context.Context) error) func(context.Context) {
	var complaint string
	return func(ctx context.Context) {
		if err := work(ctx); err != nil && ctx.Err() == nil && err.Error() != complaint {
			complaint = err.Error()
			w.Say(complaint)
		}
	}
}

func (w *Worker) live(finish func()) {
	defer close(w.done)
	stopRenewing := everyBeat(context.Background(), w.leases.renew)
	stopBeating := everyBeat(context.Background(), w.beat)
	// These go by themselves, so that neither holds up a heartbeat.
	stopReaping := every(w.taking, reapEvery, w.chore(w.broker.Reap))
	stopTidying := everyBeat(w.taking, w.chore(w.broker.Tidy))
	finish()
	stopReaping()
	stopTidying()
	w.settler.stop()
	stopRenewing()
	stopBeating()
	w.conductors.Wait()
	w.Abort()

	ctx, done := lastWords(context.Background())
	defer done()
	// If these fail, silence says the same.
	if w.run != 0 {
		_ = w.broker.Forget(ctx, w.identity.ID)
	} else {
		_, _ = w.broker.Heartbeat(ctx, w.status(broker.Gone))
	}
}

func (w *Worker) status(state broker.WorkerState) broker.Worker {
	status := w.identity
	status.State, status.Running, status.Finished = state, w.Running(), w.Finished()
	return status
}

func (w *Worker) beat(ctx context.Context) {
	if newer, ok := errors.AsType[broker.NewerSchema](w.broker.CheckSchema(ctx)); ok {
		w.abort(newer)
		return
	}
	state := broker.Ready
	if w.taking.Err() != nil {
		state = broker.Draining
	} else if w.Running() > 0 {
		state = broker.Busy
	}
	dismissed, err := w.broker.Heartbeat(ctx, w.status(state))
	if dismissed {
		w.Drain()
	}
	if err == nil && w.run == 0 {
		err = w.adoptOrphans(ctx)
	}
	if err != nil && ctx.Err() == nil {
		w.Say(err.Error())
	}
}

// adoptOrphans takes over the map/reduce runs whose submitter is detached or dead.
func (w *Worker) adoptOrphans(ctx context.Context) error {
	orphans, err := w.broker.Orphans(ctx, MapReduce)
	for _, run := range orphans {
		if _, already := w.conducted.LoadOrStore(run.ID, true); !already {
			w.conductors.Go(func() {
				defer w.conducted.Delete(run.ID)
				conductor := conductor{broker: w.broker, run: run, driver: w.Name()}
				if _, err := conductor.conduct(w.taking); err != nil && w.taking.Err() == nil {
					w.Say(fmt.Sprintf("run %d: %v", run.ID, err))
				}
			})
		}
	}
	return err
}

// A job that succeeds within quickJob gives up its slot without waiting for the database. Little is
// lost if the next one kills the worker first.
const quickJob = 20 * time.Millisecond

// Attempt implements [broker.Handler]. It holds the lease until the attempt's end is stored.
func (w *Worker) Attempt(attempt broker.Attempt, asked time.Time) {
	ctx, release := w.leases.hold(w.working, attempt.ID, asked)
	slot, began := w.slots.take(), time.Now()
	defer w.slots.free(slot)
	ending := broker.Ending{Attempt: attempt, Outcome: broker.Returned}
	do, err := w.attempterOf(ctx, attempt.Run)
	if err == nil {
		ending.Outcome, ending.Report = do(ctx, attempt, slot)
	} else if ctx.Err() == nil {
		w.Say(err.Error())
		ending.Outcome = broker.Failed
	}
	quick := ending.Outcome == broker.Done && attempt.Losses == 0 && time.Since(began) < quickJob
	settled := make(chan struct{})
	w.settler.settle(ending, func(accepted bool, err error) {
		release()
		w.note(ending, accepted, err)
		close(settled)
	})
	if !quick {
		<-settled
	}
}

func (w *Worker) note(ending broker.Ending, accepted bool, err error) {
	name := nameOf(ending.Ticket)
	switch {
	case err != nil:
		w.Say(fmt.Sprintf("%s: cannot store its result: %v", name, err))
	case !accepted && w.run == 0:
		w.Say(name + ": dropped, since it was cancelled or its lease ran out")
	case accepted && w.Log != nil:
		w.Log(fmt.Sprintf("%s: %s", name, ending.Outcome))
	}
	if accepted && ending.Outcome != broker.Returned {
		w.finished.Add(1)
	}
}

func (w *Worker) attempterOf(ctx context.Context, id int64) (attempter, error) {
	const mostCached = 64
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if cached := w.runs[id]; cached != nil {
		return cached, nil
	}
	run, err := w.broker.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	build := w.commandAttempter
	if run.Kind == MapReduce {
		build = w.taskAttempter
	}
	attempt, err := build(ctx, run)
	if err != nil {
		return nil, err
	}
	built := func(ctx context.Context, a broker.Attempt, slot int) (broker.Outcome, []byte) {
		outcome, report := attempt(ctx, a, slot)
		if outcome == broker.Failed && !w.Accepts(ctx, run.ID, run.Folder) { // the folder has gone since
			return broker.Returned, nil
		}
		return outcome, report
	}
	if len(w.runs) == mostCached {
		clear(w.runs)
	}
	w.runs[id] = built
	return built, nil
}
