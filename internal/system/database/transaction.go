package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

var (
	errOver   = errors.New("its transaction is over; wait for every query before the body of `transaction` returns")
	errEnded  = errors.New("a statement has ended the transaction, and may have committed what came before; leave that to `transaction`")
	errFailed = errors.New("the transaction is rolled back, since one of its statements failed")
)

// transaction has a connection to itself and on SQLite the write lock. It must be
// ended. It is safe for concurrent use: statements run one at a time, in order of arrival.
type transaction struct {
	kind    Kind
	conn    *pool.Resources[conn]
	release func()
	// lost says why no statement can run any more. It belongs to whoever has the connection.
	lost error
	// aborted is the error that has left PostgreSQL's transaction fit only to be rolled back.
	aborted error
}

// Begin waits for a connection, and starts a transaction on it. ctx bounds only that.
func (p *Pool) Begin(ctx context.Context) (taskfile.Transaction, error) {
	begun, ended, returned := make(chan taskfile.Transaction), make(chan struct{}), make(chan error)
	go func() {
		returned <- p.with(ctx, true, func(c conn) error {
			tx, err := begin(ctx, c, p.url.Kind, func() { close(ended); <-returned })
			if err == nil {
				begun <- tx
				<-ended
			}
			return err
		})
	}()
	select {
	case tx := <-begun:
		return tx, nil
	case err := <-returned:
		return nil, err
	}
}

func begin(ctx context.Context, c conn, kind Kind, release func()) (taskfile.Transaction, error) {
	command := "BEGIN"
	if kind == SQLite {
		// A transaction that reads first could find its snapshot stale when it comes to write.
		command = "BEGIN IMMEDIATE"
	}
	if _, err := c.run(ctx, Statement{Text: command}); err != nil {
		return nil, err
	}
	return &transaction{kind: kind, conn: pool.NewResources(c), release: release}, nil
}

// Run runs a statement in the transaction. If the database ends the transaction, as it may after a
// deadlock or a cancelled statement, every later one fails, and so does Commit.
func (t *transaction) Run(ctx context.Context, s Statement) (result Result, err error) {
	if err := t.kind.checkInTransaction(s.Text); err != nil {
		return Result{}, err
	}
	err = t.conn.With(ctx, func(c conn) error {
		if t.lost != nil {
			return t.lost
		}
		before := c.state()
		result, err = c.run(ctx, s)
		switch now := c.state(); {
		case errors.Is(err, errEnded):
			t.lost = err
		case now == idle && err == nil:
			t.lost, err = errEnded, errEnded
		case now == idle, now == broken:
			t.lost = fmt.Errorf("%w: %w", errFailed, cmp.Or(causeOf(ctx, err), net.ErrClosed))
		case now == inFailedTransaction && before != now:
			t.aborted = err
		}
		return err
	})
	return result, causeOf(ctx, err)
}

// Commit ends the transaction. After an error nothing is kept, unless the connection broke or ctx
// ended while the database was committing: then there is no telling.
func (t *transaction) Commit(ctx context.Context) error {
	return t.end(func(c conn) error {
		if t.lost != nil {
			return t.lost
		}
		if c.state() == inFailedTransaction { // COMMIT would roll back, and report no error
			return fmt.Errorf("%w: %w", errFailed, t.aborted)
		}
		_, err := c.run(ctx, Statement{Text: "COMMIT"})
		return causeOf(ctx, err)
	})
}

// Rollback undoes the transaction, if it is not over. It waits for a statement that is running.
func (t *transaction) Rollback() { _ = t.end(func(conn) error { return nil }) }

func (t *transaction) end(finish func(conn) error) error {
	return t.conn.With(context.Background(), func(c conn) error {
		if errors.Is(t.lost, errOver) {
			return errOver
		}
		err := finish(c)
		if now := c.state(); now == inTransaction || now == inFailedTransaction {
			rollBack(c)
		}
		t.lost = errOver
		t.release()
		return err
	})
}

// rollBack reports no error: a connection that it does not leave idle is closed, which rolls back too.
func rollBack(c conn) {
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpTime)
	defer cancel()
	_, _ = c.run(ctx, Statement{Text: "ROLLBACK"})
}
