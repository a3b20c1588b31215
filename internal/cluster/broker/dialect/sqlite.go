package dialect

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/hocket-dev/hocket/internal/system/database"
)

var sqliteMacros = strings.NewReplacer(
	"{now}", "cast(unixepoch('subsec') * 1e6 AS bigint)",
	"{inList}", "IN (SELECT value FROM json_each($1))",
	"{hasSchema}", "SELECT count(*) > 0 FROM sqlite_schema WHERE name = 'hocket_schema'",
	"{lockSchema}", "SELECT 1", // every transaction has the file to itself
	"{queueHeads}", skipScan,
	"{serial}", "integer PRIMARY KEY AUTOINCREMENT",
	"{bytes}", "blob",
	"{plainChunks}", "",
)

func openSQLite(u database.URL) (*DB, error) {
	if _, err := os.Stat(filepath.Dir(u.Path)); err != nil {
		return nil, fmt.Errorf("its folder: %w", errors.Unwrap(err))
	}
	if err := database.CreatePrivate(u.Path); err != nil {
		return nil, err
	}
	source := preparingConnector("file:" + url.PathEscape(u.Path) +
		"?_txlock=immediate&_pragma=busy_timeout(3000)&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)")
	return &DB{
		Reader: limited(sql.OpenDB(source), connections), Writer: limited(sql.OpenDB(source), 1),
		OneWriter: true, Returning: true, PollEvery: 10 * time.Millisecond,
		Bind: binder(sqliteMacros, jsonList), Insert: insertOneByOne, Migrations: sharedMigrations,
		River:       func(db *sql.DB) riverdriver.Driver[*sql.Tx] { return riversqlite.New(db) },
		MakePrivate: func() bool { return makePrivate(u.Path) },
		classify:    classifySQLite,
	}, nil
}

// makePrivate leaves their rights to a group or to others who may write, since that is set on purpose.
func makePrivate(path string) (changed bool) {
	path, _ = filepath.EvalSymlinks(path) // the side files are beside the real one, which is open
	for _, suffix := range []string{"", "-wal", "-shm"} {
		info, err := os.Stat(path + suffix)
		if err != nil {
			continue
		}
		mode := info.Mode().Perm()
		if mode&0o020 == 0 {
			mode &^= 0o070
		}
		if mode&0o002 == 0 {
			mode &^= 0o007
		}
		if mode != info.Mode().Perm() && os.Chmod(path+suffix, mode) == nil { // only its owner can
			changed = true
		}
	}
	return changed
}

func jsonList(numbers List) any {
	text, _ := json.Marshal(numbers) // numbers always encode
	return string(text)
}

func insertOneByOne(ctx context.Context, tx *sql.Tx, table string, columns []string, rows [][]any) (int64, error) {
	statement := insertInto(table, columns) + "VALUES " + placeholders(len(columns)) + " ON CONFLICT DO NOTHING"
	for _, row := range rows {
		if _, err := tx.ExecContext(ctx, statement, row...); err != nil {
			return 0, err
		}
	}
	return 0, nil
}

func classifySQLite(err error) (Failure, bool) {
	failure, ok := errors.AsType[*sqlite.Error](err)
	busy := []int{sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL}
	return Unavailable, ok && slices.Contains(busy, failure.Code()&0xff)
}
