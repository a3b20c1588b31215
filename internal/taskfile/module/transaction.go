package module

import (
	"context"
	"reflect"
	"slices"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// transaction is what the task of a transaction's body inherits, and hands on to those that it starts.
type transaction struct {
	// open is nil before BEGIN, and in a simulation that has no database.
	open taskfile.Transaction
	// connection lets the statements run one at a time, in the order they were made.
	connection fifoLock
	over       bool
	// began is the id of its BEGIN, in a search on a server.
	began int
}

func transact(r *Run, c realm.Call) goja.Value {
	argument := c.Argument(0, "body")
	if argument.Given() && argument.Value.ExportType() == reflect.TypeFor[*goja.Promise]() {
		argument.Refuse("a function: a promise has begun its queries already")
	}
	body, db := argument.Body(), r.database()
	return c.Operation(kernel.Lazy(func(t *kernel.Task) *kernel.Op {
		if outer, nested := t.Inherited.(*transaction); nested && !outer.over {
			return failure("transactions do not nest; call the body itself, or use SAVEPOINT")
		}
		tx := &transaction{}
		// The body has a task of its own, so that the caller's other queries stay outside.
		own := kernel.Timeout(kernel.Never, kernel.Child{Stem: "transaction", Body: kernel.Lazy(func(t *kernel.Task) *kernel.Op {
			t.Inherited = tx
			return kernel.AndThen(body, r.blameUnusedOf)
		})})
		return db.within(tx, kernel.Then(own, func(_ *kernel.Task, value any, err error) *kernel.Op {
			tx.over = true
			if err == nil && tx.connection.taken {
				return failure("the body has returned while its queries are under way, so it is rolled back; wait for each")
			}
			return kernel.Done(value, err)
		}))
	}))
}

// blameUnusedOf keeps a transaction from being committed without a statement that nobody waited for.
func (r *Run) blameUnusedOf(t *kernel.Task, value any) *kernel.Op {
	if o := r.ForgottenBy(t); o != nil {
		o.Blame()
	}
	return kernel.Done(value, nil)
}

func failure(message string) *kernel.Op {
	return kernel.Done(nil, kernel.NewError("QueryFailed", "%s", message))
}

// perform runs a statement of the transaction when those before it are done.
func (tx *transaction) perform(statement *kernel.Op) *kernel.Op {
	if tx.over {
		return failure("its transaction is over; wait for every query before the body of `transaction` returns")
	}
	return tx.connection.with("the query before it", statement)
}

// commit gives the call that ends the transaction with value.
func (tx *transaction) commit(value any) func(context.Context) (any, error) {
	return func(ctx context.Context) (any, error) { return value, tx.open.Commit(ctx) }
}

// fifoLock is a lock that is no object of the program's, and costs no turn while it is free.
type fifoLock struct {
	taken   bool
	waiting []*kernel.Task
}

func (s *fifoLock) with(waitsFor string, body *kernel.Op) *kernel.Op {
	return kernel.With(s.enter(waitsFor), body, kernel.Lazy(func(*kernel.Task) *kernel.Op { s.leave(); return kernel.Nothing }))
}

func (s *fifoLock) enter(waitsFor string) *kernel.Op {
	wait := &kernel.Op{Name: "query", Do: func(t *kernel.Task) {
		s.waiting = append(s.waiting, t)
		t.Wait(kernel.Wait{For: waitsFor, Abort: func() {
			s.waiting = slices.DeleteFunc(s.waiting, func(other *kernel.Task) bool { return other == t })
		}})
	}}
	return kernel.Lazy(func(t *kernel.Task) *kernel.Op {
		t.Kernel().Touch(kernel.Everything)
		if s.taken {
			return wait
		}
		s.taken = true
		return kernel.Nothing
	})
}

func (s *fifoLock) leave() {
	s.taken = len(s.waiting) > 0
	if s.taken {
		next := s.waiting[0]
		s.waiting = s.waiting[1:]
		next.Kernel().Touch(kernel.Everything)
		next.Return(nil, nil)
		next.OnUnused(s.leave)
	}
}
