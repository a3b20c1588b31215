package database

import (
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	maxResultBytes = 64 << 20
	valueCost      = 32
	// maxExactInteger is the last that a JavaScript number holds.
	maxExactInteger = 1<<53 - 1
)

var errTooBig = errors.New("the result is over 64 MiB; ask for less, as with LIMIT")

// Rows is the result of a statement. A value is nil, a bool, an int64, a float64, a string or, from
// a binary column, a []byte. Times, decimals and integers too big for a float64 are strings.
type Rows struct {
	Columns []string
	Values  [][]any
}

func collect(rows *sql.Rows, kind Kind) (Rows, error) {
	columns, err := rows.ColumnTypes()
	if err != nil {
		return Rows{}, err
	}
	var result Rows
	for _, column := range columns {
		result.Columns = append(result.Columns, column.Name())
	}
	targets, size := make([]any, len(columns)), 0
	for rows.Next() {
		row := make([]any, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return Rows{}, err
		}
		for i, column := range columns {
			row[i] = plain(row[i], column.DatabaseTypeName(), kind)
			size += sizeOf(row[i])
		}
		if size > maxResultBytes {
			return Rows{}, errTooBig
		}
		result.Values = append(result.Values, row)
	}
	return result, rows.Err()
}

// plain evens out the drivers' ways with a value.
func plain(value any, columnType string, kind Kind) any {
	switch value := value.(type) {
	case []byte:
		if kind == SQLite || columnType == "BYTEA" || strings.HasSuffix(columnType, "BLOB") || strings.HasSuffix(columnType, "BINARY") {
			return value
		}
		return string(value)
	case time.Time:
		if columnType == "DATE" {
			return value.Format(time.DateOnly)
		}
		return value.UTC().Format(time.RFC3339Nano)
	case int64:
		if value > maxExactInteger || value < -maxExactInteger {
			return strconv.FormatInt(value, 10)
		}
	case uint64:
		if value > maxExactInteger {
			return strconv.FormatUint(value, 10)
		}
		return int64(value)
	case float32:
		// By way of its shortest spelling, 0.1 stays 0.1.
		wide, _ := strconv.ParseFloat(fmt.Sprint(value), 64)
		return wide
	}
	return value
}

func sizeOf(value any) int {
	switch value := value.(type) {
	case string:
		return valueCost + len(value)
	case []byte:
		return valueCost + len(value)
	}
	return valueCost
}
