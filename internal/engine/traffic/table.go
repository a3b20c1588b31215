package traffic

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hocket-dev/hocket/internal/engine/decode"
	"github.com/hocket-dev/hocket/internal/engine/record"
)

// table is the layout of a file of CSV.
type table struct {
	separator string
	// header has numbers for names if the file has none. The data start on line, and begin with rows.
	header []string
	line   int
	rows   [][]string
	// fit ranks the layouts that different separators give.
	fit int
}

// findTable finds the separator and the header: by the names that are wanted if it can, and else by
// which row of words has rows of data under it. So a title above the header does no harm.
func findTable(head string, wanted []string) table {
	best := table{separator: ",", line: 1}
	for _, separator := range []string{"\t", ";", "|", ","} {
		if found := layOut(head, separator, wanted); found.fit > best.fit {
			best = found
		}
	}
	return best
}

func layOut(head, separator string, wanted []string) table {
	reader := record.Resume(strings.NewReader(head), "", record.Format{Kind: record.CSV, Separator: separator}, 1)
	var rows [][]string
	var nextLines []int
	widths, width := map[int]int{}, 0
	for len(rows) < headRows && reader.Next() {
		if reader.Parse() == nil {
			_, next := reader.Position()
			rows, nextLines = append(rows, trimmed(reader.Fields())), append(nextLines, next)
			n := len(reader.Fields())
			widths[n]++
			if widths[n] >= widths[width] {
				width = n
			}
		}
	}
	t := table{separator: separator, line: 1, rows: rows, fit: min(widths[width], 1)}
	if width > 1 {
		t.fit += widths[width]
	}
	top := slices.IndexFunc(rows, func(row []string) bool {
		return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(name string) bool { return column(row, name) < 0 })
	})
	if top >= 0 && !isData(wanted[0]) {
		t.fit += 4 * headRows
	} else {
		top = headerOf(rows, width)
	}
	if top < 0 {
		for i := range width {
			t.header = append(t.header, strconv.Itoa(i+1))
		}
		return t
	}
	t.header, t.line, t.rows = rows[top], nextLines[top], rows[top+1:]
	if len(t.header) > 1 {
		t.fit += headRows
	}
	return t
}

// headerOf gives the fullest row of words that has the table's width, or -1.
func headerOf(rows [][]string, width int) int {
	top, most := -1, 0
	for i, row := range rows[:max(0, len(rows)-1)] {
		filled := len(slices.DeleteFunc(slices.Clone(row), func(cell string) bool { return cell == "" }))
		if len(row) == width && filled > most && !slices.ContainsFunc(row, isData) {
			top, most = i, filled
		}
	}
	return top
}

func isData(cell string) bool { return leadingDigits(cell) > 0 }

func trimmed(cells []string) []string {
	cells = slices.Clone(cells)
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	return cells
}

