package module

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/simpool"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

const (
	defaultConnections = 8
	// scratchTime bounds a statement of a simulated run, which no count of steps can see into.
	scratchTime = 5 * time.Second
)

// database is what stands behind query, execute and transaction.
type database interface {
	// run gives [taskfile.Rows], or nil if the call's own simulated result is to be used. tx may be nil.
	run(tx *transaction, statement taskfile.Statement, simulated time.Duration) *kernel.Op
	// within performs body between BEGIN and COMMIT. If it fails or is cancelled, it is rolled back.
	within(tx *transaction, body *kernel.Op) *kernel.Op
	close()
}

// database gives the run's own, which is made when first needed. It throws if there can be none.
func (r *Run) database() database {
	switch real := r.Options.Real; {
	case r.db != nil:
	case r.Options.ScratchServer != nil:
		db, err := newServerDatabase(r.Kernel, r.Options.ScratchServer)
		if err != nil {
			r.Kernel.Fail(&kernel.Failure{Kind: taskfile.Usage, Message: "the scratch database cannot be emptied: " + err.Error()})
		}
		r.db = db
	case r.Options.Scratch != nil:
		scratch, err := r.Options.Scratch()
		if err != nil {
			r.Throw(queryFailed(err))
		}
		r.db = &scratchDatabase{scratch: scratch, service: r.Kernel.NewService("database", kernel.ServiceOptions{Within: kernel.Never})}
	case real == nil || real.SimulateQueries:
		r.db = &simulatedDatabase{measurements: r.Options.Measurements}
	case real.Database == nil:
		r.Throw(kernel.NewError("Error", "there is no database; start the server with one, as in --db sqlite:data.db"))
	default:
		r.db = &realDatabase{Outside: real, open: map[*transaction]bool{}}
	}
	return r.db
}

func queryFailed(err error) error {
	if err == nil {
		return nil
	}
	failed := kernel.NewError("QueryFailed", "%v", err)
	if coded, ok := errors.AsType[*taskfile.CodedError](err); ok {
		return &taskfile.CodedError{Code: coded.Code, Err: failed}
	}
	return failed
}

// runOn gives the call that runs a statement, in tx if that is not nil.
func runOn(db taskfile.Database, tx *transaction, statement taskfile.Statement) func(context.Context) (any, error) {
	if tx != nil {
		return func(ctx context.Context) (any, error) { return tx.open.Run(ctx, statement) }
	}
	return func(ctx context.Context) (any, error) { return db.Run(ctx, statement) }
}

// simulatedDatabase holds no data: a statement only takes a connection and time.
type simulatedDatabase struct {
	measurements *capacity.Run
	// own serves the queries that belong to no load test.
	own *simpool.Resources
}

func (d *simulatedDatabase) run(tx *transaction, _ taskfile.Statement, simulated time.Duration) *kernel.Op {
	if tx != nil {
		return kernel.Sleep(simulated)
	}
	return d.within(nil, kernel.Sleep(simulated))
}

func (d *simulatedDatabase) within(_ *transaction, body *kernel.Op) *kernel.Op {
	return kernel.Lazy(func(t *kernel.Task) *kernel.Op {
		connections := simpool.Connections(t)
		if connections == nil {
			if d.own == nil {
				d.own = simpool.NewResources(t.Kernel(), "connections", defaultConnections, d.measurements)
			}
			connections = d.own
		}
		return connections.With(func(int) *kernel.Op { return body })
	})
}

func (*simulatedDatabase) close() {}

// realDatabase makes each call on a goroutine.
type realDatabase struct {
	*taskfile.Outside
	open map[*transaction]bool
}

func (d *realDatabase) call(name string, call func(context.Context) (any, error)) *kernel.Op {
	return d.Background(name, "the database", func(ctx context.Context) (any, error) {
		value, err := call(ctx)
		return value, queryFailed(err)
	})
}

func (d *realDatabase) run(tx *transaction, statement taskfile.Statement, _ time.Duration) *kernel.Op {
	return d.call("query", runOn(d.Database, tx, statement))
}

func (d *realDatabase) within(tx *transaction, body *kernel.Op) *kernel.Op {
	d.open[tx] = true
	begin := d.call("begin", func(ctx context.Context) (_ any, err error) {
		tx.open, err = d.Database.Begin(ctx)
		return nil, err
	})
	whole := kernel.AndThen(begin, func(*kernel.Task, any) *kernel.Op {
		return kernel.AndThen(body, func(_ *kernel.Task, value any) *kernel.Op { return d.call("commit", tx.commit(value)) })
	})
	return kernel.Then(whole, func(_ *kernel.Task, value any, err error) *kernel.Op {
		delete(d.open, tx)
		if err == nil || tx.open == nil {
			return kernel.Done(value, err)
		}
		rollBack := d.call("rollback", func(context.Context) (any, error) { tx.open.Rollback(); return nil, nil })
		return kernel.AndThen(rollBack, func(*kernel.Task, any) *kernel.Op { return kernel.Done(nil, err) })
	})
}

