// Package sheet writes tables that a spreadsheet opens without running any of their text.
package sheet

import (
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/record"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// Cell puts an apostrophe before text that a spreadsheet would take for a formula.
func Cell(text string) string {
	if record.NeedsGuard(text) {
		return "'" + text
	}
	return text
}

// CountGuarded counts the texts that [Cell] changes.
func CountGuarded(texts ...string) (count int) {
	for _, text := range texts {
		if record.NeedsGuard(text) {
			count++
		}
	}
	return count
}

// GuardNote tells the user that so many cells were changed.
func GuardNote(count int) string {
	return "guarded " + units.Plural(count, "cell") + " with an apostrophe in front, against a spreadsheet's formulas; " +
		"Hocket takes it off when it reads the table as CSV, and other programs do not"
}

// AppendRow appends one line of CSV, made of each text as a [Cell].
func AppendRow(line []byte, separator byte, texts ...string) []byte {
	for i, text := range texts {
		if i > 0 {
			line = append(line, separator)
		}
		// Excel splits at semicolons in much of the world, which would give a formula a cell of its own.
		text = Cell(text)
		if strings.ContainsAny(text, ",;\t \"\r\n") || text == "" && len(texts) == 1 {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		line = append(line, text...)
	}
	return append(line, '\n')
}
