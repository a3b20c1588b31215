package realm

import (
	"regexp"
	"strings"

	"github.com/dop251/goja"
)

// builtInSource is the file of the JavaScript that is Hocket's own.
const builtInSource = "hocket"

var (
	namesZone = regexp.MustCompile(`(?i)^[+-]?\d{4,6}(-\d\d){0,2}$|\d:\d\d.*(z|[+-]\d)|\b(gmt|utc?|[ecmp][sd]t)\b`)
	isoTime   = regexp.MustCompile(`\dT\d`)
)

// keepDatesInUTC makes the methods of local time those of UTC. goja's Date reads the process's zone, and
// has no setting of its own.
func (r *Runtime) keepDatesInUTC(date *goja.Object) goja.Value {
	methods := date.Get("prototype").(*goja.Object)
	for _, part := range []string{"FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds", "Milliseconds"} {
		for _, verb := range []string{"get", "set"} {
			if r.mayUse(verb+part) && verb+part != "setDay" {
				_ = methods.Set(verb+part, methods.Get(verb+"UTC"+part))
			}
		}
	}
	for _, name := range []string{"toLocaleString", "toLocaleDateString", "toLocaleTimeString"} {
		if r.mayUse(name) {
			r.wrap(methods, name, localized("Date", name))
		}
	}
	return r.CallLibrary("date", "inUTC", date)
}

// withZone adds UTC to the text of a date that names no zone.
func (r *Runtime) withZone(c Call) goja.Value {
	switch text := strings.TrimSpace(c.arguments[0].String()); {
	case namesZone.MatchString(text):
		return r.Value(text)
	case isoTime.MatchString(text):
		return r.Value(text + "Z")
	default:
		return r.Value(text + " GMT")
	}
}
