package input

import (
	"fmt"
	"slices"
	"strings"
)

// doubts points out the likely mistakes in one list, each kind once. They are no errors, since GNU
// parallel takes such lists as they are.
type doubts struct {
	Format
	place string
	width int // of the header
	said  []string
}

func (d *doubts) warn(line int, format string, args ...any) {
	if d.Warn != nil && !slices.Contains(d.said, format) {
		d.said = append(d.said, format)
		d.Warn(fmt.Errorf("%s:%d: %s", d.place, line, fmt.Sprintf(format, args...)))
	}
}

func (d *doubts) blank(line int) {
	if !d.Commands {
		d.warn(line, "the line is blank, and counts as a value; -r skips such lines")
	}
}

func (d *doubts) row(line int, record Record) {
	switch {
	case !d.Header:
	case d.width == 0:
		d.width = len(record)
		padded := func(name string) bool { return name != strings.TrimSpace(name) }
		if d.CSV != 0 && d.Trim == "" && slices.ContainsFunc(record, padded) {
			d.warn(line, "spaces beside a separator are part of the values; --trim lr removes them")
		}
	case len(record) != d.width:
		d.warn(line, "the header has %d columns and this row %d; is a separator missing, or part of a value?", d.width, len(record))
	}
}
