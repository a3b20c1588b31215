package record

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// Kind is a way of dividing text into records.
type Kind string

// The kinds. The empty Kind means Lines.
const (
	Lines Kind = "lines"
	CSV   Kind = "csv"
	JSON  Kind = "jsonl"
	// Auto goes by the ending of each input's name: see [Format.For].
	Auto Kind = "auto"
)

// Format says how to read an input.
type Format struct {
	Kind Kind `json:"kind,omitempty"`
	// Separator is between the fields of CSV: a comma, if empty.
	Separator string `json:"separator,omitempty"`
	// NoHeader says that the first row of CSV is data.
	NoHeader bool `json:"noHeader,omitempty"`
	// NoQuotes says that a quote in CSV is an ordinary character.
	NoQuotes bool `json:"noQuotes,omitempty"`
	// Guarded says that Hocket wrote the table, so that its fields need [Unguard].
	Guarded bool `json:"guarded,omitempty"`
	// Header has the names of the columns, once they have been read.
	Header []string `json:"header,omitempty"`
}

// ParseFormat makes a format of what a user typed. Besides the kinds, it knows "tsv".
func ParseFormat(kind, separator string, noHeader bool) (Format, error) {
	if separator == `\t` || separator == "tab" {
		separator = "\t"
	}
	format := Format{Kind: cmp.Or(Kind(kind), Lines), Separator: separator, NoHeader: noHeader}
	switch format.Kind {
	case "tsv":
		format.Kind, format.Separator = CSV, cmp.Or(separator, "\t")
	case CSV, Auto:
	case Lines, JSON:
		if separator != "" || noHeader {
			return format, errors.New("only CSV has a separator and a header; set the format to csv")
		}
	default:
		return format, fmt.Errorf("the format is %q; it must be lines, csv, tsv, jsonl or auto", kind)
	}
	if utf8.RuneCountInString(separator) > 1 || strings.ContainsAny(separator, "\"\r\n") {
		return format, fmt.Errorf("the separator is %q; it must be one character, and no quote or line end", separator)
	}
	return format, nil
}

// For returns the format of the input with that name.
func (f Format) For(name string) Format {
	if f.Kind != Auto {
		return f
	}
	switch path.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".zst")) {
	case ".csv":
		f.Kind = CSV
	case ".tsv":
		f.Kind, f.Separator = CSV, "\t"
	case ".jsonl", ".ndjson":
		f.Kind = JSON
	default:
		f.Kind = Lines
	}
	return f
}

// ColumnName is the header's name for a column. Where several have none, each is called by its place.
func (f Format) ColumnName(index int) string {
	name := f.Header[index]
	if name != "" || !slices.Contains(f.Header[:index], "") && !slices.Contains(f.Header[index+1:], "") {
		return name
	}
	for name = fmt.Sprint("column", index+1); slices.Contains(f.Header, name); {
		name += "_"
	}
	return name
}
