package sizecmd

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/engine/capacity"
)

// This file has what sweep and size print alike.

// tableColumn has a heading and a cell for each point.
type tableColumn []string

func (c tableColumn) width() int {
	width := 0
	for _, cell := range c {
		width = max(width, runewidth.StringWidth(cell))
	}
	return width + 2
}

func tableWidth(columns []tableColumn) int {
	width := 0
	for _, column := range columns {
		width += column.width()
	}
	return width
}

// printTable prints groups of figures side by side after the settings, and begins another table
// where the next group would not fit. The verdicts are empty if there is no target.
func printTable(w io.Writer, settings []tableColumn, verdicts tableColumn, groups [][]tableColumn) {
	columns := settings
	if verdicts[len(verdicts)-1] != "" {
		columns = append(slices.Clip(columns), verdicts)
	}
	for _, group := range groups {
		if len(columns) > len(settings) && tableWidth(columns)+tableWidth(group) > max(console.Width(w), 100) {
			printColumns(w, columns, verdicts)
			columns = settings
		}
		columns = append(slices.Clip(columns), group...)
	}
	printColumns(w, columns, verdicts)
}

func printColumns(w io.Writer, columns []tableColumn, verdicts tableColumn) {
	colours, widths := console.Colours(w), make([]int, len(columns))
	for i, column := range columns {
		widths[i] = column.width()
	}
	for row, verdict := range verdicts {
		line := ""
		for i, column := range columns {
			line += runewidth.FillLeft(column[row], widths[i])
		}
		line = strings.TrimPrefix(line, "  ")
		switch {
		case row == 0:
			line = colours.Bold(line)
		case verdict == capacity.Meets:
			line = colours.Green(line)
		case verdict == capacity.Unclear:
			line = colours.Yellow(line)
		}
		fmt.Fprintln(w, line)
	}
	fmt.Fprintln(w)
}

// chooseFigures gives those that --figures names. By default CSV has all, and a table the main ones.
func chooseFigures(all []capacity.Figure, names []string, forCSV bool) ([]capacity.Figure, error) {
	switch {
	case slices.Contains(names, "all") || forCSV && names == nil || len(all) == 0:
		return all, nil
	case names == nil:
		return slices.DeleteFunc(slices.Clone(all), func(figure capacity.Figure) bool { return figure.Minor }), nil
	}
	return capacity.Named(all, names...)
}

func printJSON(report any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}
