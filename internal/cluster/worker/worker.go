// Package worker takes attempts from a broker, makes them on this machine, and stores their results.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/coordinator"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/parallel"
	"github.com/hocket-dev/hocket/internal/system/proc"
)

// Executors gives what runs commands in a shell, as parallel.Local does.
type Executors func(shell string, stop proc.TermSeq, env ...string) parallel.Executor

// Options says how a worker works.
type Options struct {
	Slots int
	// TempDir takes a map/reduce attempt's temporary data; by default $TMPDIR.
	TempDir string
	// TermSeq stops the commands of runs that name none.
	TermSeq proc.TermSeq
	// Say gets lines about trouble, and Log, if set, a line for each attempt that ends.
	Say, Log func(line string)
	// Local, if set, stands in for parallel.Local.
	Local Executors
	// Run, if set, is the only one to work on.
	Run int64
}

// Worker makes attempts for a broker until it is told to stop.
type Worker struct {
	Options
	broker    *broker.Broker
	identity  broker.Worker
	slots     slots
	leases    *leases
	completer *completer
	finished  atomic.Int64

	// taking ends when the worker drains, and working when it aborts.
	taking, working context.Context
	drain           context.CancelFunc
	abort           context.CancelCauseFunc
	done            chan struct{}

	mutex sync.Mutex
	runs  map[int64]preparedRun
	// warned has the warnings that this worker has given.
	warned sync.Map
	// coordinated has the runs that this worker has taken over.
	coordinated  sync.Map
	coordinators sync.WaitGroup
}

var errAborted = errors.New("the worker is stopping")

// Start registers a worker and sets it going. ctx bounds only the start.
func Start(ctx context.Context, b *broker.Broker, options Options) (*Worker, error) {
	host, _ := os.Hostname() // the ID tells workers apart
	w := &Worker{
		Options: options, broker: b, done: make(chan struct{}), runs: map[int64]preparedRun{},
		identity: broker.Worker{Host: cmp.Or(host, "unknown"), PID: os.Getpid(), Slots: min(options.Slots, broker.MostSlots), Run: options.Run},
	}
	if w.Local == nil {
		w.Local = parallel.Local
	}
	if err := b.Register(ctx, &w.identity); err != nil {
		return nil, err
	}
	w.leases = &leases{broker: b, worker: w.Name(), say: w.sayInLog, held: map[int64]*lease{}}
	w.working, w.abort = context.WithCancelCause(context.Background())
	w.taking, w.drain = context.WithCancel(w.working)
	w.completer = startCompleter(w.working, b)
	finish, err := b.Consume(ctx, w.taking, w.identity, w)
	if err != nil {
		w.completer.stop()
		return nil, err
	}
	go w.serve(finish)
	return w, nil
}

// Name is how records and traces name the worker.
func (w *Worker) Name() string { return w.identity.Name() }

// Drain lets the attempts in hand finish, and takes no more.
func (w *Worker) Drain() { w.drain() }

// Draining is closed once the worker takes no more attempts, whoever asked for that.
func (w *Worker) Draining() <-chan struct{} { return w.taking.Done() }

// Taking tells whether the worker still takes attempts.
func (w *Worker) Taking() bool { return w.taking.Err() == nil }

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

func (w *Worker) serve(finish func()) {
	defer close(w.done)
	stopRenewing := broker.Every(context.Background(), broker.Beat, w.leases.renew)
	stopBeating := broker.Every(context.Background(), broker.Beat, w.beat)
	stopMaintaining := w.broker.Maintain(w.taking, w.sayInLog)
	finish()
	stopMaintaining()
	w.completer.stop()
	stopRenewing()
	stopBeating()
	w.coordinators.Wait()
	w.Abort()

	ctx, done := broker.ForCleanup(context.Background())
	defer done()
	// If these fail, silence says the same.
	if w.Run != 0 {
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
	if err == nil && w.Run == 0 {
		err = w.adoptOrphans(ctx)
	}
	if err != nil && ctx.Err() == nil {
		w.Say(err.Error())
	}
}

// adoptOrphans takes over the map/reduce runs whose submitter is detached or dead.
func (w *Worker) adoptOrphans(ctx context.Context) error {
	orphans, err := w.broker.Orphans(ctx, message.MapReduce)
	for _, run := range orphans {
		if _, already := w.coordinated.LoadOrStore(run.ID, true); !already {
			w.coordinators.Go(func() {
				defer w.coordinated.Delete(run.ID)
				tracking := coordinator.Coordinator{Broker: w.broker, Run: run, Driver: w.Name()}
				if _, err := tracking.Coordinate(w.taking); err != nil && w.taking.Err() == nil {
					w.Say(fmt.Sprintf("run %d: %v", run.ID, err))
				}
			})
		}
	}
	return err
}

// sayInLog leaves out what a submitter's user need not hear.
func (w *Worker) sayInLog(line string) {
	if w.Run == 0 {
		w.Say(line)
	}
}
