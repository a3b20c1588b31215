package realm

import (
	"regexp"
	"strings"

	"github.com/dop251/goja"
)

// goja's Date reads the process's zone, and has no setting of its own. This makes the methods of
// local time those of UTC.
var dateInUTC = goja.MustCompile(builtInSource, `(Local, withZone) => {
	const methods = Local.prototype, { parse, UTC } = Local;
	for (const part of ["FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds", "Milliseconds"]) {
		methods["get" + part] = methods["getUTC" + part];
		if (part !== "Day") methods["set" + part] = methods["setUTC" + part];
	}
	const worded = (word) => function () { return isNaN(this) ? "Invalid Date" : word(this.toUTCString().split(/,? /)); };
	const day = (p) => [p[0], p[2], p[1], p[3]].join(" "), time = (p) => p[4] + " GMT+0000 (UTC)";
	methods.toDateString = worded(day);
	methods.toTimeString = worded(time);
	methods.toString = worded((p) => day(p) + " " + time(p));
	methods.getTimezoneOffset = function () { return this - this; };
	Local.parse = (text) => parse(withZone(String(text)));
	const inUTC = (args) => args.length > 1 ? [UTC(...args)] : typeof args[0] === "string" ? [withZone(args[0])] : args;
	return methods.constructor = Object.defineProperties(function Date(...args) {
		return new.target ? Reflect.construct(Local, inUTC(args), new.target) : new Local().toString();
	}, Object.getOwnPropertyDescriptors(Local));
}`, true)

// builtInSource is the file of the JavaScript that is Hocket's own.
const builtInSource = "hocket"

var (
	namesZone = regexp.MustCompile(`(?i)^[+-]?\d{4,6}(-\d\d){0,2}$|\d:\d\d.*(z|[+-]\d)|\b(gmt|utc?|[ecmp][sd]t)\b`)
	isoTime   = regexp.MustCompile(`\dT\d`)
)

func (r *Runtime) keepDatesInUTC(local *goja.Object) goja.Value {
	install, _ := goja.AssertFunction(r.Must(r.VM.RunProgram(dateInUTC)))
	return r.Must(install(goja.Undefined(), local, r.Function("Date", func(c Call) goja.Value {
		switch text := strings.TrimSpace(c.arguments[0].String()); {
		case namesZone.MatchString(text):
			return c.arguments[0]
		case isoTime.MatchString(text):
			return r.Value(text + "Z")
		default:
			return r.Value(text + " GMT")
		}
	})))
}
