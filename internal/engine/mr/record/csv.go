package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
)

// endsInQuotes reports whether a line of CSV ends inside a quoted field. Only a quote at the start
// of a field opens one, so `5" disk` is plain text. encoding/csv cannot say this without parsing
// every field, which would make splitting as slow as mapping.
func endsInQuotes(line, separator string, quoted bool) bool {
	for at := 0; ; at++ {
		skip := strings.IndexByte(line[at:], '"')
		if skip < 0 {
			return quoted
		}
		at += skip
		if quoted && strings.HasPrefix(line[at+1:], `"`) {
			at++
		} else {
			quoted = !quoted && (at == 0 || strings.HasSuffix(line[:at], separator))
		}
	}
}

// appendFields splits a row whose quoted fields are all closed.
func appendFields(fields []string, row, separator string, strict bool) ([]string, error) {
	for more := true; more; {
		var field string
		if !strings.HasPrefix(row, `"`) {
			field, row, more = strings.Cut(row, separator)
			if fields = append(fields, field); strict && strings.Contains(field, `"`) {
				return nil, fmt.Errorf("field %d has a quote inside it; quotes must enclose a whole field", len(fields))
			}
			continue
		}
		end := closingQuote(row)
		fields = append(fields, strings.ReplaceAll(row[1:end], `""`, `"`))
		if field, row, more = strings.Cut(row[end+1:], separator); strings.TrimSpace(field) != "" {
			return nil, fmt.Errorf(`field %d goes on after its closing quote; write a quote inside a field as "", and check that %q is the separator`, len(fields), separator)
		}
	}
	return fields, nil
}

func closingQuote(field string) int {
	for at := 1; ; at += 2 {
		at += strings.IndexByte(field[at:], '"')
		if !strings.HasPrefix(field[at+1:], `"`) {
			return at
		}
	}
}

func (r *Reader) parseRow() (err error) {
	r.fields, err = appendFields(r.fields[:0], r.text, r.format.Separator, false)
	if columns := len(r.format.Header); err == nil && columns > 0 && len(r.fields) != columns {
		return fmt.Errorf("the number of fields is %d here, and %d in the header; the header must be the first row, and a field with %q in it needs quotes", len(r.fields), columns, r.format.Separator)
	}
	return err
}

// StrictRow returns the next row of CSV, or io.EOF. It is for rows of any width, where nothing else
// would show that a stray quote has moved the fields, and so it refuses one.
func (r *Reader) StrictRow() ([]string, error) {
	if !r.Next() {
		return nil, cmp.Or(r.err, io.EOF)
	}
	fields, err := appendFields(nil, strings.Clone(r.text), r.format.Separator, true)
	if err != nil {
		return nil, r.Blame(err)
	}
	return fields, nil
}

// readHeader takes in the first row, after the `sep=;` line that Excel may put above it.
func (r *Reader) readHeader(separatorGiven bool) {
	firstLine := strings.TrimRight(r.rest[:r.lineEnd(0)], "\r\n")
	if named, ok := strings.CutPrefix(firstLine, "sep="); ok && len(named) == 1 && named != `"` {
		r.takeRecord()
		r.format.Separator, separatorGiven = strings.Clone(named), true
	}
	if r.format.NoHeader || !r.Next() {
		return
	}
	header, err := parseHeader(strings.Clone(r.text), r.format.Separator, separatorGiven)
	if err != nil {
		r.err = r.Blame(err)
	}
	r.format.Header = header
}

func parseHeader(row, separator string, separatorGiven bool) ([]string, error) {
	if at := strings.IndexAny(row, ";\t|"); at >= 0 && !separatorGiven && !strings.Contains(row, separator) {
		return nil, fmt.Errorf("the header has %q and no comma; name that as the separator", row[at:at+1])
	}
	header, err := appendFields(nil, row, separator, false)
	seen := map[string]bool{}
	for i := range header {
		header[i] = strings.TrimSpace(header[i])
		if header[i] != "" && seen[header[i]] {
			return nil, fmt.Errorf("the header names the column %q twice; rename one, or read the file without a header", header[i])
		}
		seen[header[i]] = true
	}
	if len(header) > 2 && len(seen) == 2 && seen[""] {
		return nil, errors.New("the first row names only one of its columns; if it is a title, remove it, so that the header comes first")
	}
	return header, err
}
