package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"math/big"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/hocket-dev/hocket/internal/taskfile"
)

// mysqlConn is one session of a handle that has no other, except to stop a statement.
type mysqlConn struct {
	db      *sql.DB
	session *sql.Conn
	id      int64
	now     state
	// changed: a statement may have changed the session.
	changed bool
}

// MySQLConfig gives the settings of the driver for a URL of that kind.
func (u URL) MySQLConfig() (*mysql.Config, error) {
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
	config, err := u.MySQLConfig()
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

// reset gives up a session that may have changed, since the driver has no command to reset one.
func (c *mysqlConn) reset() bool { return !c.changed }

func (c *mysqlConn) run(ctx context.Context, s Statement) (Result, error) {
	c.changed = c.changed || MySQL.mayChangeSession(s.Text)
	plain := MySQL.isPlain(s.Text)
	// A procedure may commit and begin again. Only a savepoint from before it shows that.
	watched := c.now == inTransaction && !plain && !slices.Contains(controlWords, MySQL.firstWord(s.Text))
	var result Result
	var err error
	if watched {
		err = c.setSavepoint(ctx)
	}
	if err == nil {
		result, err = c.send(ctx, s)
	}
	err = causeOf(ctx, err)
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		err = &taskfile.CodedError{Code: strconv.Itoa(int(refusal.Number)), Err: err}
	}
	switch {
	case err != nil && ctx.Err() != nil, errors.Is(err, errTooBig):
		c.kill()
	case watched:
		c.now = c.releaseSavepoint(ctx)
		if c.now == idle {
			c.changed = true
			return Result{}, errors.Join(errEnded, err)
		}
	case err == nil && s.Text == "BEGIN":
		c.now = inTransaction
	case err != nil || !plain:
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

// probe asks the server whether a transaction is open, or autocommit off; the driver passes on
// neither. A savepoint outlasts its statement only then.
func (c *mysqlConn) probe(ctx context.Context) state {
	if c.setSavepoint(ctx) != nil {
		return broken
	}
	return c.releaseSavepoint(ctx)
}

func (c *mysqlConn) setSavepoint(ctx context.Context) error {
	_, err := c.session.ExecContext(ctx, "SAVEPOINT hocket_probe")
	return err
}

// releaseSavepoint gives idle if the transaction that had the savepoint is over.
func (c *mysqlConn) releaseSavepoint(ctx context.Context) state {
	const noSuchSavepoint = 1305
	_, err := c.session.ExecContext(ctx, "RELEASE SAVEPOINT hocket_probe")
	switch {
	case err == nil:
		return inTransaction
	case errors.Is(err, &mysql.MySQLError{Number: noSuchSavepoint}):
		return idle
	}
	return broken
}

func (c *mysqlConn) send(ctx context.Context, s Statement) (result Result, err error) {
	args, err := c.arguments(ctx, s.Args)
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

// arguments writes each time in the session's zone, as NOW() and TIMESTAMP columns understand it.
func (c *mysqlConn) arguments(ctx context.Context, args []any) ([]any, error) {
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case []any:
			return nil, errArray
		case time.Time:
			local, err := c.localTime(ctx, arg.UTC())
			if err == nil && (local.Year() < 0 || local.Year() > 9999) {
				err = errors.New("MySQL holds the years 0 to 9999")
			}
			if err != nil {
				return nil, fmt.Errorf("the Date %s: %w", arg.UTC().Format(isoTime), err)
			}
			args[i] = local.Format(time.DateTime + ".999999")
		}
	}
	return args, nil
}

// localTime gives a time that reads as the session's clock does at a moment. The server converts only
// from 1970 to 2038. Beyond that, a named zone has Go's rules, and any other those of a like year.
func (c *mysqlConn) localTime(ctx context.Context, moment time.Time) (time.Time, error) {
	const day = 24 * 60 * 60
	asked := moment
	if moment.Unix() < day || moment.Unix() > math.MaxInt32-day {
		asked = inLikeYear(moment)
	}
	var name string
	var seconds int64
	query := fmt.Sprintf("SELECT @@time_zone, TIMESTAMPDIFF(SECOND, '%[1]s', CONVERT_TZ('%[1]s', '+00:00', @@time_zone))", asked.Format(time.DateTime))
	if err := c.session.QueryRowContext(ctx, query).Scan(&name, &seconds); err != nil {
		return time.Time{}, err
	}
	if !asked.Equal(moment) {
		if zone, err := time.LoadLocation(name); err == nil {
			return moment.In(zone), nil
		}
	}
	return moment.Add(time.Duration(seconds) * time.Second), nil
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