// column finds a name in a header, in any case if need be, or gives -1.
func column(header []string, name string) int {
	if i := slices.Index(header, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(header, func(cell string) bool { return strings.EqualFold(cell, strings.TrimSpace(name)) })
}

// binding is a flag that names a column, and the cell of a row that it fills.
type binding struct {
	flag, name string
	cell       *string
}

// bind lists the columns to read into w. It fills in a duration that holds for all rows.
func (r *Reader) bind(w *row, head string) ([]binding, error) {
	o := r.options
	w.untimed = o.Took == "" && o.End == ""
	if o.At == "" && !o.Batch || w.untimed && !o.ForProgram {
		p := Look(head)
		advice := fmt.Sprintf("--at %s --took %s", quoted(cmp.Or(o.At, p.At, "NAME")), quoted(cmp.Or(o.Took, p.Took, "NAME")))
		return nil, fmt.Errorf("%s is no access log, job log or trace, so name its columns of arrival times and "+
			"durations, as in %s; %s", w.file.name, advice, listColumns(p.Columns))
	}
	if r.isFixedDuration() {
		w.took, o.Took = o.Took, ""
	} else if named := UnitOf(o.Took); named != "" && r.unit != 0 && unitsByName[named] != r.unit {
		r.log.note("the column %s is read in %s, as --unit says, though its name suggests %s", o.Took, o.Unit, named)
	}
	all := []binding{{"--at", o.At, &w.at}, {"--took", o.Took, &w.took}, {"--end", o.End, &w.end}, {"--waited", o.Waited, &w.waited}}
	if o.At != "" && (o.At == o.Took || o.At == o.End) {
		return nil, fmt.Errorf("%s is named for both the arrivals and the durations; name two columns", o.At)
	}
	return slices.DeleteFunc(all, func(b binding) bool { return b.name == "" }), nil
}

// isFixedDuration reports whether --took is a duration such as 50ms, rather than a column.
func (r *Reader) isFixedDuration() bool {
	fixed := withUnit.MatchString(r.options.Took)
	if fixed {
		r.log.note("every request is taken to need %s; durations that vary would need more workers", r.options.Took)
	}
	return fixed
}

func quoted(name string) string {
	if strings.ContainsAny(name, " ()[]$") {
		return "'" + name + "'"
	}
	return name
}

func listColumns(names []string) string {
	return fmt.Sprintf("its columns are %.400s", cmp.Or(strings.Join(names, ", "), "unknown"))
}

func (b binding) missing(f *file, columns []string) error {
	return fmt.Errorf("%s has no column %q for %s; %s", f.name, b.name, b.flag, listColumns(columns))
}

func (r *Reader) readTable(f *file, head string, text *bufio.Reader) error {
	if strings.Contains(head, "\r") && !strings.Contains(head, "\n") {
		return fmt.Errorf("%s: the lines end in CR alone; save the file with LF or CRLF", f.name)
	}
	w := row{file: f}
	bindings, err := r.bind(&w, head)
	if err != nil {
		return err
	}
	var wanted []string
	for _, b := range bindings {
		wanted = append(wanted, b.name)
	}
	t := findTable(head, wanted)
	places, err := t.places(f, bindings)
	if err != nil {
		return err
	}
	f.doubtPoint = t.separator == ";"
	for line := 1; line < t.line; line++ {
		_, _ = text.ReadSlice('\n') // it is in the buffer
	}
	reader := record.Resume(text, f.name, record.Format{Kind: record.CSV, Separator: t.separator, Header: t.header}, t.line)
	for reader.Next() {
		w.line = reader.Line()
		if err := reader.Parse(); err != nil {
			r.skip(&w, err)
			continue
		}
		fields := reader.Fields()
		for i, b := range bindings {
			*b.cell = strings.TrimSpace(fields[places[i]])
		}
		if len(places) > 0 && decode.TrimMark(*bindings[0].cell) == t.header[places[0]] && t.line > 1 {
			continue // the header again, where files were joined
		}
		if r.options.ForProgram {
			w.columns = objectOf(t.header, fields)
		}
		if err := r.add(&w); err != nil {
			return err
		}
	}
	return reader.Err()
}

// places finds each column, by its name or by its number.
func (t table) places(f *file, bindings []binding) (places []int, err error) {
	for _, b := range bindings {
		place := column(t.header, b.name)
		if number, err := strconv.Atoi(b.name); place < 0 && err == nil && number <= len(t.header) {
			place = number - 1
		} else if place >= 0 && slices.Contains(t.header[place+1:], t.header[place]) {
			return nil, fmt.Errorf("%s has two columns called %q; give %s the number of one", f.name, b.name, b.flag)
		}
		if place < 0 {
			return nil, b.missing(f, t.header)
		}
		places = append(places, place)
	}
	return places, nil
}

func objectOf(names, values []string) string {
	object := []byte{'{'}
	for i, name := range names {
		if i > 0 {
			object = append(object, ',')
		}
		object = gjson.AppendJSONString(append(gjson.AppendJSONString(object, name), ':'), values[i])
	}
	return string(append(object, '}'))
}
