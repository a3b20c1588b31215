package taskfile

import (
	"context"
	"errors"
	"fmt"

	"github.com/hocket-dev/hocket/internal/engine/units"
)

// Statement is SQL with the values of its ? marks.
type Statement struct {
	Text string
	// An argument is nil, a bool, an int64, a uint64, a float64, a string, a []byte, a [time.Time], or a
	// []any of those.
	Args []any
	// Execute asks for what was changed, and not for the rows.
	Execute bool
}

// Rows is what a statement gave. A value is nil, a bool, an int64, a float64, a string or, from a
// binary column, a []byte. Times, decimals and integers too big for a float64 are strings.
type Rows struct {
	Columns []string
	Values  [][]any
	// Size is about how many bytes the values take.
	Size int
	// Changes counts the rows that were inserted, matched by an update, or deleted. InsertID is the
	// id of a new row, or nil; after RETURNING, it is the first column of the last row. Both hold
	// only for [Statement.Execute].
	Changes  int64
	InsertID any
}

// String sums the result up, for the trace.
func (r Rows) String() string {
	switch {
	case r.Columns == nil:
		return units.Plural(int(r.Changes), "changed row")
	case len(r.Values) == 1 && r.Size < 1000:
		return Clip(fmt.Sprintf("the row %v", r.Values[0]), 80)
	}
	return units.Plural(len(r.Values), "row")
}

// Database answers queries. Its calls block, until their context ends at most.
type Database interface {
	// Run makes the statement a transaction of its own.
	Run(context.Context, Statement) (Rows, error)
	Begin(context.Context) (Transaction, error)
}

// Transaction has a connection to itself, until it is committed or rolled back.
type Transaction interface {
	Run(context.Context, Statement) (Rows, error)
	Commit(context.Context) error
	// Rollback does nothing once the transaction is over.
	Rollback()
}

// Scratch is the database of one simulated run. Where it would wait for an open transaction, it
// gives [ErrLocked].
type Scratch interface {
	Database
	// Close also ends a transaction, which must not be used afterwards.
	Close()
}

// ScratchServer is a database on a server, for one simulated run after another. Its transactions
// overlap, and its statements may wait for each other's locks. One goroutine uses it.
type ScratchServer interface {
	// Protocol names the make of server.
	Protocol() string
	// BeginRun empties the database.
	BeginRun() error
	// Start makes a call on a goroutine: on the connection of tx, where it cancels any other, or on a
	// free one if tx is nil or over.
	Start(tx Transaction, call func(context.Context, Database) (any, error)) (*Started, error)
	// Settle returns when each call is done or, by the server's own word, waits for a lock.
	Settle() error
	// EndRun cancels the calls that are left, and rolls back every transaction.
	EndRun()
}

// Started is a call of a [ScratchServer], as it stood at the latest Settle.
type Started struct {
	Done  bool
	Value any
	Err   error
	// WaitsFor is the latest call on the connection that holds the lock.
	WaitsFor *Started
}

// CodedError is an error that has a code for programs to match, which JavaScript sees as its `code`.
type CodedError struct {
	Code string
	Err  error
}

func (e *CodedError) Error() string { return e.Err.Error() }
func (e *CodedError) Unwrap() error { return e.Err }

// ErrLocked says that a statement has not run, since it needs the write lock.
var ErrLocked = errors.New("the statement needs the write lock")
