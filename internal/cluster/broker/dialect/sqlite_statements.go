package dialect

import (
	"context"
	"database/sql/driver"

	"modernc.org/sqlite"
)

// mostPrepared is well above the number of statements that Hocket and River have.
const mostPrepared = 256

// preparingConnector opens SQLite connections that keep their statements, as pgx's do. River
// completes each job with a long one, and parsing anew took 44% of a busy worker's time.
type preparingConnector string

func (preparingConnector) Driver() driver.Driver { return &sqlite.Driver{} }

func (source preparingConnector) Connect(context.Context) (driver.Conn, error) {
	conn, err := source.Driver().Open(string(source))
	if err != nil {
		return nil, err
	}
	return &preparingConn{conn.(sqliteConn), map[string]sqliteStatement{}}, nil
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.SessionResetter
	driver.Validator
}

type sqliteStatement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// preparingConn must not be given a query while the rows of the same one are open.
type preparingConn struct {
	sqliteConn
	prepared map[string]sqliteStatement
}

func (c *preparingConn) statement(ctx context.Context, query string) (sqliteStatement, error) {
	if statement := c.prepared[query]; statement != nil {
		return statement, nil
	} else if len(c.prepared) == mostPrepared {
		return nil, driver.ErrSkip // database/sql then prepares it for one use
	}
	statement, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	c.prepared[query] = statement.(sqliteStatement)
	return c.prepared[query], nil
}

func (c *preparingConn) ExecContext(
	ctx context.Context, query string, args []driver.NamedValue,
) (driver.Result, error) {
	statement, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(ctx, args)
}

func (c *preparingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	statement, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args)
}

func (c *preparingConn) Close() error {
	for _, statement := range c.prepared {
		statement.Close()
	}
	return c.sqliteConn.Close()
}
