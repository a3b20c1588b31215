// Package database lends connections to SQLite, PostgreSQL and MySQL, for a statement or a transaction.
package database

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

const (
	// cleanUpTime bounds what a connection does after its statement, such as stopping it.
	cleanUpTime = 2 * time.Second
	// pingAfter is how long a connection may lie unused before it is checked.
	pingAfter = time.Second
)

// A pool and a scratch database speak the language of task files.
type (
	Statement = taskfile.Statement
	Result    = taskfile.Rows
)

// conn is an open connection to one make of database. One goroutine uses it at a time.
type conn interface {
	// run stops when ctx ends, on the server too.
	run(ctx context.Context, s Statement) (Result, error)
	// state tells how the last statement has left the connection.
	state() state
	// reset undoes what statements have done to an idle session, and reports whether it could.
	reset() bool
	close()
}

type state int

const (
	idle state = iota
	inTransaction
	// inFailedTransaction is PostgreSQL's, after an error: it can only be rolled back.
	inFailedTransaction
	broken
)

// Pool is a fixed number of connections, lent in order of arrival. It is safe for concurrent use.
type Pool struct {
	url    URL
	all    []*slot
	leases *pool.Resources[*slot]
	// writeLock lines up SQLite's writers. Left to its own lock they would poll with growing pauses,
	// and under load the unlucky ones would starve.
	writeLock *pool.Resources[struct{}]
}

// slot is a place in the pool. Its connection is made when it is first lent, and again once broken.
type slot struct {
	conn     conn
	lastUsed time.Time
}

// Open checks that the database answers. The other connections are made when first lent. An SQLite
// database in memory has a single one, since each would have its own.
func Open(ctx context.Context, url URL, connections int) (*Pool, error) {
	if url.InMemory() {
		connections = 1
	}
	p := &Pool{url: url, writeLock: pool.NewResources(struct{}{})}
	for range connections {
		p.all = append(p.all, &slot{})
	}
	p.leases = pool.NewResources(p.all...)
	if err := p.prepare(ctx, p.all[0]); err != nil {
		return nil, err
	}
	return p, nil
}

// Close disconnects. It leaves alone a connection that is still lent after a short wait.
func (p *Pool) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpTime)
	defer cancel()
	for range p.all { // a slot goes back to the end of the line, so each comes once
		_ = p.leases.With(ctx, func(s *slot) error { s.drop(); return nil })
	}
	return nil
}

// Query is [Pool.Run] for the rows of a statement.
func (p *Pool) Query(ctx context.Context, text string, args []any) (Result, error) {
	return p.Run(ctx, Statement{Text: text, Args: args})
}

// Run waits for a connection and runs a statement as a transaction of its own. When ctx ends, so
// does the statement, on the server too. The connection always goes back to the pool.
func (p *Pool) Run(ctx context.Context, s Statement) (result Result, err error) {
	if err := p.url.Kind.checkAlone(s.Text); err != nil {
		return Result{}, err
	}
	run := func(c conn) (err error) {
		result, err = runAlone(ctx, c, s)
		return err
	}
	err = p.with(ctx, false, run)
	if errors.Is(err, taskfile.ErrLocked) {
		err = p.with(ctx, true, run)
	}
	return result, err
}

// runAlone fails a statement that leaves a transaction open, which would otherwise be lost in silence.
func runAlone(ctx context.Context, c conn, s Statement) (Result, error) {
	result, err := c.run(ctx, s)
	if now := c.state(); now == inTransaction || now == inFailedTransaction {
		rollBack(c)
		if err == nil {
			return Result{}, errLeftOpen
		}
	}
	return result, err
}

// with lends a connection. On SQLite, only one that is lent for writing may write.
func (p *Pool) with(ctx context.Context, writing bool, use func(conn) error) error {
	lease := func(struct{}) error {
		return p.leases.With(ctx, func(s *slot) error {
			if err := p.prepare(ctx, s); err != nil {
				return err
			}
			defer s.release()
			if c, ok := s.conn.(*sqliteConn); ok {
				c.mayWrite = writing
			}
			return use(s.conn)
		})
	}
	if writing && p.url.Kind == SQLite {
		return causeOf(ctx, p.writeLock.With(ctx, lease))
	}
	return causeOf(ctx, lease(struct{}{}))
}

// prepare sees that a slot has a connection that works.
func (p *Pool) prepare(ctx context.Context, s *slot) error {
	if s.conn != nil && p.url.Kind != SQLite && time.Since(s.lastUsed) > pingAfter {
		if _, err := s.conn.run(ctx, Statement{Text: "SELECT 1"}); err != nil {
			s.drop()
		}
	}
	if s.conn != nil {
		return nil
	}
	conn, err := p.url.connect(ctx)
	if err != nil {
		return fmt.Errorf("cannot open %s: %w", p.url, p.url.Redact(err))
	}
	s.conn, s.lastUsed = conn, time.Now()
	return nil
}

// release leaves nothing of a borrower to the next.
func (s *slot) release() {
	s.lastUsed = time.Now()
	if s.conn.state() != idle || !s.conn.reset() {
		s.drop()
	}
}

func (s *slot) drop() {
	if s.conn != nil {
		s.conn.close()
		s.conn = nil
	}
}

// causeOf gives the end of ctx as the cause of any failure that follows it.
func causeOf(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	// A dialler watches the deadline by a timer of its own, and may give up first.
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		<-ctx.Done()
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (u URL) connect(ctx context.Context) (conn, error) {
	switch u.Kind {
	case SQLite:
		return connectSQLite(ctx, u)
	case PostgreSQL:
		return connectPostgreSQL(ctx, u)
	}
	return connectMySQL(ctx, u)
}
