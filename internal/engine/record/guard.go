package record

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

var plainNumber = regexp.MustCompile(`^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$`)

// NeedsGuard tells whether a cell must get an apostrophe before it, so that no spreadsheet takes it
// for a formula. So must one that looks guarded already, or [Unguard] would change it.
func NeedsGuard(text string) bool {
	text = strings.TrimLeft(text, "'")
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, " "))
	return strings.ContainsRune("=+-@\t\r\n＝＋－＠", first) && !plainNumber.MatchString(text)
}

// Unguard gives the text of a cell that Hocket wrote.
func Unguard(cell string) string {
	if strings.HasPrefix(cell, "'") && NeedsGuard(cell) {
		return cell[1:]
	}
	return cell
}

// ownHeader begins the tables of `hocket mapreduce --csv` and `hocket parallel --results`, also once
// they have been saved with quotes or another separator. In any other table an apostrophe is data.
var ownHeader = regexp.MustCompile(`^"?(_*key|Seq\W+Host\W+Starttime)"?([,;\t]|$)`)

// noteGuards is called at the first row of CSV.
func (r *Reader) noteGuards() {
	end := r.lineEnd(0)
	r.format.Guarded = ownHeader.MatchString(strings.TrimRight(r.rest[:end], "\r\n"))
}
