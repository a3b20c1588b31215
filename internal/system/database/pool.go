// Package database lends connections to SQLite, PostgreSQL and MySQL, one statement at a time.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/hocket-dev/hocket/core/pool"
)

// cleanUpTime bounds what a connection does after its statement, such as stopping it.
const cleanUpTime = 2 * time.Second

// database/sql tells neither whether a statement writes nor whether it left a transaction open. The
// two "may" patterns only over-match, which costs a needless turn or ROLLBACK and never a result.
var (
	opensTransaction   = regexp.MustCompile(`(?i)^\s*(begin|start\s+transaction|savepoint)\b[^;]*;?\s*$`)
	mayOpenTransaction = regexp.MustCompile(`(?i)\b(begin|start\s+transaction|savepoint)\b`)
	mayWrite           = regexp.MustCompile(`(?i)\b(insert|update|delete|replace\s+into|create|drop|alter|vacuum)\b`)

	errTransaction = errors.New("a transaction cannot span queries, since each may get another connection; do the work in one statement")
)

// Pool is a fixed number of connections, lent in order of arrival. It is safe for concurrent use.
type Pool struct {
	url    URL
	all    []*connection
	leases *pool.Resources[*connection]
	// writeTurn lines up SQLite's writers. Left to its own lock they would poll with growing pauses,
	// and under load the unlucky ones would starve.
	writeTurn *pool.Resources[struct{}]
}

// connection is a database/sql handle of size one, which dials again when it finds itself broken.
type connection struct {
	db *sql.DB
	// MySQL knows the session on driverConn by sessionID.
	driverConn any
	sessionID  int64
}

// Open checks that the database answers. The other connections are made when first lent. An SQLite
// database in memory has a single one, since each would have its own.
func Open(ctx context.Context, url URL, connections int) (*Pool, error) {
	if url.Path == inMemory {
		connections = 1
	}
	p := &Pool{url: url, writeTurn: pool.NewResources(struct{}{})}
	var err error
	for len(p.all) < connections && err == nil {
		var db *sql.DB
		if db, err = url.open(); err == nil {
			db.SetMaxOpenConns(1)
			p.all = append(p.all, &connection{db: db})
		}
	}
	if err == nil {
		err = p.all[0].db.PingContext(ctx)
	}
	if err != nil {
		return nil, errors.Join(p.unreachable(err), p.Close())
	}
	p.leases = pool.NewResources(p.all...)
	return p, nil
}

func (p *Pool) unreachable(err error) error {
	return fmt.Errorf("cannot open %s: %w", p.url, p.url.Redact(err))
}

// Close waits for the statements that are running, and disconnects.
func (p *Pool) Close() error {
	var err error
	for _, c := range p.all {
		err = errors.Join(err, c.db.Close())
	}
	return err
}

// Query waits for a connection and runs one statement, with args bound to its ? marks. An argument
// is nil, a bool, an int64, a float64, a string or a []byte. When ctx ends, so does the statement,
// on the server too. The connection always goes back to the pool.
func (p *Pool) Query(ctx context.Context, statement string, args []any) (result Rows, err error) {
	if opensTransaction.MatchString(statement) {
		return Rows{}, errTransaction
	}
	if p.url.Kind == PostgreSQL {
		statement, args = forPostgres(statement, args)
	}
	run := func(c *connection) error {
		result, err = p.queryOn(ctx, c, statement, args)
		p.cleanUp(ctx, c, statement, err != nil && ended(ctx))
		return err
	}
	if p.url.Kind == SQLite && mayWrite.MatchString(statement) {
		err = p.writeTurn.With(ctx, func(struct{}) error { return p.leases.With(ctx, run) })
	} else {
		err = p.leases.With(ctx, run)
	}
	if err != nil && ended(ctx) {
		err = context.Cause(ctx)
	}
	return result, err
}

// ended waits for a context that is past its deadline. A dialler watches the deadline by a timer of
// its own, and may give up first.
func ended(ctx context.Context) bool {
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		<-ctx.Done()
	}
	return ctx.Err() != nil
}

func (p *Pool) queryOn(ctx context.Context, c *connection, statement string, args []any) (Rows, error) {
	conn, err := c.db.Conn(ctx)
	if err != nil {
		return Rows{}, p.unreachable(err)
	}
	defer conn.Close()
	if p.url.Kind == MySQL {
		if err := c.identify(ctx, conn); err != nil {
			return Rows{}, err
		}
	}
	rows, err := conn.QueryContext(ctx, statement, args...)
	if err != nil {
		return Rows{}, err
	}
	defer rows.Close()
	if p.url.Kind == SQLite {
		defer interruptSQLite(ctx, conn)()
	}
	return collect(rows, p.url.Kind)
}

// identify learns the number of a MySQL session, once.
func (c *connection) identify(ctx context.Context, conn *sql.Conn) error {
	var current any
	if err := conn.Raw(func(driverConn any) error { current = driverConn; return nil }); err != nil || current == c.driverConn {
		return err
	}
	c.driverConn, c.sessionID = nil, 0
	err := conn.QueryRowContext(ctx, "SELECT CONNECTION_ID()").Scan(&c.sessionID)
	if err == nil {
		c.driverConn = current
	}
	return err
}

// cleanUp leaves nothing of a statement to the next borrower. Its own errors only say that there
// was nothing to clean up, or that the connection is gone.
func (p *Pool) cleanUp(ctx context.Context, c *connection, statement string, interrupted bool) {
	var command string
	switch {
	case interrupted && c.sessionID != 0:
		// MySQL's driver only hangs up, and the server would carry on.
		command = fmt.Sprint("KILL QUERY ", c.sessionID)
		c.driverConn, c.sessionID = nil, 0
	case mayOpenTransaction.MatchString(statement):
		command = "ROLLBACK"
	default:
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
	defer cancel()
	_, _ = c.db.ExecContext(ctx, command)
}
