package traffic

import (
	"fmt"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/logfile"
)

// Example is one row, and what was made of it before whole seconds were spread.
type Example struct {
	// Place is the file and the line, and Line its text, which may be shortened.
	Place string `json:"place"`
	Line  string `json:"line"`
	// Arrival is on the log's own clock. A batch has none.
	Arrival string `json:"arrival,omitempty"`
	// Took and Waited are milliseconds.
	Took   float64 `json:"took"`
	Waited float64 `json:"waited,omitempty"`
	// Reading says all this in words, with the fields that it came from.
	Reading string `json:"reading"`
}

// example is the first row that has a duration above 0 or, if none has, the first.
type example struct {
	row
	read reading
}

func (e *example) consider(w *row, read reading) {
	if e.file == nil || e.read.Took == 0 && read.Took > 0 && w.text != "" {
		*e = example{*w, read}
	}
}

func (e *example) words(l *Log) Example {
	f, took := e.file, e.read.Took
	out := Example{Place: f.name, Line: logfile.Excerpt(e.text), Took: trace.Millis(took), Waited: trace.Millis(e.read.waited)}
	var atFields, tookFields string
	if f.columns != nil {
		out.Place = e.place()
		atFields, tookFields = e.fields()
	}
	var parts []string
	if !l.Batch {
		at := e.read.At
		if f.atEnd {
			at -= took
		}
		out.Arrival = l.clock(at, ".000")
		parts = append(parts, "arrived at "+out.Arrival+atFields)
	}
	if e.read.waited > 0 {
		parts = append(parts, fmt.Sprintf("waited %v (%s)", e.read.waited.Round(time.Microsecond), strings.Join(f.columns.waited, " + ")))
	}
	if !e.untimed {
		parts = append(parts, fmt.Sprintf("took %v%s", took.Round(time.Microsecond), tookFields))
	}
	out.Reading = strings.Join(parts, ", ")
	return out
}

// fields says, in brackets, where the arrival and the duration came from.
func (e *example) fields() (at, took string) {
	c := e.file.columns
	at = describe(e.atField)
	if c.at.date != "" {
		at = describe(c.at.date) + " and " + at
	}
	if e.file.atEnd && !e.untimed {
		at += ", less the duration"
	}
	switch {
	case c.took != "":
		took = describe(c.took)
	case c.end.fields != nil:
		took = "until " + describe(c.end.fields[0])
	default:
		took = "assumed"
	}
	if e.read.waited > 0 {
		took += ", less the wait"
	}
	return " (" + at + ")", " (" + took + ")"
}

func describe(field string) string {
	if leadingDigits(field) == len(field) {
		return "field " + field
	}
	return field
}
