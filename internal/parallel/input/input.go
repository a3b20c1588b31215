// Package input turns argument lists and files into the records that jobs are made of.
package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Stdin is the File that stands for standard input.
const Stdin = "-"

// Source is one list: a File, or else Values.
type Source struct {
	File   string
	Values []string
	// Columns, if set, are generated values in place of those. Names has a name for each.
	Columns [][]string
	Names   []string
	// Linked pairs this list with the one before it, instead of combining each with each.
	Linked bool
}

// Format says how lists are written and combined.
type Format struct {
	// Delimiter ends a value. If it is empty, values are lines of text: CRLF ends them too, and a
	// byte-order mark is heeded.
	Delimiter string
	// Columns splits each value. CSV, if not 0, is instead the separator of a CSV file.
	Columns *regexp.Regexp
	CSV     rune
	// Trim has "l", "r" or both, for the sides of a column that lose their white space.
	Trim string
	// Header: the first value of each list names its columns. SkipFirst: it is dropped.
	Header, SkipFirst bool
	// SkipEmpty drops blank values. The blank rows of a CSV file are always dropped.
	SkipEmpty bool
	// Link pairs all lists, and repeats the shorter ones.
	Link bool
	// Continued joins a line that ends in a blank with the next. Last, if set, is a value that ends its list.
	Continued bool
	Last      string
	// Commands says that each value is one, so that a blank line does no harm.
	Commands bool
	// Warn, if set, is told of likely mistakes in a file, such as a blank line.
	Warn func(error)
}

// Record is the input of one job: the columns of one value from each list.
type Record = []string

// reader gives the next record, or io.EOF.
type reader func() (Record, error)

// Table is the combination of some lists.
type Table struct {
	// Names are the columns' names, if the lists have headers, and otherwise those of any generated ones
	// that come first.
	Names []string
	next  reader
	files []*os.File
}

// Open opens the lists, and reads no more of them than their headers.
func Open(sources []Source, format Format) (*Table, error) {
	table := &Table{}
	var groups [][]reader
	for i, source := range sources {
		if source.File == Stdin && slices.ContainsFunc(sources[:i], func(s Source) bool { return s.File == Stdin }) {
			table.Close()
			return nil, errors.New("standard input is named twice, and can be read only once")
		}
		next, err := table.open(source, format, sources[:i], len(sources) == 1)
		if err != nil {
			table.Close()
			return nil, err
		}
		if i == 0 || !source.Linked && !format.Link {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], next)
	}
	factors := make([]reader, len(groups))
	for i, group := range groups {
		factors[i] = zip(group, format.Link)
	}
	if len(factors) > 0 {
		table.next = product(factors)
	}
	return table, nil
}

func (t *Table) open(source Source, format Format, earlier []Source, alone bool) (reader, error) {
	if source.Columns != nil {
		if format.Header || !slices.ContainsFunc(earlier, func(s Source) bool { return s.Columns == nil }) {
			t.Names = append(t.Names, source.Names...)
		}
		return rows(source.Columns), nil
	}
	warn := format.Warn
	text, place := format.joined(source.Values), "the list after :::"
	if source.File == "" {
		format.Warn = nil // a blank argument is no accident
	} else {
		file, err := OpenFile(source.File)
		if err != nil {
			return nil, err
		}
		t.files = append(t.files, file)
		text, place = file, source.File
		if source.File == Stdin {
			place = "standard input"
		}
	}
	next := format.records(text, place)
	if format.Header || format.SkipFirst {
		names, err := next()
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if format.Header {
			for _, name := range names {
				t.Names = append(t.Names, strings.TrimSpace(name))
			}
		}
	}
	if warn == nil || format.SkipEmpty || alone && source.File == Stdin { // a filter may well have nothing to do
		return next, nil
	}
	return ifEmpty(next, func() { warn(fmt.Errorf("%s has no values, so there are no jobs", place)) }), nil
}

// OpenFile opens a list by its name, which may be Stdin.
func OpenFile(name string) (*os.File, error) {
	if name == Stdin {
		return os.Stdin, nil
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return nil, fmt.Errorf("the input file %s is a folder; for the files in it, write ::: %s", name, filepath.Join(name, "*"))
	}
	file, err := os.Open(name)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the input file %s: %w", name, failure.Err)
	}
	return file, err
}

// Records gives each record as soon as it can be read. An error ends them.
func (t *Table) Records() iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for {
			record, err := t.next()
			if errors.Is(err, io.EOF) || !yield(record, err) || err != nil {
				return
			}
		}
	}
}

// Close closes the files.
func (t *Table) Close() {
	for _, file := range t.files {
		if file != os.Stdin {
			file.Close()
		}
	}
}

// Repeatable tells whether the lists can be opened a second time, to count them.
func Repeatable(sources []Source) bool {
	return !slices.ContainsFunc(sources, func(source Source) bool {
		if source.File == "" {
			return false
		}
		info, err := os.Stat(source.File)
		return source.File == Stdin || strings.HasPrefix(source.File, "/dev/") || err != nil || !info.Mode().IsRegular()
	})
}
