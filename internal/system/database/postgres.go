package database

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hocket-dev/hocket/internal/taskfile"
)

const (
	askIfExact = "SELECT current_setting('extra_float_digits')::int > 0 AND current_setting('bytea_output') = 'hex'"
	makeExact  = "SELECT set_config('extra_float_digits', '3', true), set_config('bytea_output', 'hex', true)"
)

// postgresConn sends each statement unnamed. So no plan outlives an ALTER TABLE, and a pooler such as
// PgBouncer may give the next statement to another server.
type postgresConn struct {
	*pgconn.PgConn
	// exact: the server's settings write floats with all their digits, and bytes in hex. A pooler
	// passes on neither setting, so otherwise they go with each statement.
	exact bool
	// changed: a statement may have changed the session.
	changed bool
	// zone is the session's, or nil if its rules are unknown.
	zone     *time.Location
	zoneName string
}

func connectPostgreSQL(ctx context.Context, u URL) (conn, error) {
	config, err := u.PostgresConfig()
	if err != nil {
		return nil, err
	}
	// Values travel as text, so their spelling must not depend on the server's settings.
	config.RuntimeParams["client_encoding"], config.RuntimeParams["DateStyle"] = "UTF8", "ISO"
	c := &postgresConn{}
	c.PgConn, err = pgconn.ConnectConfig(ctx, &config.Config)
	if err != nil {
		return nil, err
	}
	answer := c.ExecParams(ctx, askIfExact, nil, nil, nil, nil).Read()
	if answer.Err != nil {
		c.close()
		return nil, answer.Err
	}
	c.exact = len(answer.Rows) == 1 && string(answer.Rows[0][0]) == "t"
	return c, nil
}

func (c *postgresConn) close() {
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpTime)
	defer cancel()
	_ = c.Close(ctx) // it is closed all the same
}

func (c *postgresConn) state() state {
	switch {
	case c.IsClosed():
		return broken
	case c.TxStatus() == 'T':
		return inTransaction
	case c.TxStatus() == 'E':
		return inFailedTransaction
	}
	return idle
}

func (c *postgresConn) reset() bool {
	if !c.changed {
		return true
	}
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpTime)
	defer cancel()
	c.changed = false
	err := c.Exec(ctx, "DISCARD ALL").Close()
	// Behind a pooler, that also undoes the settings that the connection was opened with.
	return err == nil && c.ParameterStatus("client_encoding") == "UTF8" &&
		strings.HasPrefix(c.ParameterStatus("DateStyle"), "ISO") && c.ParameterStatus("TimeZone") == c.zoneName
}

func (c *postgresConn) run(ctx context.Context, s Statement) (Result, error) {
	c.changed = c.changed || PostgreSQL.mayChangeSession(s.Text)
	result, err := c.send(ctx, s)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		err = &taskfile.CodedError{Code: refusal.Code, Err: err}
	}
	return result, err
}

func (c *postgresConn) send(ctx context.Context, s Statement) (Result, error) {
	if name := c.ParameterStatus("TimeZone"); name != c.zoneName {
		c.zoneName, c.zone = name, postgresZone(name)
	}
	if len(s.Args) > 0 {
		s.Text = numberMarks(s.Text)
	}
	args, formats, err := c.arguments(ctx, s)
	if err != nil {
		return Result{}, err
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	if c.exact || !PostgreSQL.isPlain(s.Text) && !slices.Contains([]string{"fetch", "execute"}, PostgreSQL.firstWord(s.Text)) {
		return c.collect(c.ExecParams(ctx, s.Text, args, nil, formats, nil), abandon)
	}
	var batch pgconn.Batch
	batch.ExecParams(makeExact, nil, nil, nil, nil)
	batch.ExecParams(s.Text, args, nil, formats, nil)
	var result Result
	answers := c.ExecBatch(ctx, &batch)
	for err == nil && answers.NextResult() {
		result, err = c.collect(answers.ResultReader(), abandon)
	}
	return result, cmp.Or(err, answers.Close())
}

// arguments spells a statement's arguments. It asks the server for their types only if that matters.
func (c *postgresConn) arguments(ctx context.Context, s Statement) (args [][]byte, formats []int16, err error) {
	args, formats = make([][]byte, len(s.Args)), make([]int16, len(s.Args))
	types := make([]uint32, len(s.Args))
	if slices.ContainsFunc(s.Args, c.needsType) {
		described, err := c.Prepare(ctx, "", s.Text, nil)
		if err != nil {
			return nil, nil, err
		}
		copy(types, described.ParamOIDs)
	}
	for i, arg := range s.Args {
		args[i], formats[i], err = c.argument(arg, types[i])
		if err != nil {
			return nil, nil, err
		}
	}
	return args, formats, nil
}

// collect reads one result. If it fails half way it calls abandon, so that the other rows are not read.
func (c *postgresConn) collect(reader *pgconn.ResultReader, abandon func()) (result Result, err error) {
	fields := reader.FieldDescriptions()
	for _, field := range fields {
		result.Columns = append(result.Columns, field.Name)
	}
	for err == nil && reader.NextRow() {
		row := make([]any, len(fields))
		for i, text := range reader.Values() {
			if text != nil && err == nil {
				row[i], err = c.value(string(text), fields[i].DataTypeOID)
			}
		}
		err = errors.Join(err, addRow(&result, row))
		if err != nil {
			abandon()
		}
	}
	tag, failure := reader.Close()
	if err != nil {
		return Result{}, err
	}
	if !tag.Select() {
		result.Changes = tag.RowsAffected()
	}
	if tag.Insert() {
		result.InsertID = returnedID(&result)
	}
	return result, failure
}
