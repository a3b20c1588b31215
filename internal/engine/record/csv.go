package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
)

// EndsInQuotes reports whether a line of CSV ends inside a quoted field, given whether it starts in one.
// Only a quote at the start of a field opens one, so `5" disk` is plain text. encoding/csv cannot
// say this without parsing every field, which would make splitting as slow as mapping.
func EndsInQuotes(line, separator string, quoted bool) bool {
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
func (f Format) appendFields(fields []string, row string, strict bool) ([]string, error) {
	for more := true; more; {
		var field string
		end := f.enclosure(row)
		if end == 0 {
			field, row, more = strings.Cut(row, f.Separator)
			fields = append(fields, field)
			if strict && f.Separator != "\t" && strings.Contains(field, `"`) {
				return nil, fmt.Errorf("field %d has a quote inside it; quotes must enclose a whole field", len(fields))
			}
			continue
		}
		fields = append(fields, strings.ReplaceAll(row[1:end], `""`, `"`))
		field, row, more = strings.Cut(row[end+1:], f.Separator)
		if strings.TrimSpace(field) != "" {
			return nil, fmt.Errorf(`field %d goes on after its closing quote; write a quote inside a field as "", `+
				`and check that %q is the separator%s`, len(fields), f.Separator, f.quoteAdvice())
		}
	}
	if f.Guarded {
		for i, field := range fields {
			fields[i] = Unguard(field)
		}
	}
	return fields, nil
}

// enclosure gives the place of the quote that closes the first field of row, or 0 if it is not quoted.
// Most TSV is written with no quoting, so there a field such as `"exact phrase" search` is plain text.
func (f Format) enclosure(row string) int {
	if f.NoQuotes || !strings.HasPrefix(row, `"`) {
		return 0
	}
	end := closingQuote(row)
	if f.Separator == "\t" && !strings.ContainsAny(row[:end], "\t\n") {
		if after, _, _ := strings.Cut(row[end+1:], "\t"); strings.TrimSpace(after) != "" {
			return 0
		}
	}
	return end
}

func (f Format) quoteAdvice() string {
	if f.Separator != "\t" || f.Header == nil && !f.NoHeader {
		return ""
	}
	return "; if this file does not quote its fields, use --no-quotes"
}

func closingQuote(field string) int {
	for at := 1; ; at += 2 {
		at += strings.IndexByte(field[at:], '"')
		if !strings.HasPrefix(field[at+1:], `"`) {
			return at
		}
	}
}

// AppendRow appends the fields of a row whose quotes are all closed. It refuses one that is not as wide as the header.
func (f Format) AppendRow(fields []string, row string) ([]string, error) {
	fields, err := f.appendFields(fields, row, false)
	if columns := len(f.Header); err == nil && columns > 0 && len(fields) != columns {
		return fields, fmt.Errorf("the number of fields is %d here, and %d in the header; the header must be the first row, and a field with %q in it needs quotes", len(fields), columns, f.Separator)
	}
	return fields, err
}

// StrictRow returns the next row of CSV, or io.EOF. It is for rows of any width, where nothing else
// would show that a stray quote has moved the fields, and so it refuses one.
func (r *Reader) StrictRow() ([]string, error) {
	if r.offset == 0 {
		r.readSeparator()
		r.noteGuards()
	}
	if !r.Next() {
		return nil, cmp.Or(r.err, io.EOF)
	}
	fields, err := r.format.appendFields(nil, strings.Clone(r.text), true)
	if err != nil {
		return nil, r.Blame(err)
	}
	return fields, nil
}

// readSeparator takes in the line `sep=;` that Excel may put first, and reports whether there is one.
func (r *Reader) readSeparator() bool {
	end := r.lineEnd(0)
	named, ok := strings.CutPrefix(strings.TrimRight(r.rest[:end], "\r\n"), "sep=")
	if !ok || len(named) != 1 || named == `"` {
		return false
	}
	r.takeRecord()
	r.format.Separator = strings.Clone(named)
	return true
}

// readHeader takes in the first row.
func (r *Reader) readHeader(separatorGiven bool) {
	separatorGiven = r.readSeparator() || separatorGiven
	r.noteGuards()
	if r.format.NoHeader || !r.Next() {
		return
	}
	header, err := r.format.parseHeader(strings.Clone(r.text), separatorGiven)
	if err != nil {
		r.err = r.Blame(err)
	}
	r.format.Header = header
}

func (f Format) parseHeader(row string, separatorGiven bool) ([]string, error) {
	if at := strings.IndexAny(row, ";\t|"); at >= 0 && !separatorGiven && !strings.Contains(row, f.Separator) {
		return nil, fmt.Errorf("the header has %q and no comma; name that as the separator", row[at:at+1])
	}
	header, err := f.appendFields(nil, row, false)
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
