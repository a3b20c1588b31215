package database

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

const pointerSize = 8

// sqliteStatement is a compiled statement. It must be finalized.
type sqliteStatement struct {
	conn   *sqliteConn
	tls    *libc.TLS
	handle uintptr
	text   string
}

// cString copies text to SQLite's memory, where it must be freed.
func (c *sqliteConn) cString(text string) uintptr {
	copied, err := libc.CString(text)
	if err != nil {
		panic(err) // out of memory
	}
	return copied
}

// prepare compiles the first statement of text, of which source is a C string.
func (c *sqliteConn) prepare(source uintptr, text string) (sqliteStatement, error) {
	handle := c.tls.Alloc(2 * pointerSize)
	defer c.tls.Free(2 * pointerSize)
	tail := handle + pointerSize
	if err := c.check(sqlite3.Xsqlite3_prepare_v2(c.tls, c.db, source, -1, handle, tail)); err != nil {
		return sqliteStatement{}, err
	}
	return sqliteStatement{c, c.tls, libc.AtomicLoadPUintptr(handle), text[:libc.AtomicLoadPUintptr(tail)-source]}, nil
}

func (s sqliteStatement) finalize()      { sqlite3.Xsqlite3_finalize(s.tls, s.handle) }
func (s sqliteStatement) writes() bool   { return sqlite3.Xsqlite3_stmt_readonly(s.tls, s.handle) == 0 }
func (s sqliteStatement) columns() int32 { return sqlite3.Xsqlite3_column_count(s.tls, s.handle) }

// bind gives plain marks the next arguments of the script, and ?2 or $2 its second.
func (s sqliteStatement) bind(sc *script) error {
	marks, numbered := sqlite3.Xsqlite3_bind_parameter_count(s.tls, s.handle), false
	for mark := marks; mark > 0; mark-- {
		position := sc.taken + int(mark)
		name := libc.GoString(sqlite3.Xsqlite3_bind_parameter_name(s.tls, s.handle, mark))
		if number, err := strconv.Atoi(strings.TrimLeft(name, "?$")); err == nil && number > 0 {
			position, numbered = number, true
		} else if numbered && name == "" { // SQLite counts the numbers that ?3 skips as marks
			position = int(mark)
		}
		if position > len(sc.args) {
			return fmt.Errorf("there are more ? marks than arguments (%d)", len(sc.args))
		}
		if _, isArray := sc.args[position-1].([]any); isArray {
			return errArray
		}
		sc.highest = max(sc.highest, position)
		if err := s.conn.check(s.bindValue(mark, sc.args[position-1])); err != nil {
			return err
		}
	}
	if !numbered {
		sc.taken += int(marks)
	}
	return nil
}

func (s sqliteStatement) bindValue(mark int32, value any) (code int32) {
	bindCopy := func(bind func(*libc.TLS, uintptr, int32, uintptr, int32, uintptr) int32, data string) int32 {
		const transient = ^uintptr(0) // SQLite makes a copy of its own
		copied := s.conn.cString(data)
		defer libc.Xfree(s.tls, copied)
		return bind(s.tls, s.handle, mark, copied, int32(len(data)), transient)
	}
	switch value := value.(type) {
	case nil:
		return sqlite3.Xsqlite3_bind_null(s.tls, s.handle, mark)
	case bool:
		return sqlite3.Xsqlite3_bind_int(s.tls, s.handle, mark, libc.Bool32(value))
	case int64:
		return sqlite3.Xsqlite3_bind_int64(s.tls, s.handle, mark, value)
	case float64:
		return sqlite3.Xsqlite3_bind_double(s.tls, s.handle, mark, value)
	case []byte:
		return bindCopy(sqlite3.Xsqlite3_bind_blob, string(value))
	case time.Time:
		return bindCopy(sqlite3.Xsqlite3_bind_text, value.UTC().Format(isoTime))
	}
	return bindCopy(sqlite3.Xsqlite3_bind_text, fmt.Sprint(value))
}

// collect runs the statement to its end. If it has columns, its rows replace those of result.
func (s sqliteStatement) collect(result *Result) error {
	defer sqlite3.Xsqlite3_reset(s.tls, s.handle)
	// The first step compiles the statement again if a table has changed, so the columns come after.
	code := sqlite3.Xsqlite3_step(s.tls, s.handle)
	columns := s.columns()
	if columns > 0 {
		result.Columns, result.Values = make([]string, columns), nil
		for i := range columns {
			result.Columns[i] = libc.GoString(sqlite3.Xsqlite3_column_name(s.tls, s.handle, i))
		}
	}
	for ; code == sqlite3.SQLITE_ROW; code = sqlite3.Xsqlite3_step(s.tls, s.handle) {
		row := make([]any, columns)
		for i := range columns {
			row[i] = s.value(i)
		}
		if err := addRow(result, row); err != nil {
			return err
		}
	}
	return s.conn.check(code)
}

// value gives a column of the current row as it is stored, whatever type the table declares.
func (s sqliteStatement) value(column int32) any {
	borrow := func(data uintptr) []byte {
		return libc.GoBytes(data, int(sqlite3.Xsqlite3_column_bytes(s.tls, s.handle, column)))
	}
	switch sqlite3.Xsqlite3_column_type(s.tls, s.handle, column) {
	case sqlite3.SQLITE_INTEGER:
		return signed(sqlite3.Xsqlite3_column_int64(s.tls, s.handle, column))
	case sqlite3.SQLITE_FLOAT:
		return sqlite3.Xsqlite3_column_double(s.tls, s.handle, column)
	case sqlite3.SQLITE_TEXT:
		return string(borrow(sqlite3.Xsqlite3_column_text(s.tls, s.handle, column)))
	case sqlite3.SQLITE_BLOB:
		return append([]byte{}, borrow(sqlite3.Xsqlite3_column_blob(s.tls, s.handle, column))...)
	}
	return nil
}
