//go:build !wasip1

package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const number = `(\d+\.?\d*|\.\d+)`

var (
	durationPart  = regexp.MustCompile(`^` + number + ` ?([a-zµ]*) ?`)
	durationUnits = map[string]time.Duration{
		"ns": time.Nanosecond, "us": time.Microsecond, "µs": time.Microsecond, "ms": time.Millisecond,
		"": time.Second, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
	}
)

// ParseDuration reads a time such as 500ms, 2m, 1h30m or 1d. A bare number counts seconds.
func ParseDuration(text string) (time.Duration, error) {
	total := 0.0
	for rest := strings.TrimSpace(text); ; {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, notDuration(text)
		}
		rest = rest[len(part[0]):]
		unit, known := durationUnits[part[2]]
		if !known || part[2] == "" && rest != "" {
			return 0, notDuration(text)
		}
		count, _ := strconv.ParseFloat(part[1], 64) // too many digits give infinity, refused below
		total += count * float64(unit)
		if total >= math.MaxInt64 {
			return 0, fmt.Errorf("%q is too long a time; the most is 292 years", text)
		}
		if rest == "" {
			return time.Duration(math.Round(total)), nil
		}
	}
}

func notDuration(text string) error {
	return fmt.Errorf("%q is not a time; write one such as 500ms, 30s, 2m, 1h30m or 1d", text)
}

// FormatDuration writes d for people, as 250ms, 4.2s, 3m05s or 26h10m. ParseDuration reads it back.
func FormatDuration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return d.String()
	case d < time.Second:
		return d.Round(100 * time.Microsecond).String()
	case d.Round(100*time.Millisecond) < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	case d.Round(time.Second) < time.Hour:
		d = d.Round(time.Second)
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	}
	d = d.Round(time.Minute)
	return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
}

// Duration is a flag's value: flags.Var((*units.Duration)(&timeout), "timeout", "…").
type Duration time.Duration

// Set reads text with ParseDuration.
func (d *Duration) Set(text string) error {
	parsed, err := ParseDuration(text)
	*d = Duration(parsed)
	return err
}

// String gives "0" for no time, so that help leaves out such a default.
func (d *Duration) String() string {
	if *d == 0 {
		return "0"
	}
	return FormatDuration(time.Duration(*d))
}

// Type names the value in help.
func (*Duration) Type() string { return "duration" }
