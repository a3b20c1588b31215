// Package dialect is all that differs between the databases that can be a broker. Each has a file.
//
// The broker writes its statements once, with $1, $2… for arguments and with these macros:
//
//	{now}         the database's time, in microseconds since 1970
//	{inList}      is one of the numbers in $1, which is a [List]
//	{hasSchema}   a query for whether the table hocket_schema exists
//	{lockSchema}  a statement after which this transaction alone may change the tables
//	{queueHeads}  a query for state, run and the earliest due of the waiting tickets of runs $1 to $2
//
// A database for which River has no driver also needs:
//
//	{queueIndex}  follows hocket_ticket, and makes a query use the index hocket_ticket_queue
//	{skipLocked}  ends a query that locks its rows, and passes over those that others have locked
//
// One that lacks RETURNING needs {forUpdate}, which ends a query that locks its rows.
package dialect

import (
	"context"
	"database/sql"
	"database/sql/driver"
	_ "embed"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river/riverdriver"

	"github.com/hocket-dev/hocket/internal/system/database"
)

// Version is that of the schema to which all migrations lead. It also covers River's tables and the
// JSON in the columns.
const Version = 3

const (
	// connections is the most that one process opens to a server.
	connections = 4
	// idleLimit is how long a process that freezes in a transaction keeps its locks on a server.
	idleLimit = 5 * time.Second
)

// List is the argument of {inList}.
type List []int64

// DB is a database with its dialect. It is safe for concurrent use.
type DB struct {
	// Reader and Writer are the same, except where OneWriter is set.
	Reader, Writer *sql.DB
	// OneWriter says that a writer shuts out all others, which retry now and then rather than queue.
	OneWriter bool
	// Returning says that INSERT and DELETE take RETURNING.
	Returning bool
	// PollEvery is how often a busy process looks for news.
	PollEvery time.Duration

	// Bind turns one of the broker's statements into the database's own.
	Bind func(statement string, args []any) (string, []any)
	// Insert adds rows, and skips those whose key exists. Where the table numbers its rows, it
	// returns the number of the first, or 0 if River is set.
	Insert func(ctx context.Context, tx *sql.Tx, table string, columns []string, rows [][]any) (int64, error)
	// Migrations has, for each older version of the schema, the statements that lead to a later one.
	// An empty database has version 0. Those that were released never change.
	Migrations map[int][]string
	// River makes River's driver. It is nil where there is none.
	River func(*sql.DB) riverdriver.Driver[*sql.Tx]
	// MakePrivate, if set, takes the database from those who may only read it, and reports whether
	// there were any.
	MakePrivate func() bool

	// classify knows the driver's own errors.
	classify func(error) (failure Failure, known bool)
}

var openers = map[database.Kind]func(database.URL) (*DB, error){
	database.SQLite:     openSQLite,
	database.PostgreSQL: openPostgreSQL,
	database.MySQL:      openMySQL,
}

// Open prepares the pools of connections. The first statement connects.
func Open(url database.URL) (*DB, error) { return openers[url.Kind](url) }

// Close disconnects.
func (db *DB) Close() {
	db.Reader.Close()
	db.Writer.Close()
}

// Reconnect drops the idle connections. After a failover they lead to a server that only reads, and
// always will.
func (db *DB) Reconnect() {
	db.Writer.SetMaxIdleConns(0)
	db.Writer.SetMaxIdleConns(connections)
}

// Failure says whether a statement that failed is worth another try.
type Failure int

const (
	// Permanent is an error that every try would meet, or no error at all.
	Permanent Failure = iota
	// Conflict is a deadlock with another transaction. The database itself is well.
	Conflict
	// Unavailable is a database that is down, cut off, full of clients or locked.
	Unavailable
	// ReadOnly is a server that refuses to write, as during a failover.
	ReadOnly
)

var brokenConnection = []error{driver.ErrBadConn, sql.ErrTxDone, io.EOF, io.ErrUnexpectedEOF, context.DeadlineExceeded}

// Classify tells what an error means.
func (db *DB) Classify(err error) Failure {
	if err == nil {
		return Permanent
	}
	if failure, known := db.classify(err); known {
		return failure
	}
	is := func(target error) bool { return errors.Is(err, target) }
	if errors.As(err, new(*net.OpError)) || slices.ContainsFunc(brokenConnection, is) {
		return Unavailable
	}
	return Permanent
}

func limited(db *sql.DB, most int) *sql.DB {
	db.SetMaxOpenConns(most)
	db.SetMaxIdleConns(most)
	return db
}

var (
	//go:embed schema1.sql
	schema1 string
	//go:embed schema2.sql
	schema2 string
	//go:embed schema3.sql
	schema3 string
)

// sharedMigrations are those of SQLite and PostgreSQL, in which {serial}, {bytes} and {plainChunks} differ.
var sharedMigrations = map[int][]string{0: {schema1}, 1: {schema2}, 2: {schema3}}

// skipScan is {queueHeads} for a database that would read the whole index to group it. It goes from
// run to run, so it takes no longer for a long queue.
const skipScan = `WITH RECURSIVE queue (state, run) AS (
		SELECT state, cast($1 AS bigint) - 1 FROM (SELECT 'last' AS state UNION ALL SELECT 'waiting') AS states
		UNION ALL
		SELECT state, (SELECT min(run) FROM hocket_ticket t WHERE t.state = queue.state AND t.run > queue.run)
		FROM queue WHERE run < $2)
	SELECT state, run, (SELECT min(due) FROM hocket_ticket t WHERE t.state = queue.state AND t.run = queue.run) AS due
	FROM queue WHERE run BETWEEN $1 AND $2`

// binder returns the Bind of a database that takes $1 as it is. list gives the argument for a [List].
func binder(macros *strings.Replacer, list func(List) any) func(string, []any) (string, []any) {
	return func(statement string, args []any) (string, []any) {
		if len(args) > 0 {
			if numbers, isList := args[0].(List); isList {
				args = append([]any{list(numbers)}, args[1:]...)
			}
		}
		return macros.Replace(statement), args
	}
}

func insertInto(table string, columns []string) string {
	return "INSERT INTO " + table + " (" + strings.Join(columns, ", ") + ") "
}

// placeholders gives "(?, ?, ?)" for 3.
func placeholders(count int) string { return "(?" + strings.Repeat(", ?", count-1) + ")" }

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

func watchingSilence(dial dialer) dialer {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if tcp, isTCP := conn.(*net.TCPConn); isTCP {
			giveUpOnSilence(tcp)
		}
		return conn, err
	}
}
