package sizecmd

import (
	"encoding/csv"
	"io"
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/capacity"
)

// writeSweepCSV writes a row for each point, with three columns for each figure.
func writeSweepCSV(w io.Writer, report *capacity.Report, figures []capacity.Figure) error {
	var heading []string
	for _, axis := range report.Axes {
		heading = append(heading, csvCell(axis.Name))
	}
	heading = append(heading, "status", "target")
	for _, figure := range figures {
		heading = append(heading, csvCell(figure.Name), csvCell(figure.Name+".low"), csvCell(figure.Name+".high"))
	}
	rows := [][]string{append(heading, "message")}
	for _, point := range report.Points {
		var row []string
		for _, axis := range report.Axes {
			row = append(row, csvCell(point.Params[axis.Name]))
		}
		row = append(row, point.Status, point.Target)
		for _, figure := range figures {
			switch e, ok := point.Figures[figure.Name]; {
			case !ok:
				row = append(row, "", "", "")
			case e.Low == nil:
				row = append(row, csvCell(e.Value), "", "")
			default:
				row = append(row, csvCell(e.Value), csvCell(*e.Low), csvCell(*e.High))
			}
		}
		rows = append(rows, append(row, csvCell(point.Message)))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// csvCell puts an apostrophe before text that a spreadsheet would run as a formula.
func csvCell(value any) string {
	text, isText := value.(string)
	if !isText {
		return capacity.FormatValue(value)
	}
	if strings.IndexAny(strings.TrimLeft(text, " "), "=+-@\t\r\n＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
