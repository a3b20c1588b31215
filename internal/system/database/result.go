package database

import (
	"errors"
	"strconv"
)

const (
	maxResultBytes = 64 << 20
	valueCost      = 32
	// maxExactInteger is the last that a JavaScript number holds.
	maxExactInteger = 1<<53 - 1
	// isoTime is how JavaScript writes a Date.
	isoTime = "2006-01-02T15:04:05.000Z07:00"
)

var errTooBig = errors.New("the result is over 64 MiB; ask for less, as with LIMIT")

// Result is what a statement gave. A value is nil, a bool, an int64, a float64, a string or, from a
// binary column, a []byte. Times, decimals and integers too big for a float64 are strings.
type Result struct {
	Columns []string
	Values  [][]any
	// Changes counts the rows that were inserted, matched by an update, or deleted. InsertID is the
	// id of a new row, or nil; after RETURNING, it is the first column of the last row. Both hold
	// only for [Statement.Execute].
	Changes  int64
	InsertID any

	size int
}

func (r *Result) add(row []any) error {
	for _, value := range row {
		r.size += valueCost
		switch value := value.(type) {
		case string:
			r.size += len(value)
		case []byte:
			r.size += len(value)
		}
	}
	if r.size > maxResultBytes {
		return errTooBig
	}
	r.Values = append(r.Values, row)
	return nil
}

// returnedID gives the id that a RETURNING clause names, or nil.
func (r *Result) returnedID() any {
	if len(r.Values) == 0 || len(r.Columns) == 0 {
		return nil
	}
	return r.Values[len(r.Values)-1][0]
}

func signed(n int64) any {
	if n > maxExactInteger || n < -maxExactInteger {
		return strconv.FormatInt(n, 10)
	}
	return n
}

func unsigned(n uint64) any {
	if n > maxExactInteger {
		return strconv.FormatUint(n, 10)
	}
	return int64(n)
}
