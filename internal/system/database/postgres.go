package database

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// postgresConn sends each statement unnamed and in one round trip. So no plan outlives an ALTER
// TABLE, and a pooler such as PgBouncer may give the next statement to another server.
type postgresConn struct{ *pgconn.PgConn }

func connectPostgreSQL(ctx context.Context, u URL) (conn, error) {
	config, err := u.PostgresConfig()
	if err != nil {
		return nil, err
	}
	// Values travel as text, so their spelling must not depend on the server's settings.
	config.RuntimeParams["client_encoding"], config.RuntimeParams["DateStyle"] = "UTF8", "ISO"
	conn, err := pgconn.ConnectConfig(ctx, &config.Config)
	return postgresConn{conn}, err
}

func (c postgresConn) close() {
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpTime)
	defer cancel()
	_ = c.Close(ctx) // it is closed all the same
}

func (c postgresConn) state() state {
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

func (c postgresConn) run(ctx context.Context, s Statement) (result Result, err error) {
	args, formats := make([][]byte, len(s.Args)), make([]int16, len(s.Args))
	for i, arg := range s.Args {
		args[i], formats[i] = postgresArgument(arg)
	}
	if len(args) > 0 {
		s.Text = numberMarks(s.Text)
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	reader := c.ExecParams(ctx, s.Text, args, nil, formats, nil)
	fields := reader.FieldDescriptions()
	for _, field := range fields {
		result.Columns = append(result.Columns, field.Name)
	}
	for err == nil && reader.NextRow() {
		row := make([]any, len(fields))
		for i, text := range reader.Values() {
			if text != nil && err == nil {
				row[i], err = postgresValue(string(text), fields[i].DataTypeOID)
			}
		}
		err = errors.Join(err, addRow(&result, row))
		if err != nil {
			abandon() // or all the other rows would be read first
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

// postgresArgument writes all but bytes as text, which fits a parameter of any type.
func postgresArgument(arg any) (data []byte, format int16) {
	switch arg := arg.(type) {
	case nil:
		return nil, pgtype.TextFormatCode
	case []byte:
		return append([]byte{}, arg...), pgtype.BinaryFormatCode // nil would be NULL
	case float64:
		return strconv.AppendFloat(nil, arg, 'f', -1, 64), pgtype.TextFormatCode
	case time.Time:
		return arg.UTC().AppendFormat(nil, isoTime), pgtype.TextFormatCode
	}
	return fmt.Append([]byte{}, arg), pgtype.TextFormatCode
}

// postgresTimes are the ways that a time is written, by how much of its zone there is.
var postgresTimes = []string{time.DateTime, time.DateTime + "-07", time.DateTime + "-07:00", time.DateTime + "-07:00:00"}

func postgresValue(text string, oid uint32) (any, error) {
	switch oid {
	case pgtype.BoolOID:
		return text == "t", nil
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.XIDOID, pgtype.CIDOID:
		n, err := strconv.ParseInt(text, 10, 64)
		return signed(n), err
	case pgtype.Float4OID, pgtype.Float8OID:
		return strconv.ParseFloat(text, 64)
	case pgtype.ByteaOID:
		if digits, ok := strings.CutPrefix(text, `\x`); ok {
			return hex.DecodeString(digits)
		}
		return nil, errors.New("the server writes bytes in the escape format; set bytea_output to hex")
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		for _, layout := range postgresTimes {
			if moment, err := time.Parse(layout, text); err == nil {
				return moment.UTC().Format(time.RFC3339Nano), nil
			}
		}
	}
	return text, nil // also infinity, and times before the year 1
}
