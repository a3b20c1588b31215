package sizing

import (
	"fmt"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/traffic"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

const loadSteps = 240

// Summary says what was read. Times are milliseconds.
type Summary struct {
	*traffic.Log
	Rows int `json:"rows"`
	// From and To are the first and the last arrival, on the log's own clock.
	From      string  `json:"from,omitempty"`
	To        string  `json:"to,omitempty"`
	Span      float64 `json:"span"`
	PerSecond float64 `json:"perSecond,omitempty"`
	Took      struct {
		Mean float64 `json:"mean"`
		P50  float64 `json:"p50"`
		P99  float64 `json:"p99"`
		Max  float64 `json:"max"`
	} `json:"took"`
	// Load cuts the span into equal steps. Each has the work that came in it, as the number of workers
	// that it would keep busy.
	Load []float64 `json:"load,omitempty"`
	// Text says all this in words, a line at a time.
	Text []string `json:"text"`

	work float64 // in nanoseconds
}

func summarise(log *traffic.Log) Summary {
	count, span := len(log.Requests), log.Span()
	s := Summary{Log: log, Rows: count, Span: trace.Millis(span)}
	durations := make([]time.Duration, count)
	for i, request := range log.Requests {
		durations[i], s.work = request.Took, s.work+float64(request.Took)
	}
	percentile := func(share float64) float64 { return trace.Millis(nth(durations, rank(share, count)-1)) }
	s.Took.Mean, s.Took.P50, s.Took.P99, s.Took.Max = s.work/1e6/float64(count), percentile(0.5), percentile(0.99), percentile(1)

	read := fmt.Sprintf("%s (%s): %s of work", units.Plural(count, "job"), log.Format, Time(min(s.work/1e6, 9e12)))
	if !log.Batch {
		s.From, s.To = log.When(0), log.When(span)
		read = fmt.Sprintf("%s (%s) in %s, from %s to %s", units.Plural(count, "request"), log.Format, Time(s.Span), s.From, s.To)
	}
	took := fmt.Sprintf("durations: mean %s, p50 %s, p99 %s, max %s", Time(s.Took.Mean), Time(s.Took.P50), Time(s.Took.P99), Time(s.Took.Max))
	if span > 0 {
		s.PerSecond, s.Load = float64(count-1)/span.Seconds(), make([]float64, loadSteps)
		step := float64(span) / loadSteps
		for _, request := range log.Requests {
			s.Load[min(int(float64(request.At)/step), loadSteps-1)] += float64(request.Took) / step
		}
		took = fmt.Sprintf("%s a second, enough to keep %s workers busy; %s", Digits(s.PerSecond), Digits(s.work/float64(span)), took)
	}
	s.Text = []string{read, took}
	return s
}

// Time writes milliseconds for people.
func Time(ms float64) string {
	if ms == 0 {
		return "0"
	}
	d := time.Duration(ms * 1e6)
	if d < time.Millisecond {
		d = d.Round(time.Microsecond)
	} else if d >= time.Second && d < 10*time.Second {
		return d.Round(10 * time.Millisecond).String()
	}
	return units.FormatDuration(d)
}

// Digits writes three digits of a number, or all of its whole part.
func Digits(x float64) string {
	if x >= 999.5 {
		return units.Count(int64(x + 0.5))
	}
	return fmt.Sprintf("%.3g", x)
}

// Format writes a figure's value for people.
func Format(f capacity.Figure, value float64) string {
	switch f.Unit {
	case capacity.UnitMillis:
		return Time(value)
	case capacity.UnitShare:
		return Digits(100*value) + "%"
	}
	return Digits(value)
}
