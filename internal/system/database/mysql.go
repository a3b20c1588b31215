package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/big"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// mysqlConn is one session of a handle that has no other, except to stop a statement.
type mysqlConn struct {
	db      *sql.DB
	session *sql.Conn
	id      int64
	now     state
}

func mysqlConfig(u URL) (*mysql.Config, error) {
	options, server := u.server.Query(), url.URL{Host: u.hosts}
	network, address := "tcp", net.JoinHostPort(cmp.Or(server.Hostname(), "127.0.0.1"), cmp.Or(server.Port(), "3306"))
	if options.Has("socket") {
		network, address = "unix", options.Get("socket")
	}
	password, _ := u.server.User.Password()
	password = cmp.Or(password, options.Get("password"), os.Getenv("MYSQL_PWD"))
	options.Del("socket")
	options.Del("password")
	config, err := mysql.ParseDSN(fmt.Sprintf("%s(%s)/?%s", network, address, options.Encode()))
	if err != nil {
		return nil, err
	}
	config.User, config.Passwd, config.DBName = u.server.User.Username(), password, strings.TrimPrefix(u.server.Path, "/")
	config.InterpolateParams, config.ParseTime, config.Logger = false, false, &mysql.NopLogger{}
	config.ClientFoundRows = true // an update counts the rows that it matches, as in the other databases
	return config, nil
}

func connectMySQL(ctx context.Context, u URL) (conn, error) {
	config, err := mysqlConfig(u)
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	c := &mysqlConn{db: sql.OpenDB(connector)}
	c.session, err = c.db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, c.db.Close())
	}
	// On a server that starts sessions without autocommit, no lone statement would last.
	_, err = c.session.ExecContext(ctx, "SET autocommit = 1")
	if err == nil {
		err = c.session.QueryRowContext(ctx, "SELECT CONNECTION_ID()").Scan(&c.id)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *mysqlConn) close() {
	c.session.Close()
	c.db.Close()
}

func (c *mysqlConn) state() state { return c.now }

func (c *mysqlConn) run(ctx context.Context, s Statement) (Result, error) {
	result, err := c.send(ctx, s)
	err = blame(ctx, err)
	switch word := MySQL.firstWord(s.Text); {
	case err != nil && ctx.Err() != nil, errors.Is(err, errTooBig):
		c.kill()
	case err != nil:
		c.now = c.probe(ctx)
	case s.Text == "BEGIN":
		c.now = inTransaction
	case s.Text == "COMMIT", s.Text == "ROLLBACK":
		c.now = idle
	case !slices.Contains([]string{"select", "insert", "update", "delete", "replace", "with"}, word):
		c.now = c.probe(ctx)
	}
	return result, err
}

// kill ends the session on the server. The driver only hangs up, and the statement would carry on.
func (c *mysqlConn) kill() {
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpTime)
	defer cancel()
	_, _ = c.db.ExecContext(ctx, fmt.Sprint("KILL ", c.id)) // it may be gone already
	c.now = broken
}

// probe asks whether a transaction is open, which the driver does not pass on. A savepoint lasts
// only within one.
func (c *mysqlConn) probe(ctx context.Context) state {
	if _, err := c.session.ExecContext(ctx, "SAVEPOINT hocket_probe"); err != nil {
		return broken
	}
	_, err := c.session.ExecContext(ctx, "RELEASE SAVEPOINT hocket_probe")
	if _, refused := errors.AsType[*mysql.MySQLError](err); refused {
		return idle
	} else if err != nil {
		return broken
	}
	return inTransaction
}

func (c *mysqlConn) send(ctx context.Context, s Statement) (result Result, err error) {
	args, err := c.localTimes(ctx, s.Args)
	if err != nil {
		return result, err
	}
	if s.Execute && !MySQL.hasWord(s.Text, "returning") {
		done, err := c.session.ExecContext(ctx, s.Text, args...)
		if err != nil {
			return result, err
		}
		if id, _ := done.LastInsertId(); id != 0 { // this driver has both figures at hand
			result.InsertID = unsigned(uint64(id))
		}
		result.Changes, _ = done.RowsAffected()
		return result, nil
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	rows, err := c.session.QueryContext(ctx, s.Text, args...)
	if err != nil {
		return result, err
	}
	err = collectMySQL(rows, &result)
	if err != nil {
		abandon() // or all the other rows would be read first
	}
	// Closing reads on to the end, where a later statement of a procedure may have failed.
	err = cmp.Or(err, rows.Close())
	if err != nil {
		return Result{}, err
	}
	result.Changes = int64(len(result.Values))
	if MySQL.firstWord(s.Text) != "delete" {
		result.InsertID = returnedID(&result)
	}
	return result, nil
}

// localTimes writes each time in the session's zone, as NOW() and TIMESTAMP columns understand it.
// Only the server knows that zone's rules.
func (c *mysqlConn) localTimes(ctx context.Context, args []any) ([]any, error) {
	args = slices.Clone(args)
	for i, arg := range args {
		if moment, ok := arg.(time.Time); ok {
			var local string
			utc := moment.UTC().Format(time.DateTime + ".999999")
			query := fmt.Sprintf("SELECT CONVERT_TZ('%s', '+00:00', @@time_zone)", utc)
			if err := c.session.QueryRowContext(ctx, query).Scan(&local); err != nil {
				return nil, fmt.Errorf("the Date %s: %w", utc, err)
			}
			args[i] = local
		}
	}
	return args, nil
}

func collectMySQL(rows *sql.Rows, result *Result) error {
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	for _, column := range columns {
		result.Columns = append(result.Columns, column.Name())
	}
	targets := make([]any, len(columns))
	for rows.Next() {
		row := make([]any, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, column := range columns {
			row[i] = mysqlValue(row[i], column.DatabaseTypeName())
		}
		if err := addRow(result, row); err != nil {
			return err
		}
	}
	return rows.Err()
}

func mysqlValue(value any, columnType string) any {
	switch value := value.(type) {
	case []byte:
		switch {
		case columnType == "BIT":
			return unsigned(new(big.Int).SetBytes(value).Uint64())
		case strings.HasSuffix(columnType, "BLOB"), strings.HasSuffix(columnType, "BINARY"),
			columnType == "GEOMETRY", columnType == "VECTOR":
			return value
		}
		return string(value)
	case int64:
		return signed(value)
	case uint64:
		return unsigned(value)
	case float32:
		// By way of its shortest spelling, 0.1 stays 0.1.
		wide, _ := strconv.ParseFloat(fmt.Sprint(value), 64)
		return wide
	}
	return value
}
