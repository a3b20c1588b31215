package logfile

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// w3cSyntax reads the W3C Extended Log File Format. A server writes #Fields again when it restarts,
// and may then name others.
func w3cSyntax() splitter {
	var header []string
	return func(row *Row) error {
		if names, ok := strings.CutPrefix(row.Text, "#Fields:"); ok {
			header = strings.Fields(names)
		}
		switch {
		case row.Text[0] == '#':
			return errHeader
		case header == nil:
			return errForeign
		}
		cells := row.values
		if strings.Contains(row.Text, "\t") {
			cells = slices.AppendSeq(cells, strings.SplitSeq(row.Text, "\t"))
		} else {
			for word, rest := cutWord(row.Text); word != ""; word, rest = cutWord(rest) {
				cells = append(cells, unquote(word))
			}
		}
		if len(cells) != len(header) {
			return misfit(fmt.Sprintf("the number of fields is %d here, and %d in #Fields", len(cells), len(header)))
		}
		row.names, row.values = append(row.names, header...), cells
		if date, clock := row.Get("date"), row.Get("time"); date != "" && clock != "" {
			row.add("timestamp", date+"T"+clock+"Z")
		}
		return nil
	}
}

// adaptW3C settles the unit of time-taken. The standard has seconds with a fraction, as CloudFront and
// Tomcat write them, while IIS writes whole milliseconds.
func adaptW3C(f *File, _ Query) {
	saysIIS := func(l line) bool { return strings.HasPrefix(l.text, "#Software: Microsoft") }
	f.Unit = time.Millisecond
	switch {
	case slices.ContainsFunc(f.lines.head, saysIIS):
		f.Name = "IIS"
	case hasFractions(f):
		f.Unit = time.Second
	default:
		f.Note = "time-taken has whole numbers, which are taken for milliseconds, as IIS writes them; if not, add --unit"
	}
}
