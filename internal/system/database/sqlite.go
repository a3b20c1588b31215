package database

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/hocket-dev/hocket/internal/taskfile"

	_ "modernc.org/sqlite" // sets the library up
)

const (
	// A statement waits so long for another process's lock, and looks at its context so often.
	busyTime  = 5 * time.Second
	busyPause = 20 * time.Millisecond
	// noRowID stands for the last inserted id while a statement runs, to see whether it sets one.
	noRowID = math.MinInt64
)

// sqliteConn uses SQLite's C interface. The database/sql driver over it rewrites the text of date
// columns, binds each statement of a script to the first arguments, and cannot be interrupted after
// the first row; nor does it tell whether a statement writes or a transaction is open.
type sqliteConn struct {
	tls      *libc.TLS
	db       uintptr
	mayWrite bool
}

type sqliteError struct {
	code    int32
	message string
}

func (e *sqliteError) Error() string { return e.message }

func connectSQLite(ctx context.Context, u URL) (*sqliteConn, error) {
	if !u.InMemory() && !u.readOnly() && u.Options.Get("mode") != "rw" {
		_ = CreatePrivate(u.Path) // SQLite says why it cannot be made
	}
	c := &sqliteConn{tls: libc.NewTLS(), mayWrite: true}
	name, out := c.cString("file:"+url.PathEscape(u.Path)+"?"+u.Options.Encode()), c.tls.Alloc(pointerSize)
	const flags = sqlite3.SQLITE_OPEN_READWRITE | sqlite3.SQLITE_OPEN_CREATE | sqlite3.SQLITE_OPEN_URI | sqlite3.SQLITE_OPEN_NOMUTEX
	code := sqlite3.Xsqlite3_open_v2(c.tls, name, out, flags, 0)
	c.db = libc.AtomicLoadPUintptr(out)
	c.tls.Free(pointerSize)
	libc.Xfree(c.tls, name)
	err := c.check(code)
	if err == nil {
		sqlite3.Xsqlite3_extended_result_codes(c.tls, c.db, 1)
		sqlite3.Xsqlite3_busy_timeout(c.tls, c.db, int32(busyPause.Milliseconds()))
		err = c.command(ctx, "PRAGMA foreign_keys = 1")
	}
	if err == nil && !u.InMemory() {
		// With a write-ahead log, readers and the one writer do not hold each other up.
		setUp := "PRAGMA journal_mode = WAL"
		if u.readOnly() {
			setUp = "PRAGMA schema_version" // fails if the file is no database
		}
		err = c.command(ctx, setUp)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *sqliteConn) close() {
	sqlite3.Xsqlite3_close_v2(c.tls, c.db)
	c.tls.Close()
}

func (c *sqliteConn) state() state {
	if sqlite3.Xsqlite3_get_autocommit(c.tls, c.db) == 0 {
		return inTransaction
	}
	return idle
}

// reset keeps what a PRAGMA has set, which a URL has no place for.
func (c *sqliteConn) reset() bool { return true }

// check gives the error of a call that has just returned code.
func (c *sqliteConn) check(code int32) error {
	if code == sqlite3.SQLITE_OK || code == sqlite3.SQLITE_DONE {
		return nil
	}
	// Programs match these words, as in "constraint failed: UNIQUE constraint failed: users.name (2067)".
	message := libc.GoString(sqlite3.Xsqlite3_errstr(c.tls, code))
	if detail := libc.GoString(sqlite3.Xsqlite3_errmsg(c.tls, c.db)); detail != message {
		message += ": " + detail
	}
	return &taskfile.CodedError{Code: strconv.Itoa(int(code)), Err: &sqliteError{code, fmt.Sprintf("%s (%d)", message, code)}}
}

func (c *sqliteConn) command(ctx context.Context, text string) error {
	return c.script(ctx, &script{text: text})
}

// script is one or more statements, as far as they have run.
type script struct {
	text string
	args []any
	// Plain marks have taken so many arguments, and none after the highest has been bound.
	taken, highest int
	// nested: a transaction was open before the script.
	nested bool
	// undo takes back what the statements have done, and keep makes it last.
	undo, keep string
	result     Result
}

// run runs each statement of the text, and gives the rows of the last that has columns. Either all
// of them take effect or none, unless they begin and commit by themselves.
func (c *sqliteConn) run(ctx context.Context, s Statement) (Result, error) {
	if strings.ContainsRune(s.Text, 0) {
		return Result{}, errors.New("the statement holds a NUL character; pass such text as an argument")
	}
	sc, stop := &script{text: s.Text, args: s.Args, nested: c.state() == inTransaction}, c.interruptAt(ctx)
	err := c.script(ctx, sc)
	stop()
	if err == nil && sc.keep != "" {
		err = c.command(ctx, sc.keep)
	}
	if err != nil {
		_ = c.command(context.Background(), sc.undo) // SQLite may have rolled back already
		return Result{}, err
	}
	return sc.result, nil
}

// interruptAt stops what is running when ctx ends, until stop is called.
func (c *sqliteConn) interruptAt(ctx context.Context) (stop func()) {
	stopped := make(chan struct{})
	withdraw := context.AfterFunc(ctx, func() {
		for { // SQLite forgets an interrupt that comes just before a statement starts
			sqlite3.Xsqlite3_interrupt(nil, c.db) // only sets a flag
			select {
			case <-stopped:
				return
			case <-time.After(time.Millisecond):
			}
		}
	})
	return func() {
		if !withdraw() {
			stopped <- struct{}{}
		}
	}
}

func (c *sqliteConn) script(ctx context.Context, sc *script) error {
	source := c.cString(sc.text)
	defer libc.Xfree(c.tls, source)
	for rest, first := sc.text, true; SQLite.firstWord(rest) != ""; first = false {
		var statement sqliteStatement
		err := retryWhileBusy(ctx, func() (err error) {
			statement, err = c.prepare(source+uintptr(len(sc.text)-len(rest)), rest)
			return err
		})
		if err != nil {
			return err
		}
		rest = rest[len(statement.text):]
		last := SQLite.firstWord(rest) == ""
		err = c.next(ctx, sc, statement, first && last, last)
		statement.finalize()
		if err != nil {
			return err
		}
	}
	return nil
}

// next runs one statement of a script.
func (c *sqliteConn) next(ctx context.Context, sc *script, s sqliteStatement, alone, last bool) error {
	writes := s.writes()
	if !c.mayWrite && (writes || !alone) {
		return taskfile.ErrLocked
	}
	if !alone && (sc.nested || sc.undo != "") && SQLite.checkInTransaction(s.text) != nil {
		return errors.New("the statements of a query are one transaction; put BEGIN before the first that writes, or leave it out")
	}
	if err := s.bind(sc); err != nil {
		return err
	}
	if last && sc.highest < len(sc.args) {
		return fmt.Errorf("there are more arguments (%d) than ? marks (%d)", len(sc.args), sc.highest)
	}
	// Leading statements that change no data stay outside: PRAGMA foreign_keys has no effect within.
	if word := SQLite.firstWord(s.text); writes && !alone && sc.undo == "" && word != "begin" && word != "vacuum" {
		if err := c.enclose(ctx, sc); err != nil {
			return err
		}
	}
	return retryWhileBusy(ctx, func() error {
		if writes {
			return c.write(s, &sc.result)
		}
		return s.collect(&sc.result)
	})
}

// enclose makes the rest of a script atomic, unless a transaction of its own does.
func (c *sqliteConn) enclose(ctx context.Context, sc *script) error {
	open, undo, keep := "BEGIN IMMEDIATE", "ROLLBACK", "COMMIT"
	if c.state() == inTransaction {
		if !sc.nested {
			return nil
		}
		open, undo, keep = "SAVEPOINT script", "ROLLBACK TO script; RELEASE script", "RELEASE script"
	}
	err := c.command(ctx, open)
	if err == nil {
		sc.undo, sc.keep = undo, keep
	}
	return err
}

// write runs a statement, and notes what it changed. SQLite's own figures stay as they were after a
// statement that changes or inserts nothing.
func (c *sqliteConn) write(s sqliteStatement, result *Result) error {
	total, earlierID := sqlite3.Xsqlite3_total_changes64(c.tls, c.db), sqlite3.Xsqlite3_last_insert_rowid(c.tls, c.db)
	word := SQLite.firstWord(s.text)
	mayInsert := word == "insert" || word == "replace" || word == "with"
	if mayInsert && !SQLite.hasWord(s.text, "last_insert_rowid") {
		sqlite3.Xsqlite3_set_last_insert_rowid(c.tls, c.db, noRowID)
	}
	err := s.collect(result)
	id := sqlite3.Xsqlite3_last_insert_rowid(c.tls, c.db)
	if id == noRowID {
		sqlite3.Xsqlite3_set_last_insert_rowid(c.tls, c.db, earlierID)
	}
	if err != nil || sqlite3.Xsqlite3_total_changes64(c.tls, c.db) == total {
		return err
	}
	result.Changes += sqlite3.Xsqlite3_changes64(c.tls, c.db)
	if mayInsert && s.columns() > 0 {
		result.InsertID = returnedID(result)
	} else if mayInsert && id != noRowID {
		result.InsertID = signed(id)
	}
	return nil
}

// retryWhileBusy tries again while another process holds a lock.
func retryWhileBusy(ctx context.Context, try func() error) error {
	for began := time.Now(); ctx.Err() == nil; time.Sleep(time.Millisecond) {
		err := try()
		failure, ok := errors.AsType[*sqliteError](err)
		if !ok || failure.code&0xff != sqlite3.SQLITE_BUSY || time.Since(began) > busyTime {
			return err
		}
	}
	return ctx.Err()
}
