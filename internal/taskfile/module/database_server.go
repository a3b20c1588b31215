package module

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// serverWithin is the longest that a statement takes on the virtual clock, unless it waits for a lock.
const serverWithin = 100 * time.Millisecond

// serverDatabase is PostgreSQL or MySQL in a simulated run. Each statement is a remote call, which
// may block while the others go on. All but BEGIN conflict.
type serverDatabase struct {
	server  taskfile.ScratchServer
	service *kernel.Service
	// sent has the call of each statement, and underWay those that are not answered, oldest first.
	sent     map[*taskfile.Started]*kernel.RemoteCall
	underWay []*taskfile.Started
}

// done is the result of a statement that has none.
var done = acknowledgement{}

type acknowledgement struct{}

func (acknowledgement) String() string { return "ok" }

type serverCall = func(context.Context, taskfile.Database) (any, error)

func newServerDatabase(k *kernel.Kernel, server taskfile.ScratchServer) (*serverDatabase, error) {
	options := kernel.ServiceOptions{Within: serverWithin, Protocol: server.Protocol()}
	d := &serverDatabase{server: server, service: k.NewService("database", options), sent: map[*taskfile.Started]*kernel.RemoteCall{}}
	return d, server.BeginRun()
}

// serverStatement is the [kernel.Handler] of one statement.
type serverStatement struct {
	*serverDatabase
	tx     *transaction // or nil
	call   serverCall
	caller *kernel.Task // nil once that is cancelled
}

// send waits for the reply of a statement, which goes on if the task is cancelled.
func (d *serverDatabase) send(tx *transaction, text string, call serverCall) *kernel.Op {
	return &kernel.Op{Name: "query", Object: d.service.Object, Do: func(t *kernel.Task) {
		statement := &serverStatement{d, tx, call, t}
		request := kernel.Request{Origin: t.Origin(), Name: "query", Handler: statement}
		if t.Kernel().Tracing() {
			request.Arguments = taskfile.Clip(strings.Join(strings.Fields(text), " "), 160)
		}
		sent := d.service.Send(request)
		sent.Declare()
		if text != "BEGIN" {
			sent.Declare(kernel.Access{Key: kernel.DataKey(0), Mode: kernel.Write})
		}
		if tx != nil {
			tx.mark(sent.Task(), text)
		}
		t.Wait(kernel.Wait{For: "the database", Abort: func() { statement.caller = nil }})
	}}
}

// mark tells the trace of a statement of the transaction.
func (tx *transaction) mark(statement *kernel.Task, text string) {
	tx.began = cmp.Or(tx.began, statement.ID())
	note := func(op string) {
		statement.Kernel().Emit(trace.Event{Kind: trace.Note, Op: op, Task: statement.ID(), By: tx.began})
	}
	note("within")
	switch text {
	case "BEGIN":
		note("begin")
	case "COMMIT", "ROLLBACK":
		note("end")
	}
}

func (s *serverStatement) Arrive(c *kernel.RemoteCall) {
	var open taskfile.Transaction
	if s.tx != nil {
		open = s.tx.open
	}
	started, err := s.server.Start(open, s.call)
	if err == nil {
		s.sent[started], s.underWay = c, append(s.underWay, started)
		err = s.server.Settle()
	}
	if err != nil {
		c.Task().Fail(taskfile.Usage, err.Error())
		return
	}
	for _, started := range s.underWay {
		if started.Done {
			s.sent[started].Answer(started.Value, queryFailed(started.Err))
		} else if holder := s.sent[started.WaitsFor]; holder != nil {
			s.sent[started].BlockOn(holder)
		}
	}
	s.underWay = slices.DeleteFunc(s.underWay, func(started *taskfile.Started) bool { return started.Done })
}

func (s *serverStatement) Deliver(_ *kernel.RemoteCall, value any, err error) {
	if s.caller != nil {
		s.caller.Continue(value, err)
	}
}

func (d *serverDatabase) run(tx *transaction, statement taskfile.Statement, _ time.Duration) *kernel.Op {
	return d.send(tx, statement.Text, func(ctx context.Context, db taskfile.Database) (any, error) {
		return runOn(db, tx, statement)(ctx)
	})
}

func (d *serverDatabase) within(tx *transaction, body *kernel.Op) *kernel.Op {
	// The caller may be cancelled at any point, and its calls then arrive in any order.
	ended := false
	begin := d.send(tx, "BEGIN", func(ctx context.Context, db taskfile.Database) (_ any, err error) {
		if !ended {
			tx.open, err = db.Begin(ctx)
		}
		return done, err
	})
	commit := d.send(tx, "COMMIT", func(ctx context.Context, _ taskfile.Database) (any, error) { return done, tx.open.Commit(ctx) })
	rollBack := d.send(tx, "ROLLBACK", func(context.Context, taskfile.Database) (any, error) {
		ended = true
		if tx.open != nil {
			tx.open.Rollback()
		}
		return done, nil
	})
	whole := kernel.AndThen(begin, func(*kernel.Task, any) *kernel.Op {
		return kernel.AndThen(body, func(_ *kernel.Task, value any) *kernel.Op {
			return kernel.AndThen(commit, func(*kernel.Task, any) *kernel.Op { return kernel.Done(value, nil) })
		})
	})
	return kernel.Then(whole, func(_ *kernel.Task, value any, err error) *kernel.Op {
		if err == nil {
			return kernel.Done(value, nil)
		}
		return kernel.AndThen(rollBack, func(*kernel.Task, any) *kernel.Op { return kernel.Done(nil, err) })
	})
}

func (d *serverDatabase) close() { d.server.EndRun() }
