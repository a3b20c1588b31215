package database

import (
	"context"
	"errors"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/hocket-dev/hocket/internal/taskfile"
)

// scratch is an empty SQLite database in memory, for one simulated run. It never waits, and one
// goroutine uses it. As in a file with a write-ahead log, a transaction holds up other writers, and
// readers see what was there when it began.
type scratch struct {
	main *sqliteConn
	// before is a copy from the start of the open transaction, or nil.
	before *sqliteConn
}

// NewScratch makes a database, which must be closed.
func NewScratch() (taskfile.Scratch, error) {
	main, err := connectSQLite(context.Background(), URL{Kind: SQLite, Path: inMemory})
	return &scratch{main: main}, err
}

// Run is [Pool.Run]. While a transaction is open, a statement that writes gives [taskfile.ErrLocked].
func (s *scratch) Run(ctx context.Context, statement Statement) (Result, error) {
	if err := SQLite.checkAlone(statement.Text); err != nil {
		return Result{}, err
	}
	if s.before != nil {
		return runAlone(ctx, s.before, statement)
	}
	return runAlone(ctx, s.main, statement)
}

// Begin is [Pool.Begin]. While a transaction is open, it gives [taskfile.ErrLocked].
func (s *scratch) Begin(ctx context.Context) (taskfile.Transaction, error) {
	if s.before != nil {
		return nil, taskfile.ErrLocked
	}
	before, err := s.main.copy(ctx)
	if err != nil {
		return nil, err
	}
	s.before = before
	tx, err := begin(ctx, s.main, SQLite, s.dropCopy)
	if err != nil {
		s.dropCopy()
	}
	return tx, err
}

// Close frees the database, which is in no garbage collector's care.
func (s *scratch) Close() {
	s.dropCopy()
	s.main.close()
}

func (s *scratch) dropCopy() {
	if s.before != nil {
		s.before.close()
		s.before = nil
	}
}

// copy gives a database in memory with the same content, for reading.
func (c *sqliteConn) copy(ctx context.Context) (*sqliteConn, error) {
	copied, err := connectSQLite(ctx, URL{Kind: SQLite, Path: inMemory})
	if err != nil {
		return nil, err
	}
	schema := c.cString("main")
	defer libc.Xfree(c.tls, schema)
	backup := sqlite3.Xsqlite3_backup_init(c.tls, copied.db, schema, c.db, schema)
	if backup == 0 {
		copied.close()
		return nil, errors.New("the database cannot be copied")
	}
	sqlite3.Xsqlite3_backup_step(c.tls, backup, -1)
	if err := copied.check(sqlite3.Xsqlite3_backup_finish(c.tls, backup)); err != nil {
		copied.close()
		return nil, err
	}
	copied.mayWrite = false
	return copied, nil
}
