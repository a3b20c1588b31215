package logfile

import (
	"slices"
	"strings"
	"time"
)

// The moments of a request that its time can mark.
const (
	Start = "start"
	End   = "end"
)

// The names of layouts that callers tell apart.
const (
	JobLog    = "job log"
	JSONLines = "JSON Lines"
	CSV       = "CSV"
	Logfmt    = "logfmt"
	Words     = "columns"
)

// Layout is one way to write a log. A plain one, such as CSV, says nothing of what its fields mean.
type Layout struct {
	Name string
	// At lists the fields that may hold the time, the most exact first, and Marks is [Start] or [End].
	At    []string
	Marks string
	// Took is the field of the duration, in Unit. Waited lists its parts that kept no worker busy.
	Took   string
	Unit   time.Duration
	Waited []string
	// FractionsOnly says that Unit is unknown for a whole number.
	FractionsOnly bool
	// HTTP says that its rows have the fields of [Row.Common].
	HTTP bool
	// Note is what a user should know about every log of this layout. Assumption is set if Marks is one.
	Note, Assumption string
	// Advice says how to make the server log durations.
	Advice string
	// Separator is set for CSV.
	Separator string

	// syntax makes a splitter that has seen no row.
	syntax func() splitter
	// confirms, if set, must accept the first rows, and adapt settles what only they can show.
	confirms func(*File) bool
	adapt    func(*File, Query)
	// mixed says that the server writes other messages to the same file.
	mixed bool
}

// Known reports whether the layout says what its fields mean.
func (l *Layout) Known() bool { return l.At != nil }

const (
	envoyStart = `[$start_time] "$request" $status $response_flags `
	envoyEnd   = `$bytes_received $bytes $duration $upstream_service_time "$x_forwarded_for" "$user_agent" "$request_id" ` +
		`"$authority" "$upstream_host"`
	istioEnd     = envoyEnd + ` $upstream_cluster ...`
	haproxyStart = `$client [$accept_date] $frontend $backend/$server `
	elbFields    = `$time $elb $client $target $request_processing_time $target_processing_time $response_processing_time ` +
		`$status $target_status_code $received_bytes $bytes "$request"`
	albFields = `$type ` + elbFields + ` "$user_agent" $ssl_cipher $ssl_protocol $target_group_arn`
)

// known is the table of layouts. Where two read the same line, the more special comes first. Text is
// described as in nginx's log_format, and " ..." allows more fields.
var known = []Layout{
	{
		Name: JobLog, At: []string{"Starttime"}, Marks: Start, Took: "JobRuntime", Unit: time.Second,
		syntax: func() splitter { return splitJob },
	},
	envoy("Istio", text(envoyStart+`$response_code_details "$upstream_transport_failure_reason" `+istioEnd)),
	envoy("Istio", text(envoyStart+`"$upstream_transport_failure_reason" `+istioEnd)),
	envoy("Envoy", text(envoyStart+envoyEnd+` ...`)),
	envoy("Envoy", jsonSyntax(having("start_time", "duration", "response_flags"))),
	{
		Name: "Traefik", At: []string{"time_local"}, Marks: Start, Took: "duration", Unit: time.Millisecond, HTTP: true,
		syntax: combinedThen(`$request_count $router $server ${duration}ms`),
	},
	{
		Name: "Traefik", At: []string{"StartUTC", "StartLocal"}, Marks: Start, Took: "Duration", Unit: time.Nanosecond, HTTP: true,
		syntax: jsonSyntax(isTraefik), mixed: true,
	},
	nginx("ingress-nginx", combinedThen(`$request_length $request_time [$proxy_upstream_name] [$proxy_alternative_upstream_name] `+
		`$upstream_addr $upstream_response_length $upstream_response_time $upstream_status ...`)),
	nginx("ingress-nginx", combinedThen(`$request_length $request_time [$proxy_upstream_name] `+
		`$upstream_addr $upstream_response_length $upstream_response_time $upstream_status ...`)),
	nginx("nginx", jsonSyntax(isNginx)),
	caddy(jsonSyntax(isCaddy)),
	caddy(caddyConsole),
	{
		Name: "HAProxy", At: []string{"accept_date"}, Marks: Start, Took: "Ta", Unit: time.Millisecond, Waited: []string{"TR", "Tw"},
		HTTP: true, syntax: haproxyHTTP, mixed: true,
	},
	{
		Name: "HAProxy", At: []string{"accept_date"}, Marks: Start, Took: "Tt", Unit: time.Millisecond, Waited: []string{"Tw"},
		syntax: text(haproxyStart + `$Tw/$Tc/$Tt $bytes $termination_state ...`), mixed: true,
		Note: "in a TCP log, a request is a whole connection",
	},
	elb("ALB", "request_creation_time", Start,
		albFields+` $trace_id $domain_name $chosen_cert_arn $matched_rule_priority $request_creation_time ...`),
	elb("ALB", "time", End, `$type `+elbFields+` ...`),
	elb("ELB", "time", Start, elbFields+` ...`),
	{
		Name: "W3C", At: []string{"timestamp", "time", "date"}, Marks: End, Took: "time-taken", HTTP: true,
		Advice: "add time-taken to the fields that the server logs", syntax: w3cSyntax, adapt: adaptW3C,
	},
	postgres("", splitPostgresText),
	postgres(",", splitPostgresCSV),
	postgres("", splitPostgresJSON),
	{
		Name: "access log", At: []string{"msec", "time_local"}, HTTP: true,
		Advice: timingAdvice, syntax: accessSyntax, adapt: adaptAccess,
	},
}

