package traffic

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/record"
)

var (
	errNoAccessLine  = errors.New("this is no line of an access log")
	errNoRequestTime = errors.New("the line has no request time at its end; add $request_time to nginx's log_format " +
		"or %D to Apache's, or assume one duration for all, as in --took 50ms")
	accessColumns = []string{"client", "method", "path", "status", "bytes"}
)

// readAccess reads the Common or Combined Log Format, with more fields at the end.
func (r *Reader) readAccess(f *file, text io.Reader) error {
	reader := record.NewReader(text, f.name, record.Format{})
	fixed, apache := r.isFixedDuration(), false
	var fields []string
	for reader.Next() {
		line := reader.Text()
		w := row{file: f, line: reader.Line(), unit: time.Second}
		before, rest, _ := strings.Cut(line, "[")
		w.at, rest, _ = strings.Cut(rest, "] ")
		fields = splitFields(fields[:0], rest)
		if len(fields) < 3 || len(fields[1]) != 3 || !isData(fields[1]) {
			if strings.TrimSpace(line) != "" {
				r.skip(&w, errNoAccessLine)
			}
			continue
		}
		extras := fields[3:]
		if len(extras) >= 2 && extras[0][0] == '"' && extras[1][0] == '"' {
			extras = extras[2:] // the referrer and the user agent
		}
		switch found := r.readExtras(&w, extras); {
		case fixed:
			w.took = r.options.Took
		case !found && r.options.ForProgram && !r.log.Timed:
			w.untimed = true
		case !found:
			r.skip(&w, errNoRequestTime)
			continue
		case w.took != "" && leadingDigits(w.took) == len(w.took) && w.took != "0":
			// Whole numbers are Apache's: microseconds, milliseconds or seconds.
			w.unit, apache = 0, apache || f.count == 0
		}
		f.atEnd = r.options.Stamp == "end" || r.options.Stamp == "" && !apache
		w.turnedAway = fields[1] == "503" || fields[1] == "429"
		if r.options.ForProgram {
			client, _, _ := strings.Cut(before, " ")
			request := append(strings.Fields(strings.Trim(fields[0], `"`)), "", "")
			w.columns = objectOf(accessColumns, []string{client, request[0], request[1], fields[1], fields[2]})
		}
		if err := r.add(&w); err != nil {
			return err
		}
	}
	switch {
	case r.options.Stamp != "" || f.batch:
	case apache:
		r.log.note("times are taken to mark the start of a request, as Apache's do; if not, add --stamp end")
	default:
		r.log.note("times are taken to mark the end of a request, as nginx's and Hocket's do; if not, add --stamp start")
	}
	if r.options.HadWorkers == 0 && !fixed && r.log.Timed {
		r.log.note("a request's whole time is taken for work; if some was spent in a queue, add --had-workers N")
	}
	return reader.Err()
}

// readExtras finds the request time among the last fields of a line, and reports whether there is
// one. A Unix time among them, such as nginx's $msec, replaces the line's whole seconds.
func (r *Reader) readExtras(w *row, extras []string) (found bool) {
	var first, last string
	for i, field := range extras {
		name, value, named := strings.Cut(field, "=")
		if !named {
			name, value = "", field
		}
		value = strings.Trim(value, `",`)
		whole := leadingDigits(value)
		fractional := whole > 0 && whole < len(value)-1 && value[whole] == '.' && whole+1+leadingDigits(value[whole+1:]) == len(value)
		switch wanted := r.options.Took; {
		case whole == 10 && fractional:
			w.at = value
		case wanted != "":
			if wanted == name || wanted == strconv.Itoa(i+1) {
				w.took, found = value, true
			}
		case slices.Contains([]string{"rt", "request_time"}, name):
			w.took, found = value, true
		case !named && fractional && first == "":
			first = value
		case !named && fractional && r.log.Skipped+len(r.log.Requests) < headRows:
			r.log.note("of several times at the end of a line, the first is taken; --took N takes the Nth field there")
		case !named && (field == "-" || whole == len(value) && whole > 0):
			last = value
		}
	}
	if !found {
		w.took = first
		if first == "" {
			w.took = last
		}
	}
	return w.took != ""
}

// splitFields splits at spaces, except within quotes. Fields keep their quotes.
func splitFields(fields []string, text string) []string {
	start, inQuotes := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			inQuotes = !inQuotes
		case (c == ' ' || c == '\t') && !inQuotes:
			if i > start {
				fields = append(fields, text[start:i])
			}
			start = i + 1
		}
	}
	if start < len(text) {
		fields = append(fields, text[start:])
	}
	return fields
}
