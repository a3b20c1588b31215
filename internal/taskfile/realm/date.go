package realm

import (
	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/dates"
)

// builtInSource is the file of the JavaScript that is Hocket's own.
const builtInSource = "hocket"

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

func (r *Runtime) parseDate(c Call) goja.Value {
	if ms, ok := dates.Parse(c.arguments[0].String()); ok {
		return r.VM.ToValue(ms)
	}
	return goja.NaN()
}
