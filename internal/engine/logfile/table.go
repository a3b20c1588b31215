package logfile

import (
	"slices"
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/record"
)

// table is one way to read a file as CSV.
type table struct {
	separator string
	// header has empty names if the file has none. The data follow headerLine.
	header     []string
	headerLine int
	// fit ranks the tables that different separators give.
	fit int
}

// findTable finds the separator and the header: by the names that are wanted if it can, and else by
// which row of words has rows of data under it. So a title above the header does no harm.
func findTable(head []line, wanted []string) *File {
	best := table{separator: ","}
	for _, separator := range []string{"\t", ";", "|", ","} {
		if found := tableWith(separator, head, wanted); found.fit > best.fit {
			best = found
		}
	}
	f, _ := try(best.layout(), head, nil)
	f.setHeader(best.header)
	return f
}

func (t table) layout() Layout {
	format := record.Format{Kind: record.CSV, Separator: t.separator, Header: t.header}
	split := func(row *Row) (err error) {
		if row.Line <= t.headerLine || strings.Trim(row.Text, " "+t.separator) == "" {
			return errHeader
		}
		cells, err := format.AppendRow(row.values, row.Text)
		if err != nil {
			return err
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		row.values, row.last = cells, len(cells)
		row.names = append(row.names, t.header...)
		for len(row.names) < len(cells) {
			row.names = append(row.names, "")
		}
		if slices.Equal(cells, t.header) {
			return errHeader // again, where files were joined
		}
		return nil
	}
	return Layout{Name: CSV, Separator: t.separator, syntax: func() splitter { return split }}
}

func tableWith(separator string, head []line, wanted []string) table {
	t := table{separator: separator}
	var rows [][]string
	var numbers []int
	widths, width := map[int]int{}, 0
	layout := t.layout()
	for row, err := range layout.rowsOf(from(head)) {
		if err != nil {
			continue
		}
		rows, numbers = append(rows, slices.Clone(row.values[:row.own])), append(numbers, row.Line)
		widths[row.own]++
		if widths[row.own] >= widths[width] {
			width = row.own
		}
		if len(rows) == sampleRows {
			break
		}
	}
	t.fit = min(widths[width], 1)
	if width > 1 {
		t.fit += widths[width]
	}
	top := headerNaming(rows, wanted)
	if top >= 0 {
		t.fit += 4 * sampleRows
	} else {
		top = fullestHeader(rows, width)
	}
	if top < 0 {
		t.header = make([]string, width)
		return t
	}
	t.header, t.headerLine = rows[top], numbers[top]
	if len(t.header) > 1 {
		t.fit += sampleRows
	}
	return t
}

// headerNaming gives the first row that has all the wanted names, or -1. Numbers are no names.
func headerNaming(rows [][]string, wanted []string) int {
	wanted = slices.DeleteFunc(slices.Clone(wanted), isDigits)
	return slices.IndexFunc(rows, func(row []string) bool {
		return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(name string) bool { return indexOfName(row, name) < 0 })
	})
}

// fullestHeader gives the fullest row of words that has the table's width, or -1.
func fullestHeader(rows [][]string, width int) int {
	top, most := -1, 0
	for i, row := range rows[:max(0, len(rows)-1)] {
		filled := len(slices.DeleteFunc(slices.Clone(row), func(cell string) bool { return cell == "" }))
		if len(row) == width && filled > most && !slices.ContainsFunc(row, startsWithDigit) {
			top, most = i, filled
		}
	}
	return top
}
