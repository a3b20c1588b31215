package dialect

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/hocket-dev/hocket/internal/system/database"
)

// This file serves MySQL 8 and MariaDB 10.6, and later ones. Those were the first with SKIP LOCKED.

var mysqlMacros = strings.NewReplacer(
	"{now}", "timestampdiff(MICROSECOND, '1970-01-01', utc_timestamp(6))",
	"{inList}", "IN ($1)",
	"{hasSchema}", "SELECT count(*) > 0 FROM information_schema.tables WHERE table_schema = database() AND table_name = 'hocket_schema'",
	"{lockSchema}", "DO 0",
	// The server skips from group to group in the index.
	"{queueHeads}", `SELECT state, run, min(due) AS due FROM hocket_ticket FORCE INDEX (hocket_ticket_queue)
		WHERE state IN ('last', 'waiting') AND run BETWEEN $1 AND $2 GROUP BY state, run`,
	"{queueIndex}", "FORCE INDEX (hocket_ticket_queue)",
	"{skipLocked}", "FOR UPDATE SKIP LOCKED",
	"{forUpdate}", "FOR UPDATE",
	"{options}", "ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
)

// mysqlSchema cannot be made in one transaction, since each CREATE commits. So every statement is
// safe to repeat, also by several processes at once, and the version comes last. There is no partial
// index either: is_result is NULL for the attempts that do not count, which a unique index allows.
//
//go:embed schema3_mysql.sql
var mysqlSchema string

func openMySQL(u database.URL) (*DB, error) {
	config, err := u.MySQLConfig()
	if err != nil {
		return nil, err
	}
	if config.DBName == "" {
		return nil, errors.New("the URL names no database; write it as mysql://USER@HOST/NAME")
	}
	// A prepared statement would take three round trips. Quoting is safe in this character set.
	config.InterpolateParams = true
	if err := config.Apply(mysql.Charset("utf8mb4", "utf8mb4_bin")); err != nil {
		return nil, err
	}
	config.MaxAllowedPacket = 0 // ask the server, which would otherwise just hang up on a big statement
	config.Timeout = cmp.Or(config.Timeout, 2*idleLimit)
	config.DialFunc = watchingSilence(new(net.Dialer).DialContext)
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	pool := limited(sql.OpenDB(mysqlConnector{connector}), connections)
	pool.SetConnMaxIdleTime(idleLimit / 3) // before the server ends it
	return &DB{
		Reader: pool, Writer: pool, PollEvery: 25 * time.Millisecond,
		Bind: bindMySQL, Insert: insertValues, classify: classifyMySQL,
		Migrations: map[int][]string{0: strings.Split(mysqlSchema, ";\n\n")},
	}, nil
}

// mysqlConnector sets up each session, whatever the server's defaults are.
type mysqlConnector struct{ driver.Connector }

var mysqlSession = []string{
	// MySQL has no limit on idling within a transaction alone. max_seeks_for_key keeps a statement
	// from scanning a small table, where it would wait for the locks of rows that it does not want.
	fmt.Sprintf(`SET autocommit = 1, sql_mode = 'ANSI_QUOTES,STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION',
		sql_safe_updates = 0, max_seeks_for_key = 1, wait_timeout = %[1]v, net_read_timeout = %[1]v`, idleLimit.Seconds()),
	// As in PostgreSQL: each statement sees all that was committed, and locks no gaps.
	"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
}

func (c mysqlConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	for _, statement := range mysqlSession {
		if _, err := conn.(driver.ExecerContext).ExecContext(ctx, statement, nil); err != nil {
			conn.Close()
			return nil, err
		}
	}
	return conn, nil
}

var numberedArgument = regexp.MustCompile(`\$\d+`)

// bindMySQL gives each use of an argument a ? of its own, and writes a [List] out.
func bindMySQL(statement string, args []any) (string, []any) {
	var inOrder []any
	statement = numberedArgument.ReplaceAllStringFunc(mysqlMacros.Replace(statement), func(mark string) string {
		number, _ := strconv.Atoi(mark[1:]) // it is all digits
		list, isList := args[number-1].(List)
		if !isList {
			inOrder = append(inOrder, args[number-1])
			return "?"
		}
		numbers := make([]string, len(list))
		for i, n := range list {
			numbers[i] = strconv.FormatInt(n, 10)
		}
		return cmp.Or(strings.Join(numbers, ","), "NULL")
	})
	return statement, inOrder
}

// insertValues does without INSERT IGNORE, which would also pass over a value that does not fit.
func insertValues(ctx context.Context, tx *sql.Tx, table string, columns []string, rows [][]any) (int64, error) {
	row := placeholders(len(columns))
	statement := insertInto(table, columns) + "VALUES " + row + strings.Repeat(", "+row, len(rows)-1) +
		" ON DUPLICATE KEY UPDATE " + columns[0] + " = " + columns[0]
	result, err := tx.ExecContext(ctx, statement, slices.Concat(rows...)...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

var mysqlFailures = map[uint16]Failure{
	1020: Conflict,    // a row has changed since it was read
	1213: Conflict,    // a deadlock
	1040: Unavailable, // no connection to spare
	1203: Unavailable, // none for this user
	1226: Unavailable,
	1047: Unavailable, // a node that has not joined its cluster yet
	1053: Unavailable, // going down
	1205: Unavailable, // a lock that is not given up
	1317: Unavailable, // the statement was killed
	1927: Unavailable, // the connection was
	4031: Unavailable, // this process was frozen
	1290: ReadOnly,
	1792: ReadOnly,
	1836: ReadOnly,
}

func classifyMySQL(err error) (Failure, bool) {
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	switch {
	case !ok:
		return Unavailable, errors.Is(err, mysql.ErrInvalidConn)
	case failure.Number >= 1154 && failure.Number <= 1161: // the server's own network errors
		return Unavailable, true
	}
	return mysqlFailures[failure.Number], true
}
