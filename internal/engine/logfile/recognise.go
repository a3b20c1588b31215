package logfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxFields bounds the names that are listed for a file whose rows each have their own.
const maxFields = 200

// recognise picks the layout of the head: a known one if it has the fields that the query names,
// and otherwise a plain one that has.
func (l *lines) recognise(query Query) (*File, error) {
	// What looks like a prefix may be the first column of a table, so both readings are tried.
	heads := [][]line{l.head}
	if len(l.prefixes) > 0 {
		heads = append(heads, withPrefixes(l.head))
	}
	var tried []*File
	for i, head := range heads {
		known, err := bestKnown(head, query)
		if err != nil {
			return nil, err
		}
		if known != nil {
			known.prefixed = i == 0
			tried = append(tried, known)
		}
	}
	if query.Layouts != nil {
		if len(tried) == 0 {
			return nil, mismatch(l.head, query.Layouts[0])
		}
		return tried[0], nil
	}
	// Only --at can make a table of a server's log. Any other missing field is a mistake to report.
	if query.At == "" && len(tried) > 0 && 2*tried[0].rows > len(l.head) {
		return tried[0], nil
	}
	var plain []*File
	for i, head := range heads {
		for _, f := range plainLayouts(head, query.names()) {
			f.prefixed = i == 0
			plain = append(plain, f)
		}
	}
	if len(heads) > 1 && query.needsWholeLine(plain) {
		plain = slices.DeleteFunc(plain, func(f *File) bool { return f.prefixed })
	}
	tried = append(tried, plain...)
	fitting := slices.IndexFunc(tried, func(f *File) bool { return f.answers(query) })
	return tried[max(fitting, 0)], nil
}

// needsWholeLine reports whether a prefix must be read as a part of each line: columns are counted
// from the very start, and a condition may be about one that looks like a prefix.
func (q Query) needsWholeLine(plain []*File) bool {
	if q.Filter.on("source") != nil {
		return false
	}
	inPrefix := func(c *condition) bool {
		i := slices.IndexFunc(plain, func(f *File) bool { return f.Has(c.name) })
		return i >= 0 && !plain[i].prefixed
	}
	return slices.ContainsFunc(q.names(), isDigits) || slices.ContainsFunc(q.Filter.conditions, inPrefix)
}

// answers reports whether the file has rows with every field that the query names.
func (f *File) answers(query Query) bool {
	if f.rows == 0 {
		return f.Known() && query.At == ""
	}
	return !slices.ContainsFunc(query.names(), func(name string) bool { return !f.Has(name) })
}

// bestKnown gives the layout that reads most lines, or nil. A line counts for the first layout that
// reads it, so a server's own layout wins over the general one that it extends.
func bestKnown(head []line, query Query) (*File, error) {
	layouts := query.Layouts
	if layouts == nil {
		layouts = known
	}
	var fitting []*File
	var lacking *File
	claimed := map[int]bool{}
	for _, layout := range layouts {
		if layout.Name == JobLog && query.At != "" {
			continue // it is then a table
		}
		f, read := try(layout, head, claimed)
		switch {
		case f.rows+f.others == 0, f.confirms != nil && !f.confirms(f):
		case f.answers(query):
			fitting = append(fitting, f)
			for _, number := range read {
				claimed[number] = true
			}
		case lacking == nil:
			lacking = f
		}
	}
	if len(fitting) == 0 {
		return lacking, nil
	}
	best := slices.MaxFunc(fitting, func(a, b *File) int { return cmp.Or(a.rows-b.rows, a.others-b.others) })
	for _, other := range fitting {
		if !query.Tolerant && other.rows > 0 && other.Name != best.Name && other.source() != best.source() {
			return nil, fmt.Errorf("has the requests of %s (%s) and of %s (%s); keep one, as in --where source=%[1]s",
				best.source(), best.Name, other.source(), other.Name)
		}
	}
	return best, nil
}

func (f *File) source() string { return f.Sample[0].Source }

// try reads the lines of the head that are not claimed, and also gives the numbers of those that fit.
func try(layout Layout, head []line, claimed map[int]bool) (f *File, read []int) {
	f = &File{Layout: layout}
	head = slices.DeleteFunc(slices.Clone(head), func(l line) bool { return claimed[l.number] })
	for row, err := range layout.rowsOf(from(head)) {
		switch {
		case errors.Is(err, ErrNoRequest):
			f.others++
		case err == nil:
			f.rows++
			read = append(read, row.Line)
			f.addSample(row)
		}
	}
	return f, read
}

func (f *File) addSample(row *Row) {
	if len(f.Sample) == sampleRows {
		return
	}
	f.Sample = append(f.Sample, row.clone())
	for _, name := range row.Names() {
		if len(f.Fields) < maxFields && !slices.Contains(f.Fields, name) {
			f.Fields = append(f.Fields, name)
		}
	}
}

// plainLayouts gives the ways to read a file of no known layout, the likeliest first.
func plainLayouts(head []line, wanted []string) []*File {
	objects, _ := try(Layout{Name: JSONLines, syntax: jsonSyntax(nil)}, head, nil)
	table, words := findTable(head, wanted), findWords(head, wanted)
	files := []*File{table, words}
	if len(table.header) <= 1 && len(words.Fields) > 1 || words.Name == Logfmt {
		slices.Reverse(files)
	}
	if objects.rows > 0 || startsJSON(head) {
		return slices.Insert(files, 0, objects)
	}
	return files
}

// mismatch explains why the user's format reads no line of the head.
func mismatch(head []line, layout Layout) error {
	// The last line is the least likely to be a greeting of the server.
	for _, l := range slices.Backward(head) {
		if strings.TrimSpace(l.text) != "" {
			err := layout.syntax()(&Row{Text: l.text})
			return fmt.Errorf("does not fit --log-format: in line %d, %w:\n  %s", l.number, err, Excerpt(l.text))
		}
	}
	return nil
}
