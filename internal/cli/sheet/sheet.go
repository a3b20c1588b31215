// Package sheet writes tables that a spreadsheet opens without running any of their text.
package sheet

import (
	"regexp"
	"strings"
)

var plainNumber = regexp.MustCompile(`^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$`)

// Cell puts an apostrophe before text that a spreadsheet would take for a formula.
func Cell(text string) string {
	if strings.IndexAny(strings.TrimLeft(text, " "), "=+-@\t\r\n＝＋－＠") == 0 && !plainNumber.MatchString(text) {
		return "'" + text
	}
	return text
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
