package logfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// cutWord takes the first word off a text. Within quotes, and within brackets at its start, a word has spaces.
func cutWord(text string) (word, rest string) {
	for text != "" && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	end := 0
	if strings.HasPrefix(text, "[") {
		end = max(0, strings.IndexByte(text, ']'))
	}
	for ; end < len(text) && text[end] != ' ' && text[end] != '\t'; end++ {
		if text[end] == '"' && (end == 0 || text[end-1] == '=') {
			end += max(0, closingQuote(text[end:]))
		}
	}
	return text[:end], text[end:]
}

// addWords adds each word of a text as a numbered field. One of the form key=value also has that name.
func (r *Row) addWords(text string, cut func(string) (word, rest string)) {
	r.first = len(r.names)
	for word, rest := cut(text); word != ""; word, rest = cut(rest) {
		name, value, paired := strings.Cut(word, "=")
		if !paired || name == "" || strings.ContainsAny(name, `"[/?`) {
			name, value = "", word
		}
		value = unquote(strings.TrimSuffix(value, ","))
		if len(value) > 2 && value[0] == '[' && value[len(value)-1] == ']' {
			value = value[1 : len(value)-1]
		}
		r.add(name, value)
	}
	r.last = len(r.names)
}

func splitWords(row *Row) error {
	row.addWords(row.Text, cutWord)
	return nil
}

// findWords reads the head as logfmt, or as columns with spaces between, with a header or without.
func findWords(head []line, wanted []string) *File {
	f, _ := try(Layout{Name: Words, syntax: func() splitter { return splitWords }}, head, nil)
	pairs, words := 0, 0
	var rows [][]string
	for _, row := range f.Sample {
		rows = append(rows, row.values[:row.own])
		words += row.own
		for _, name := range row.names[:row.own] {
			if name != "" {
				pairs++
			}
		}
	}
	if pairs > words/3 {
		f.Name = Logfmt
		return f
	}
	top := headerNaming(rows, wanted)
	if top < 0 && len(rows) > 1 && !slices.ContainsFunc(rows[0], startsWithDigit) && slices.ContainsFunc(rows[1], startsWithDigit) {
		top = 0
	}
	if top < 0 {
		return f
	}
	header, headerLine := rows[top], f.Sample[top].Line
	if header[0] == "#" {
		header = header[1:]
	}
	f, _ = try(Layout{Name: Words, syntax: func() splitter { return wordsUnder(header, headerLine) }}, head, nil)
	f.setHeader(header)
	return f
}

var dateThenClock = regexp.MustCompile(`^\d+[-/.]\w+[-/.]\d+ \d\d?:\d\d`)

// wordsUnder reads the rows under a header. A date and a time that the header takes for one column are joined.
func wordsUnder(header []string, headerLine int) splitter {
	return func(row *Row) error {
		row.addWords(row.Text, cutWord)
		if row.Line <= headerLine || slices.Equal(row.values, header) || strings.Trim(row.Text, "-= \t") == "" {
			return errHeader
		}
		for i := 0; i+1 < len(row.values) && len(row.values) > len(header); i++ {
			if both := row.values[i] + " " + row.values[i+1]; dateThenClock.MatchString(both) {
				row.values = slices.Replace(row.values, i, i+2, both)
			}
		}
		// A column may be missing or have spaces in it, and nothing would show which.
		count := len(row.values)
		row.names, row.last = append(row.names[:0], header...), len(header)
		if count != len(header) {
			row.names, row.values = row.names[:0], row.values[:0]
			row.last = 0
			return fmt.Errorf("the number of fields is %d here, and %d in the header; a field with a space in it needs quotes", count, len(header))
		}
		return nil
	}
}

// setHeader says that the file has these columns, and no others but for those of its wrapping.
func (f *File) setHeader(header []string) {
	f.header = header
	var fields []string
	for i, name := range header {
		fields = append(fields, cmp.Or(name, strconv.Itoa(i+1)))
	}
	f.Fields = slices.Concat(fields, slices.DeleteFunc(f.Fields, func(name string) bool { return slices.Contains(fields, name) }))
}
