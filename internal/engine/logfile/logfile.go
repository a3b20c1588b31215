// Package logfile takes the lines of a log apart into named fields, and says which fields hold the
// time and the duration. It reads no time and no number: that is for package traffic.
//
// [Open] tries each entry of one table of layouts on the start of a file. What no layout fits is read
// as JSON Lines, a table or words, and the user names its fields.
package logfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hocket-dev/hocket/internal/engine/record"
)

// HeadSize is how much of a file's start decides its layout.
const HeadSize = 256 << 10

// sampleRows is how many rows are looked at, and so how far down a header may be.
const sampleRows = 40

// Refusal is an error that ends the reading, where any other leaves out one row.
type Refusal struct{ Err error }

func (r Refusal) Error() string { return r.Err.Error() }

// ErrNoRequest marks a line that belongs in the log, but is not about a request.
var ErrNoRequest = errors.New("the line is about no request")

var (
	errHeader  = errors.New("the line is a header, or a part of another row")
	errForeign = errors.New("the line has another layout")
)

// Query is what the user has said about a log. Only Filter is required.
type Query struct {
	// At and Took name the fields of the time and the duration, and Others any more that must be there.
	At, Took string
	Others   []string
	// Layouts, from [ParseFormat], are tried in place of the known ones.
	Layouts []Layout
	// Filter drops rows.
	Filter *Filter
	// Tolerant accepts a file in which several servers have their own layouts, and picks one.
	Tolerant bool
}

// names lists the fields that the query needs. Of a date and a time with a comma between, that is the first.
func (q Query) names() (names []string) {
	for _, name := range append([]string{q.At, q.Took}, q.Others...) {
		if first, _, _ := strings.Cut(name, ","); first != "" {
			names = append(names, first)
		}
	}
	return names
}

// File is a log whose layout has been found.
type File struct {
	Layout
	// Sample has the first rows, and Fields the names that occur in them.
	Sample []*Row
	Fields []string

	name   string
	lines  *lines
	filter *Filter
	// prefixed says that the layout applies after the prefixes of Compose or syslog.
	prefixed bool
	// header is that of a table, and rows and others count the head's lines that fit the layout.
	header       []string
	rows, others int
}

// Open reads the start of a text in UTF-8, and finds its layout.
func Open(name string, text io.Reader, query Query) (*File, error) {
	source, err := newLines(name, text, query)
	if err != nil {
		return nil, err
	}
	f, err := source.recognise(query)
	if err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	f.name, f.lines, f.filter = name, source, query.Filter
	if !f.prefixed {
		source.dropPrefixes()
	}
	if f.adapt != nil {
		f.adapt(f, query)
	}
	return f, nil
}

// Rows gives each row that passes the filter, or why it cannot be read. A row is valid until the
// next, though its strings stay valid. Call it once.
func (f *File) Rows() iter.Seq2[*Row, error] {
	return func(yield func(*Row, error) bool) {
		foreign := fmt.Errorf("the line does not have the layout of the others (%s)", f.Name)
		for row, err := range f.rowsOf(f.lines.next) {
			if errors.Is(err, errHeader) || err == nil && !f.filter.keeps(row) {
				continue
			}
			if errors.Is(err, errForeign) {
				err = foreign
				// A container's output, or a system's log, has much beside requests.
				if (f.lines.wrapped() || f.mixed) && !strings.Contains(row.Text, "HTTP/") && !strings.Contains(row.Text, "duration:") {
					err = ErrNoRequest
				}
			}
			if !yield(row, err) {
				return
			}
		}
	}
}

// Syntax is the same for two files if they write the same request as the same line.
func (f *File) Syntax() string {
	isJSON := len(f.Sample) > 0 && f.Sample[0].nested
	return fmt.Sprint(f.Name, f.Separator, isJSON)
}

// Err is what ended [File.Rows] early.
func (f *File) Err() error { return f.lines.reader.Err() }

// IsEmpty reports whether the file has only blank lines and comments, or none that the filter keeps.
func (f *File) IsEmpty() bool {
	return !slices.ContainsFunc(f.lines.head, func(l line) bool { return strings.TrimSpace(l.text) != "" && l.text[0] != '#' })
}

// rowsOf splits lines by the layout. A row of CSV goes on while a quote is open.
func (l *Layout) rowsOf(next func() (line, bool)) iter.Seq2[*Row, error] {
	return func(yield func(*Row, error) bool) {
		split, row := l.syntax(), new(Row)
		for first, ok := next(); ok; first, ok = next() {
			*row = Row{Line: first.number, Text: first.text, Source: first.source, names: row.names[:0], values: row.values[:0]}
			err := l.completeRow(row, next)
			if strings.TrimSpace(row.Text) == "" {
				continue
			}
			if err == nil {
				err = split(row)
			}
			row.own = len(row.names)
			row.addIfSet("time", first.time)
			row.addIfSet("source", first.source)
			if !yield(row, err) {
				return
			}
		}
	}
}

func (l *Layout) completeRow(row *Row, next func() (line, bool)) error {
	if l.Separator == "" || !record.EndsInQuotes(row.Text, l.Separator, false) {
		return nil
	}
	text := []byte(row.Text)
	for more, ok := next(); ok && len(text) < record.MaxSize; more, ok = next() {
		text = append(append(text, '\n'), more.text...)
		if !record.EndsInQuotes(more.text, l.Separator, true) {
			row.Text = string(text)
			return nil
		}
	}
	return Refusal{errors.New(`a quoted field never ends; close it, and write a quote inside it as ""`)}
}

// Resolve gives the name by which [Row.Get] finds what the user calls name, which may be in another
// case. A table's columns are all known, so it refuses one that is missing or there twice.
func (f *File) Resolve(name string) (string, error) {
	i := indexOfName(f.Fields, name)
	if i < 0 && f.header != nil && !f.Has(name) {
		return "", f.Missing(name)
	}
	if i < 0 {
		return name, nil
	}
	if first := slices.Index(f.header, f.Fields[i]); first >= 0 && slices.Contains(f.header[first+1:], f.Fields[i]) {
		return "", fmt.Errorf("%s has two columns called %q; give the number of one", f.name, name)
	}
	return f.Fields[i], nil
}

// Missing is the error for a field that the file lacks.
func (f *File) Missing(name string) error {
	return fmt.Errorf("%s has no column %q; %s", f.name, name, f.ListFields())
}

// ListFields ends a message with the fields that the user can name.
func (f *File) ListFields() string {
	list := cmp.Or(strings.Join(f.Fields, ", "), "unknown")
	if !utf8.ValidString(list) {
		return fmt.Sprintf("its columns are %.600s, which is not UTF-8; add --encoding windows-1252, or whichever it is",
			strings.ToValidUTF8(list, "\uFFFD"))
	}
	return fmt.Sprintf("its columns are %.600s", list)
}

// Has reports whether the start of the file has a field, by its name or its number.
func (f *File) Has(name string) bool {
	if number, err := strconv.Atoi(name); err == nil && number >= 1 && number <= len(f.header) {
		return true
	}
	return indexOfName(f.Fields, name) >= 0 || slices.ContainsFunc(f.Sample, func(row *Row) bool { return row.Has(name) })
}

// indexOfName finds a name, in any case if need be, or gives -1.
func indexOfName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, strings.TrimSpace(name)) })
}

// Excerpt shortens a line for a message. It keeps both ends, since the duration is often last.
func Excerpt(text string) string {
	const half = 160
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > 2*half {
		text = text[:half] + " … " + text[len(text)-half:]
	}
	return strings.Clone(strings.ToValidUTF8(text, "\uFFFD"))
}
