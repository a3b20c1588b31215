package logfile

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	configString = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`)
	unescape     = strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\t`, "\t", `\n`, "", `\\`, `\`, "\\\n", "")
)

// ParseFormat reads nginx's log_format or Apache's LogFormat: the whole directive, or only its
// format. It gives each reading that the text allows, since quotes may be either's.
func ParseFormat(config string) (layouts []Layout, err error) {
	isNginx := nginxVariable.MatchString(config)
	formats := []string{strings.TrimSpace(config)}
	if outside := configString.ReplaceAllString(config, ""); !strings.ContainsAny(outside, "$%") {
		var joined strings.Builder
		for _, quoted := range configString.FindAllString(config, -1) {
			if isNginx || strings.Contains(quoted, "%") {
				joined.WriteString(quoted[1 : len(quoted)-1])
			}
		}
		formats = slices.Insert(formats, 0, strings.TrimSpace(joined.String()))
	}
	for _, format := range formats {
		layout := apacheLayout(unescape.Replace(format))
		if isNginx {
			layout = nginxLayout(unescape.Replace(format))
		}
		if layout.Known() {
			layouts = append(layouts, layout)
		}
	}
	if layouts == nil {
		return nil, errors.New("--log-format has no time, such as nginx's $time_local or Apache's %t; " +
			"copy the line from the server's configuration, in a shell within single quotes")
	}
	return layouts, nil
}

// layoutOf gives the layout of a template, with the first of the times and of the durations that it has.
func layoutOf(name string, t *template, times []string, durations ...string) Layout {
	layout := Layout{Name: name, HTTP: true, Advice: timingAdvice}
	layout.syntax = func() splitter { return func(row *Row) error { return t.match(row, row.Text) } }
	if i := slices.IndexFunc(times, t.has); i >= 0 {
		layout.At = times[i : i+1]
	}
	if i := slices.IndexFunc(durations, t.has); i >= 0 {
		layout.Took, layout.Unit = durations[i], timerUnits[durations[i]]
	}
	return layout
}

func nginxLayout(format string) Layout {
	layout := layoutOf("nginx", nginxTemplate(format), nginxTimes, "request_time", "session_time", "upstream_response_time")
	layout.Marks = End
	return layout
}

var (
	// A directive may list the statuses for which it is logged, and pick the first or the last request.
	apacheDirective = regexp.MustCompile(`%[!\d,<>]*(?:\{([^}]*)\})?[<>]?(\^[a-zA-Z]{2}|[a-zA-Z%])`)
	apacheNames     = map[string]string{
		"h": "client", "a": "client", "u": "user", "r": "request", "m": "method", "U": "path", "q": "query", "s": "status",
		"b": "bytes", "B": "bytes", "O": "bytes_sent", "I": "bytes_received", "v": "host", "V": "host", "p": "port", "R": "handler",
	}
	strftimeSamples = strings.NewReplacer("%T", "0:0:0", "%X", "0:0:0", "%R", "0:0", "%F", "0-0-0", "%D", "0/0/0", "%c", "a b 0 0:0:0 0")
)

// apacheTime is a field that holds a time, which several directives may write together.
type apacheTime struct {
	name  string
	marks string
	// digits is how many it has after the second.
	digits int
	// extensible says that a strftime format or a fraction may continue it.
	extensible bool
}

func apacheLayout(format string) Layout {
	t, end := new(template), 0
	var times []apacheTime
	for _, match := range apacheDirective.FindAllStringSubmatchIndex(format, -1) {
		t.addLiteral(format[end:match[0]])
		end = match[1]
		argument, letter := "", format[match[4]:match[5]]
		if match[2] >= 0 {
			argument = format[match[2]:match[3]]
		}
		switch {
		case letter == "%":
			t.addLiteral("%")
		case letter == "t":
			times = t.addApacheTime(times, argument)
		case letter == "T" && argument != "":
			t.fields = append(t.fields, field{name: "%{" + argument + "}T"})
		case argument != "" && apacheNames[letter] == "": // a header, a cookie, a note or a variable
			t.fields = append(t.fields, field{name: strings.ToLower(argument)})
		default:
			t.fields = append(t.fields, field{name: cmp.Or(apacheNames[letter], "%"+letter)})
		}
	}
	t.addLiteral(format[end:])
	t.finish()
	if len(times) == 0 {
		return Layout{}
	}
	finest := slices.MaxFunc(times, func(a, b apacheTime) int { return a.digits - b.digits })
	layout := layoutOf("Apache", t, []string{finest.name}, "%D", "%{us}T", "%{ms}T", "%T", "%{s}T")
	layout.Marks = finest.marks
	if layout.Unit == time.Second {
		layout.Note = "%T is rounded down to whole seconds, so the answer is too low; log %D"
	}
	return layout
}

// addApacheTime adds the directive %{argument}t, as a field or as more of the last one.
func (t *template) addApacheTime(times []apacheTime, argument string) []apacheTime {
	next := apacheTime{name: "%{" + argument + "}t", marks: Start}
	if argument == "end" || strings.HasPrefix(argument, "end:") {
		next.marks = End
	}
	form := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(argument, "begin"), "end"), ":")
	if form == "" {
		next.name = strings.Replace(next.name, "{}", "", 1)
		t.addLiteral("[")
		t.fields = append(t.fields, field{name: next.name, after: "]"})
		return append(times, next)
	}
	unit, fraction := strings.CutSuffix(form, "_frac")
	strftime := strings.Contains(form, "%")
	next.digits = map[string]int{"msec": 3, "usec": 6}[unit]
	next.extensible = strftime || form == "sec"
	sample := strftimeSamples.Replace(form)
	if len(times) > 0 && (fraction || strftime) {
		last, before := &times[len(times)-1], &t.fields[len(t.fields)-1]
		if last.extensible && last.name == before.name && last.marks == next.marks && len(before.after) <= 1 {
			before.sample += before.after + sample
			before.after = ""
			last.digits = max(last.digits, next.digits)
			return times
		}
	}
	t.fields = append(t.fields, field{name: next.name, sample: sample})
	if fraction {
		return times
	}
	return append(times, next)
}
