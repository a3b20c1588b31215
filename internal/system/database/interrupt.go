package database

import (
	"context"
	"database/sql"
	"reflect"

	sqlite3 "modernc.org/sqlite/lib"
)

// interruptSQLite stops the running statement when ctx ends, until the returned function is called.
// The driver does so only up to the first row, and exports neither its handle nor an interrupt.
// Without this, the endless statement of TestSQLite never gives its connection back.
func interruptSQLite(ctx context.Context, conn *sql.Conn) (stop func()) {
	var handle uintptr
	err := conn.Raw(func(driverConn any) error {
		handle = uintptr(reflect.ValueOf(driverConn).Elem().FieldByName("db").Uint())
		return nil
	})
	if err != nil {
		return func() {} // the connection is closed, so nothing runs
	}
	interrupted := make(chan struct{})
	withdraw := context.AfterFunc(ctx, func() {
		sqlite3.Xsqlite3_interrupt(nil, handle) // only sets a flag
		close(interrupted)
	})
	return func() {
		if !withdraw() {
			<-interrupted
		}
	}
}