const timingAdvice = "add $request_time to nginx's log_format or %D to Apache's"

func envoy(name string, syntax func() splitter) Layout {
	return Layout{Name: name, At: []string{"start_time"}, Marks: Start, Took: "duration", Unit: time.Millisecond, HTTP: true, syntax: syntax}
}

// nginxTimes are all taken when the line is written. The last three are keys that JSON formats often have.
var nginxTimes = []string{"msec", "time_iso8601", "time_local", "time", "timestamp", "@timestamp"}

func nginx(name string, syntax func() splitter) Layout {
	return Layout{
		Name: name, At: nginxTimes, Marks: End, Took: "request_time", Unit: time.Second, HTTP: true,
		syntax: syntax, confirms: hasFractions,
	}
}

func caddy(syntax func() splitter) Layout {
	return Layout{Name: "Caddy", At: []string{"ts"}, Marks: End, Took: "duration", Unit: time.Second, HTTP: true, syntax: syntax, mixed: true}
}

func elb(name, at, marks, format string) Layout {
	return Layout{Name: name, At: []string{at}, Marks: marks, Took: "target_processing_time", Unit: time.Second, HTTP: true, syntax: text(format)}
}

// timerUnits has the units of the durations that a user may pick in place of a layout's own.
var timerUnits = map[string]time.Duration{
	"request_time": time.Second, "upstream_response_time": time.Second, "upstream_header_time": time.Second,
	"upstream_connect_time": time.Second, "session_time": time.Second,
	"%D": time.Microsecond, "%{us}T": time.Microsecond, "%{ms}T": time.Millisecond, "%{s}T": time.Second, "%T": time.Second,
	"TR": time.Millisecond, "Tw": time.Millisecond, "Tc": time.Millisecond, "Tr": time.Millisecond,
	"upstream_service_time": time.Millisecond, "OriginDuration": time.Nanosecond,
	"request_processing_time": time.Second, "response_processing_time": time.Second,
}

// UnitOf gives the unit of a field of durations, or 0 if the layout does not say.
func (l *Layout) UnitOf(field string) time.Duration {
	if field == l.Took || !l.Known() {
		return l.Unit
	}
	return timerUnits[field]
}

func having(keys ...string) func(*Row) bool {
	return func(row *Row) bool {
		for _, key := range keys {
			if !row.Has(key) {
				return false
			}
		}
		return true
	}
}

func isTraefik(row *Row) bool {
	return row.Has("Duration") && (row.Has("StartUTC") || row.Has("StartLocal"))
}

// isNginx needs another of nginx's variables, since other programs use the name request_time for other units.
func isNginx(row *Row) bool {
	_, at := row.First(nginxTimes)
	return at != "" && row.Has("request_time") && slices.ContainsFunc(nginxVariables, row.Has)
}

var nginxVariables = strings.Fields("msec time_local time_iso8601 remote_addr body_bytes_sent upstream_addr upstream_response_time")

// hasFractions tells nginx's seconds from the whole milliseconds of a program that borrows its names.
func hasFractions(f *File) bool {
	return slices.ContainsFunc(f.Sample, func(row *Row) bool { return strings.Contains(row.Get(f.Took), ".") })
}

// isCaddy leaves out the entries of its error log, which repeat a request with its duration.
func isCaddy(row *Row) bool {
	return row.Has("duration") && (strings.HasPrefix(row.Get("logger"), "http.log.access") || row.Get("msg") == "handled request")
}

func caddyConsole() splitter {
	split := text("$ts\t$level\t$logger\t$msg\t$fields")()
	return func(row *Row) error {
		if split(row) != nil || !row.addJSON(row.Get("fields")) || !isCaddy(row) {
			return errForeign
		}
		return nil
	}
}

func haproxyHTTP() splitter {
	// The line may be cut off at its greatest length, so the request need not end.
	split := text(haproxyStart + `$TR/$Tw/$Tc/$Tr/$Ta $status $bytes $details "$request`)()
	return func(row *Row) error {
		err := split(row)
		if err == nil && row.Get("TR") == "-1" {
			return ErrNoRequest // the client never sent one
		}
		return err
	}
}

var jobColumns = strings.Fields("Seq Host Starttime JobRuntime Send Receive Exitval Signal Command")

// splitJob reads the job log of GNU parallel or of Hocket.
func splitJob(row *Row) error {
	if strings.HasPrefix(row.Text, "Seq\tHost\tStarttime\tJobRuntime\t") {
		return ErrNoRequest
	}
	seq, _, _ := strings.Cut(row.Text, "\t")
	if !isDigits(seq) || len(seq) > 9 {
		return errForeign
	}
	cells := strings.SplitN(row.Text, "\t", len(jobColumns))
	if len(cells) < len(jobColumns) || len(cells[2]) < 10 || !isDigits(cells[2][:10]) || !isDigits(cells[4]) || !isDigits(cells[5]) {
		return errForeign
	}
	row.names, row.values = append(row.names, jobColumns...), append(row.values, cells...)
	return nil
}
