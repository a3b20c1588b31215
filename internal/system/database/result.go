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

var (
	errTooBig = errors.New("the result is over 64 MiB; ask for less, as with LIMIT")
	errArray  = errors.New("only PostgreSQL takes an array as an argument; give each element a ? of its own, or pass JSON.stringify(array)")
)

func addRow(r *Result, row []any) error {
	for _, value := range row {
		r.Size += valueCost
		switch value := value.(type) {
		case string:
			r.Size += len(value)
		case []byte:
			r.Size += len(value)
		}
	}
	if r.Size > maxResultBytes {
		return errTooBig
	}
	r.Values = append(r.Values, row)
	return nil
}

// returnedID gives the id that a RETURNING clause names, or nil.
func returnedID(r *Result) any {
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
