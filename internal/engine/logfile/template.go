package logfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// template reads lines of one format: a literal, and then fields that each end at another literal.
// It never goes back, so a line costs one pass.
type template struct {
	start  string
	fields []field
	// open allows more fields after a space.
	open bool
}

type field struct {
	name string
	// after is the literal that follows the value, which itself contains that so many times.
	after  string
	inside int
	// sample shows the marks that every value has, such as the space in a time.
	sample string
	// A list may go on after ", " or " : ", as nginx writes one value for each upstream that it tried.
	number, time, list, quoted bool
	misfit                     error
}

// misfit says where a line leaves its format.
type misfit string

func (m misfit) Error() string { return string(m) }
func (m misfit) Unwrap() error { return errForeign }

var (
	nginxVariable = regexp.MustCompile(`\$(?:\{(\w+)\}|(\w+))`)
	numberFields  = regexp.MustCompile(`^(status|\w*bytes(_sent|_received)?|request_(length|count|time)|duration|T[Rwcrat]|` +
		`\w+_processing_time|%[DT]|%\{\w+\}T)$`)
	timeFields = regexp.MustCompile(`^(time_local|time_iso8601|msec|start_time|accept_date|request_creation_time)$`)
	listFields = regexp.MustCompile(`^upstream_(addr|status|\w+_time|\w+_length|bytes_\w+)$|x.forwarded.for$`)
	samples    = map[string]string{
		"time_local": "14/Mar/2026:09:00:00 +0000", "time_iso8601": "2026-03-14T09:00:00+00:00", "msec": "0.0",
		"request_time": "0.0", "request": "GET / HTTP/1.1",
	}
)

// text is the syntax of a format in nginx's spelling.
func text(format string) func() splitter {
	return func() splitter {
		t := nginxTemplate(format)
		return func(row *Row) error { return t.match(row, row.Text) }
	}
}

func nginxTemplate(format string) *template {
	t := new(template)
	format, t.open = strings.CutSuffix(format, " ...")
	end := 0
	for _, match := range nginxVariable.FindAllStringIndex(format, -1) {
		t.addLiteral(format[end:match[0]])
		name := strings.Trim(format[match[0]:match[1]], "${}")
		t.fields = append(t.fields, field{name: name, sample: samples[name]})
		end = match[1]
	}
	t.addLiteral(format[end:])
	t.finish()
	return t
}

func (t *template) addLiteral(literal string) {
	if len(t.fields) == 0 {
		t.start += literal
	} else {
		t.fields[len(t.fields)-1].after += literal
	}
}

// finish works out how each field is found and checked.
func (t *template) finish() {
	// Of fields with nothing between them, as in $uri$is_args$args, the first gets the text of all.
	for i := len(t.fields) - 2; i >= 0; i-- {
		if t.fields[i].after == "" {
			t.fields[i].after = t.fields[i+1].after
			t.fields = slices.Delete(t.fields, i+1, i+2)
		}
	}
	before := t.start
	for i := range t.fields {
		f := &t.fields[i]
		if f.after != "" {
			f.inside = strings.Count(f.sample, f.after)
		}
		f.list = listFields.MatchString(f.name) && strings.HasPrefix(f.after, " ")
		f.number = numberFields.MatchString(f.name) && !strings.HasPrefix(f.name, "upstream_")
		f.time = timeFields.MatchString(f.name)
		f.quoted = strings.HasSuffix(before, `"`)
		f.misfit = misfit(fmt.Sprintf("there is no %s followed by %q", f.name, f.after))
		if f.after == "" {
			f.misfit = misfit("the line does not end with " + f.name)
		}
		before = f.after
	}
}

func (t *template) has(name string) bool {
	return slices.ContainsFunc(t.fields, func(f field) bool { return f.name == name })
}

// match adds the fields of text to the row.
func (t *template) match(row *Row, text string) error {
	rest, ok := strings.CutPrefix(text, t.start)
	if !ok {
		return misfit("the start is not as in the format")
	}
	for i := range t.fields {
		f := &t.fields[i]
		end := f.end(rest, t.open)
		if end < 0 {
			return f.misfit
		}
		value := strings.TrimSpace(rest[:end])
		if !f.quoted {
			value = unquote(value)
		}
		if f.number && !isNumber(value) || f.time && (len(value) < 10 || !startsWithDigit(value)) {
			return f.misfit
		}
		row.add(f.name, value)
		rest = rest[end+len(f.after):]
	}
	if strings.TrimSpace(rest) != "" && !t.open {
		return misfit("more follows than the format has")
	}
	return nil
}

// end gives the length of the field's value at the start of text, or -1.
func (f *field) end(text string, open bool) int {
	from := 0
	if !f.quoted && strings.HasPrefix(text, `"`) {
		from = closingQuote(text) + 1
	}
	if f.after == "" {
		if space := strings.IndexByte(text[from:], ' '); open && space >= 0 {
			return from + space
		}
		return len(text)
	}
	for inside := f.inside; ; {
		skip := strings.Index(text[from:], f.after)
		if skip < 0 {
			return -1
		}
		at := from + skip
		from = at + 1
		switch {
		case f.after[0] == '"' && isEscaped(text, at), f.list && strings.HasSuffix(text[:at], ","):
		case f.list && strings.HasPrefix(text[at:], " : "):
			from = at + len(" : ")
		case inside > 0 && text[:at] != "-":
			inside--
		default:
			return at
		}
	}
}

// closingQuote gives the place of the quote that closes the one at the start of text, or -1.
func closingQuote(text string) int {
	for at := 0; ; {
		skip := strings.IndexByte(text[at+1:], '"')
		if skip < 0 {
			return -1
		}
		at += 1 + skip
		if !isEscaped(text, at) {
			return at
		}
	}
}

func isEscaped(text string, at int) (escaped bool) {
	for ; at > 0 && text[at-1] == '\\'; at-- {
		escaped = !escaped
	}
	return escaped
}

func unquote(value string) string {
	if len(value) >= 2 && value[0] == '"' && value[len(value)-1] == '"' {
		return value[1 : len(value)-1]
	}
	return value
}

// isNumber accepts what servers write in a field of numbers, also "-" and "-1" for none.
func isNumber(value string) bool {
	for i := range len(value) {
		if c := value[i]; c-'0' >= 10 && c != '.' && c != '-' && c != '+' {
			return false
		}
	}
	return value != ""
}
