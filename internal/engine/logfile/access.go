package logfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// OnlyNumber is the [Layout.Took] of an access log that does not name its duration. [Row.OnlyNumber] finds it.
const OnlyNumber = "the one number after the standard fields"

// splitCombined reads the Common or the Combined Log Format, and gives what follows it.
func splitCombined(row *Row) (rest string, ok bool) {
	closing := strings.Index(row.Text, `] "`)
	opening := strings.LastIndexByte(row.Text[:max(closing, 0)], '[')
	if opening < 0 {
		return "", false
	}
	client, _, _ := strings.Cut(row.Text[:opening], " ")
	request, rest := cutWord(row.Text[closing+1:])
	status, rest := cutWord(rest)
	if !isDigits(status) && status != "-" || len(status) > 3 {
		return "", false
	}
	row.add("client", client)
	row.add("time_local", row.Text[opening+1:closing])
	row.add("request", unquote(request))
	row.add("status", status)
	if bytes, after := cutWord(rest); isDigits(bytes) || bytes == "-" {
		row.add("bytes", bytes)
		rest = after
	}
	referer, after := cutWord(rest)
	agent, after := cutWord(after)
	if strings.HasPrefix(referer, `"`) && strings.HasPrefix(agent, `"`) {
		row.add("referer", unquote(referer))
		row.add("user_agent", unquote(agent))
		rest = after
	}
	return strings.TrimSpace(rest), true
}

// combinedThen is the syntax of the Combined Log Format with certain fields after it.
func combinedThen(format string) func() splitter {
	return func() splitter {
		t := nginxTemplate(format)
		return func(row *Row) error {
			rest, ok := splitCombined(row)
			if !ok {
				return errForeign
			}
			return t.match(row, rest)
		}
	}
}

// accessSyntax is the Combined Log Format with any fields after it, which go by their number or their key.
func accessSyntax() splitter { return splitAccess(cutWord) }

func splitAccess(cut func(string) (word, rest string)) splitter {
	return func(row *Row) error {
		rest, ok := splitCombined(row)
		if !ok {
			return errForeign
		}
		row.addWords(rest, cut)
		for i := row.first; i < row.last; i++ {
			if isUnixTime(row.values[i]) {
				row.add("msec", row.values[i])
			}
		}
		return nil
	}
}

// cutList is like cutWord, but takes nginx's values for several upstreams, "0.1, 0.2 : 0.3", for one.
func cutList(text string) (list, rest string) {
	text = strings.TrimLeft(text, " \t")
	list, rest = cutWord(text)
	for rest != "" && (strings.HasSuffix(list, ",") || strings.HasSuffix(list, " :") || strings.HasPrefix(rest, " : ")) {
		_, rest = cutWord(rest)
		list = text[:len(text)-len(rest)]
	}
	return list, rest
}

func isUnixTime(value string) bool {
	return len(value) > 11 && value[10] == '.' && isDigits(value[:10]) && isDigits(value[11:])
}

var (
	durationKey = regexp.MustCompile(`(?i)^(d|ms|us|(request|req|response|resp|total)?_?time(.?taken)?|took|taken|dur(ation)?|elapsed|latency)(_\w+)?$`)
	unitSuffix  = regexp.MustCompile(`^[\d.]+(ns|us|µs|ms|s)$`)
)

// mayBeDuration reports whether a field after the standard ones holds a number that may be the duration.
func (r *Row) mayBeDuration(i int) bool {
	name, value := r.names[i], r.values[i]
	if !startsWithDigit(value) || isUnixTime(value) || strings.Count(value, ".") > 1 || name != "" && !durationKey.MatchString(name) {
		return false
	}
	// Two numbers in one field, as from %T/%D, say as little as two fields.
	return isNumber(strings.ReplaceAll(value, "/", "")) && !strings.Contains(value, "-") || unitSuffix.MatchString(value)
}

// OnlyNumber gives the one field after the standard ones that may be the duration, or "". With several,
// it refuses the log.
func (r *Row) OnlyNumber() (string, error) {
	only, count := "", 0
	for i := r.first; i < r.last; i++ {
		if r.mayBeDuration(i) {
			only = r.values[i]
			count += 1 + strings.Count(only, "/")
		}
	}
	if count <= 1 {
		return only, nil
	}
	var list strings.Builder
	for i := r.first; i < r.last; i++ {
		if r.mayBeDuration(i) {
			fmt.Fprintf(&list, "    %d: %.40s\n", i-r.first+1, r.values[i])
		}
	}
	return "", Refusal{fmt.Errorf("the line does not say which of its numbers is the duration:\n  %s\n%s"+
		"copy the server's log_format or LogFormat to --log-format, or put the right one's place in --took N",
		Excerpt(r.Text), &list)}
}

func commaAtEnd(row *Row) bool {
	rest, _ := splitCombined(&Row{Text: row.Text})
	return strings.Contains(rest, ", ")
}

// adaptAccess tells nginx, which logs fractions of a second and the end of a request, from Apache,
// which logs whole numbers in one of three units and the start.
func adaptAccess(f *File, query Query) {
	f.Took = OnlyNumber
	if i := slices.IndexFunc(f.Fields, func(name string) bool { return name == "rt" || name == "request_time" }); i >= 0 {
		f.Took = f.Fields[i]
	}
	if query.Took != "" {
		f.Took = query.Took
	}
	// Unless every line has commas between its fields, they are within a list, which must not shift the rest.
	if slices.ContainsFunc(f.Sample, func(row *Row) bool { return !commaAtEnd(row) }) {
		f.syntax = func() splitter { return splitAccess(cutList) }
	}
	whole, other := false, false
	for row, err := range f.rowsOf(from(f.lines.head)) {
		value := row.Get(f.Took)
		if err == nil && f.Took == OnlyNumber {
			value, _ = row.OnlyNumber() // its refusal comes when the row is read
		}
		whole = whole || isDigits(value)
		other = other || startsWithDigit(value) && !isDigits(value)
	}
	f.Marks, f.Unit, f.FractionsOnly = End, time.Second, true
	f.Assumption = "times are taken to mark the end of a request, as nginx's and Hocket's do; if not, add --stamp start"
	if whole && !other {
		f.Marks = Start
		f.Assumption = "times are taken to mark the start of a request, as Apache's do; if not, add --stamp end"
	}
}
