// Package traffic reads logs of real work: when each request came, and how long it kept a worker.
//
// A [Reader] takes in traces, and the rows that package logfile finds in other files, and gives one [Log]
// in order of arrival. It never guesses in silence. What a log leaves open is either refused, with the flag
// that settles it, or assumed, with a note that says so. A row that cannot be read is counted.
package traffic

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// MaxRequests bounds a log, and so the memory that it takes.
const MaxRequests = 20_000_000

// Options says how to read a log. Each field is the flag of that name, and may be empty.
type Options struct {
	// At, Took, End and Waited name columns. Took may also be one duration for all rows, such as 50ms.
	At     string `json:"at"`
	Took   string `json:"took"`
	End    string `json:"end"`
	Waited string `json:"waited"`
	// LogFormat is nginx's log_format or Apache's LogFormat.
	LogFormat string `json:"logFormat"`
	// Where has the conditions that a row must meet, such as path=/api/*.
	Where []string `json:"where"`
	// Unit is that of plain numbers, and AtUnit that of plain numbers in At and End, if it differs.
	Unit   string `json:"unit"`
	AtUnit string `json:"atUnit"`
	// Stamp is "start" or "end": the moment of a request that At records.
	Stamp string `json:"stamp"`
	// Dates is "dmy" or "mdy", and Decimal is "point" or "comma".
	Dates   string `json:"dates"`
	Decimal string `json:"decimal"`
	// Zone is that of times which name none: an offset such as +02:00, or a name such as Europe/Paris.
	Zone string `json:"zone"`
	// Spread is "random", "even" or "none": where the requests of one whole second fall within it.
	Spread string `json:"spread"`
	// HadWorkers is the size of the pool that wrote the log, whose durations include its queue.
	HadWorkers int `json:"hadWorkers"`
	// Pool names one of the pools of a trace.
	Pool string `json:"pool"`
	// Batch says that all jobs are there from the start.
	Batch bool `json:"batch"`

	// ForProgram keeps every row's columns for [Log.Columns], and lets a log do without durations.
	ForProgram bool `json:"-"`
}

var unitsByName = map[string]time.Duration{
	"ns": time.Nanosecond, "us": time.Microsecond, "µs": time.Microsecond, "ms": time.Millisecond,
	"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
}

func (o Options) check() error {
	const unitNames = "ns us µs ms s m h d"
	for _, flag := range [][3]string{
		{"unit", o.Unit, unitNames}, {"at-unit", o.AtUnit, unitNames}, {"stamp", o.Stamp, "start end"},
		{"dates", o.Dates, "dmy mdy"}, {"decimal", o.Decimal, "point comma"}, {"spread", o.Spread, "random even none"},
	} {
		if allowed := strings.Fields(flag[2]); flag[1] != "" && !slices.Contains(allowed, flag[1]) {
			return fmt.Errorf("--%s is %q; it must be one of %s", flag[0], flag[1], strings.Join(allowed, ", "))
		}
	}
	switch {
	case o.HadWorkers < 0:
		return fmt.Errorf("--had-workers is %d; it must be 1 or more", o.HadWorkers)
	case o.End != "" && (o.Took != "" || o.Stamp == "end" || o.At == ""):
		return errors.New("with --end, --at is the start and the duration is their difference; " +
			"give --at, and leave out --took and --stamp")
	case o.HadWorkers > 0 && o.Waited != "":
		return errors.New("--waited and --had-workers both take the queue out of the durations; give one of them")
	}
	return nil
}

// Request is one arrival.
type Request struct {
	// At counts from the log's first arrival, and Took is the time on a worker.
	At, Took time.Duration

	order int32 // among all rows that were read, which breaks ties and finds the row's columns
	basis basis
	// tick is the seconds that a coarse time leaves open, or 0.
	tick uint8
	// turnedAway marks a request that a full server refused, whose duration is therefore unknown.
	turnedAway bool
	// moved is how far into its second or minute the request was spread, in steps of wholeTick.
	moved uint8
}

// Log is the requests of one or more files, in order of arrival. It has at least one.
type Log struct {
	Requests []Request `json:"-"`
	// Format is "trace" or the name of a layout, such as "CSV" or "HAProxy".
	Format string `json:"format"`
	// Batch says that every At is 0: the jobs were all there, and waited for a worker.
	Batch bool `json:"batch"`
	// Skipped counts the rows that were left out, and Problems names the first of them.
	Skipped  int      `json:"skipped"`
	Problems []string `json:"problems"`
	// Notes says what was assumed, and what looks wrong.
	Notes []string `json:"notes"`
	// Example shows how one row was read.
	Example Example `json:"example"`
	// Timed is false if the rows have no durations, which only [Options.ForProgram] allows.
	Timed bool `json:"-"`
	// Tick is the second or minute over which arrivals were spread, or 0.
	Tick time.Duration `json:"-"`

	origin  time.Duration // of the first arrival, on the log's basis
	basis   basis
	zone    *time.Location // nil if the log names none
	columns []string
}

// Span is the time from the first arrival to the last.
func (l *Log) Span() time.Duration { return l.Requests[len(l.Requests)-1].At }

// Count gives the number of requests in so many times the traffic.
func (l *Log) Count(scale float64) int {
	return max(1, int(math.Round(scale*float64(len(l.Requests)))))
}

// Arrival gives when request i of so many times the traffic comes, and which of the log's it repeats.
// The copies of a request share the gap to the next, so that every burst grows and none gets shorter.
func (l *Log) Arrival(i int, scale float64) (at time.Duration, original int) {
	place, last := float64(i)/scale, len(l.Requests)-1
	original = min(int(place), last)
	at, next := l.Requests[original].At, l.Requests[min(original+1, last)].At
	return at + time.Duration((place-float64(original))*float64(next-at)), original
}

// Columns gives the row of request i as a JSON object. It needs [Options.ForProgram].
func (l *Log) Columns(i int) string { return cmp.Or(l.columns[l.Requests[i].order], "{}") }

// When writes a time of the log as the log's own clock would.
func (l *Log) When(at time.Duration) string { return l.clock(l.origin+at, "") }

// clock writes a time on the log's basis. fraction is the layout of what follows its seconds.
func (l *Log) clock(at time.Duration, fraction string) string {
	moment := time.Unix(0, int64(at)).In(cmp.Or(l.zone, time.UTC))
	switch {
	case l.basis == offset:
		return at.Round(time.Millisecond).String()
	case l.basis == timeOfDay:
		return moment.Format(time.TimeOnly + fraction)
	case l.zone == nil:
		return moment.Format(time.DateTime + fraction)
	}
	return strings.Replace(moment.Format(time.DateTime+fraction+" Z07:00"), "Z", "UTC", 1)
}

func (l *Log) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(l.Notes, note) {
		l.Notes = append(l.Notes, note)
	}
}
