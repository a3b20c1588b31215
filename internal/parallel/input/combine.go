package input

import (
	"errors"
	"io"
	"slices"
)

func rows(columns [][]string) reader {
	row := -1
	return func() (record Record, _ error) {
		row++
		if row >= len(columns[0]) {
			return nil, io.EOF
		}
		for _, column := range columns {
			record = append(record, column[row])
		}
		return record, nil
	}
}

// ifEmpty is next, and calls say if that ends before its first record.
func ifEmpty(next reader, say func()) reader {
	first := true
	return func() (Record, error) {
		record, err := next()
		if first && errors.Is(err, io.EOF) {
			say()
		}
		first = false
		return record, err
	}
}

// zip pairs lists. It ends with the shortest or, if the shorter ones repeat, with the longest.
func zip(lists []reader, repeat bool) reader {
	if len(lists) == 1 {
		return lists[0]
	}
	seen := make([][]Record, len(lists))
	row := -1
	return func() (Record, error) {
		row++
		var record Record
		fresh := false
		for i, next := range lists {
			columns, err := Record(nil), io.EOF
			if !repeat || len(seen[i]) == row {
				columns, err = next()
			}
			switch {
			case errors.Is(err, io.EOF) && len(seen[i]) > 0:
				columns = seen[i][row%len(seen[i])]
			case err != nil:
				return nil, err
			case repeat:
				seen[i] = append(seen[i], columns)
				fallthrough
			default:
				fresh = true
			}
			record = append(record, columns...)
		}
		if !fresh {
			return nil, io.EOF
		}
		return record, nil
	}
}

// product combines each record of a list with each of the next, the last list changing fastest. An
// empty list leaves no combination.
func product(lists []reader) reader {
	if len(lists) == 1 {
		return lists[0]
	}
	outer, inner := product(lists[:len(lists)-1]), lists[len(lists)-1]
	var left Record
	var seen []Record
	replay := -1 // the place in seen, once the inner list has been read to its end
	return func() (_ Record, err error) {
		if left == nil {
			left, err = outer()
			if err != nil {
				return nil, err
			}
		}
		if replay < 0 {
			right, err := inner()
			if err == nil {
				seen = append(seen, right)
				return slices.Concat(left, right), nil
			}
			if !errors.Is(err, io.EOF) || len(seen) == 0 {
				return nil, err
			}
			replay = len(seen)
		}
		if replay == len(seen) {
			left, err = outer()
			if err != nil {
				return nil, err
			}
			replay = 0
		}
		replay++
		return slices.Concat(left, seen[replay-1]), nil
	}
}