// close rolls back what a failed run has left, whose tasks do no clean-up.
func (d *realDatabase) close() {
	for tx := range d.open {
		if tx.open != nil {
			tx.open.Rollback()
		}
	}
}

// scratchDatabase is a real one in a simulated run. Each statement is a remote call, and a
// transaction holds the write lock from the arrival of its BEGIN to that of its end.
type scratchDatabase struct {
	scratch   taskfile.Scratch
	service   *kernel.Service
	writeLock fifoLock
}

// call waits for the reply of a remote call, which goes on if the task is cancelled.
func (d *scratchDatabase) call(text string, serve *kernel.Op) *kernel.Op {
	return &kernel.Op{Name: "query", Object: d.service.Object, Do: func(t *kernel.Task) {
		wanted := true
		request := kernel.Request{Origin: t.Origin(), Name: "query"}
		if t.Kernel().Tracing() {
			request.Arguments = taskfile.Clip(strings.Join(strings.Fields(text), " "), 80)
		}
		request.Handler = kernel.OpHandler{Serve: serve, Reply: func(value any, err error) {
			if wanted {
				t.Continue(value, err)
			}
		}}
		d.service.Send(request)
		t.Wait(kernel.Wait{For: "the database", Abort: func() { wanted = false }})
	}}
}

// control is a call that begins or ends a transaction, whose reply has only to be read in a story.
func (d *scratchDatabase) control(text string, serve *kernel.Op) *kernel.Op {
	return d.call(text, kernel.AndThen(serve, func(*kernel.Task, any) *kernel.Op { return kernel.Done("ok", nil) }))
}

// now makes a call of the database within the turn.
func (d *scratchDatabase) now(call func(context.Context) (any, error)) *kernel.Op {
	return kernel.Lazy(func(t *kernel.Task) *kernel.Op {
		ctx, cancel := context.WithTimeout(context.Background(), scratchTime)
		defer cancel()
		t.Kernel().Touch(kernel.Everything)
		value, err := call(ctx)
		switch {
		case err != nil && ctx.Err() != nil:
			t.Fail(kernel.Limit, "a statement has run for "+scratchTime.String()+"; give it an end, or less data")
		case errors.Is(err, taskfile.ErrLocked):
			return d.writeLock.with("a transaction to end", d.now(call))
		}
		return kernel.Done(value, queryFailed(err))
	})
}

func (d *scratchDatabase) run(tx *transaction, statement taskfile.Statement, _ time.Duration) *kernel.Op {
	return d.call(statement.Text, d.now(runOn(d.scratch, tx, statement)))
}

func (d *scratchDatabase) within(tx *transaction, body *kernel.Op) *kernel.Op {
	// The caller may be cancelled at any point, and its calls then arrive in any order.
	var locked, ended bool
	end := kernel.Lazy(func(*kernel.Task) *kernel.Op {
		ended = true
		if tx.open != nil {
			tx.open.Rollback()
		}
		if locked {
			locked = false
			d.writeLock.leave()
		}
		return kernel.Nothing
	})
	begin := kernel.AndThen(d.writeLock.enter("a transaction to end"), func(*kernel.Task, any) *kernel.Op {
		locked = true
		if ended {
			return end
		}
		return d.now(func(ctx context.Context) (_ any, err error) {
			tx.open, err = d.scratch.Begin(ctx)
			return nil, err
		})
	})
	whole := kernel.AndThen(d.control("BEGIN", begin), func(*kernel.Task, any) *kernel.Op {
		return kernel.AndThen(body, func(_ *kernel.Task, value any) *kernel.Op {
			commit := kernel.AndThen(d.now(tx.commit(nil)), func(*kernel.Task, any) *kernel.Op { return end })
			return kernel.AndThen(d.control("COMMIT", commit), func(*kernel.Task, any) *kernel.Op { return kernel.Done(value, nil) })
		})
	})
	return kernel.Then(whole, func(_ *kernel.Task, value any, err error) *kernel.Op {
		if err == nil {
			return kernel.Done(value, nil)
		}
		return kernel.AndThen(d.control("ROLLBACK", end), func(*kernel.Task, any) *kernel.Op { return kernel.Done(nil, err) })
	})
}

func (d *scratchDatabase) close() { d.scratch.Close() }
