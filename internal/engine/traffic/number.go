package traffic

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/logfile"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// convention is a way of writing that some values reveal and others depend on: 13/01 shows that
// 02/01 is in January, and 0,5 that 1,234 is little more than 1.
type convention struct {
	// doubt ends the sentence that refuses a value which nothing has settled.
	doubt  string
	chosen string
	given  bool
	// mixed says that values have shown both ways, and used that some value depended on the choice.
	mixed, used bool
}

// Error makes a convention the error of a value that must wait for it.
func (c *convention) Error() string { return c.doubt }

// reveal takes note of a value that can be read only one way, and reports whether a flag allows it.
func (c *convention) reveal(way string) bool {
	if c.chosen == "" {
		c.chosen = way
	}
	c.mixed = c.mixed || !c.given && c.chosen != way
	return !c.given || c.chosen == way
}

// choice is the way to read a value that has two readings.
func (c *convention) choice() (string, error) {
	if c.chosen == "" {
		return "", c
	}
	c.used = true
	return c.chosen, nil
}

// decimal is a plain number. Its parts are apart since a float64 cannot hold nanoseconds since 1970.
type decimal struct {
	whole    int64
	fraction float64
	// fractional says that a fraction was written, if only of zeros.
	fractional bool
}

// times gives so many units, or false if that is over some 285 years.
func (d decimal) times(unit time.Duration) (time.Duration, bool) {
	total := time.Duration(d.whole)*unit + time.Duration(math.Round(d.fraction*float64(unit)))
	return total, (float64(d.whole)+d.fraction)*float64(unit) < 9e18
}

var (
	errNoNumber = errors.New("is no number")
	// Digits in groups of three, and perhaps a fraction after another mark.
	grouped    = regexp.MustCompile(`^[1-9]\d{0,2}(?:([.,' \x{a0}\x{202f}’])\d{3})+(?:([.,])\d+)?$`)
	scientific = regexp.MustCompile(`^\d+(?:[.,]\d+)?[eE][-+]?\d{1,2}$`)
	markNames  = map[string]string{".": "point", ",": "comma"}
)

func leadingDigits(text string) (count int) {
	for count < len(text) && text[count]-'0' < 10 {
		count++
	}
	return count
}

// number reads a plain number that is not negative. A lone point is taken for a decimal point, unless
// doubtPoint is set. The error is errNoNumber for any other kind of text.
func (r *Reader) number(text string, doubtPoint bool) (decimal, error) {
	text = strings.TrimPrefix(text, "+")
	n := leadingDigits(text)
	if n == len(text) {
		return digits(text, "")
	}
	whole, mark, fraction := text[:n], markNames[text[n:n+1]], text[n+1:]
	if mark == "" || leadingDigits(fraction) != len(fraction) {
		return r.unusualNumber(text)
	}
	switch couldGroup := len(fraction) == 3 && n >= 1 && n <= 3 && whole[0] != '0'; {
	case !couldGroup:
		if !r.decimal.reveal(mark) {
			return decimal{}, fmt.Errorf("has a decimal %s, against --decimal", mark)
		}
	case mark == "comma" || doubtPoint || r.decimal.chosen == "comma":
		if chosen, err := r.decimal.choice(); err != nil {
			return decimal{}, err
		} else if chosen != mark {
			return digits(whole+fraction, "")
		}
	case r.decimal.chosen == "" && r.assumedPoint == "":
		r.assumedPoint = strings.Clone(text)
	}
	return digits(whole, fraction)
}

// unusualNumber reads one with an exponent, or with its thousands apart.
func (r *Reader) unusualNumber(text string) (decimal, error) {
	if len(text) < 3 || text[len(text)-1]-'0' >= 10 || strings.IndexByte(text, ':') >= 0 {
		return decimal{}, errNoNumber // spares dates and durations the patterns
	}
	if scientific.MatchString(text) {
		value, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		whole, fraction, _ := strings.Cut(strconv.FormatFloat(value, 'f', -1, 64), ".")
		return digits(whole, fraction)
	}
	match := grouped.FindStringSubmatch(text)
	if match == nil || match[1] == match[2] {
		return decimal{}, errNoNumber
	}
	whole, fraction := text, ""
	if match[2] != "" {
		whole, fraction, _ = strings.Cut(text, match[2])
		r.decimal.reveal(markNames[match[2]])
	} else if other := map[string]string{".": "comma", ",": "point"}[match[1]]; other != "" {
		r.decimal.reveal(other)
	}
	return digits(strings.ReplaceAll(whole, match[1], ""), fraction)
}

func digits(whole, fraction string) (d decimal, err error) {
	if whole == "" && fraction == "" {
		return d, errNoNumber
	}
	if whole != "" {
		d.whole, err = strconv.ParseInt(whole, 10, 64)
		if err != nil {
			return d, errors.New("is too large")
		}
	}
	d.fractional = fraction != ""
	if d.fractional {
		fraction = fraction[:min(len(fraction), 15)]
		count, _ := strconv.ParseInt(fraction, 10, 64)
		d.fraction = float64(count) / math.Pow10(len(fraction))
	}
	return d, nil
}

// longest bounds one duration. Anything longer is a time of day or a marker, in the wrong column.
const longest = 366 * 24 * time.Hour

var (
	errAbsent = errors.New("is no duration")
	// What logs write for a value that they do not have.
	absent        = map[string]bool{"": true, "-": true, "-1": true, "null": true, "na": true, "n/a": true, "nan": true, "none": true}
	stopwatch     = regexp.MustCompile(`^(\d+):([0-5]\d):([0-5]\d(?:[.,]\d+)?)$`)
	iso8601       = regexp.MustCompile(`^P(\d+D)?T([\d.HMS]+)$`)
	withUnit      = regexp.MustCompile(`^([\d.,]+) ?(ns|us|µs|ms|s|m|h|d)$`)
	upstreamTimes = regexp.MustCompile(`^(?:(?:-|\d+\.\d{3})(?:, | : ))+\d+\.\d{3}$`)
)

// duration reads a plain number of units, or a duration that names its own: 250ms, 0:01:30 or PT90S.
func (r *Reader) duration(text string, unit time.Duration, doubtPoint bool) (time.Duration, error) {
	number, err := r.number(text, doubtPoint)
	if errors.Is(err, errNoNumber) {
		match := withUnit.FindStringSubmatch(text)
		if match == nil && upstreamTimes.MatchString(text) {
			return r.sumOfTries(text, unit)
		}
		if match == nil {
			return spelledDuration(text)
		}
		unit = unitsByName[match[2]]
		number, err = r.number(match[1], false)
	}
	if err != nil {
		return 0, err
	}
	if unit == 0 && (number.whole > 0 || number.fraction > 0) {
		return 0, logfile.Refusal{Err: fmt.Errorf("has no unit; %s", unitAdvice("--unit", r.options.Took))}
	}
	r.wholeDurations = r.wholeDurations || !number.fractional && number.whole > 0
	took, ok := number.times(unit)
	if !ok || took > longest {
		return 0, errors.New("is a duration of over a year; for a column of end times, use --end")
	}
	return took, nil
}

// sumOfTries adds up the times that nginx logs for a request which went to several upstreams.
func (r *Reader) sumOfTries(text string, unit time.Duration) (sum time.Duration, err error) {
	for try := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(" ,:-", c) }) {
		took, err := r.duration(try, unit, false)
		if err != nil {
			return 0, err
		}
		sum += took
	}
	return sum, nil
}

func spelledDuration(text string) (time.Duration, error) {
	if absent[strings.ToLower(text)] {
		return 0, errAbsent
	}
	if match := stopwatch.FindStringSubmatch(text); match != nil {
		text = match[1] + "h" + match[2] + "m" + strings.Replace(match[3], ",", ".", 1) + "s"
	} else if match := iso8601.FindStringSubmatch(text); match != nil {
		text = strings.ToLower(match[1] + match[2])
	}
	// Units would read the last number of "1m 30" as seconds.
	if took, err := units.ParseDuration(text); err == nil && took <= longest && text[len(text)-1] > '9' {
		return took, nil
	}
	return 0, errors.New("is not a duration such as 250, 250ms or 0:01:30")
}

var unitInName = regexp.MustCompile(`(?:^|[^a-z])(?:(ns|nanos\w*)|(us|µs|micros\w*)|(ms|msecs?|millis\w*)|` +
	`(s|secs?|seconds)|(mins?|minutes))[)\]]?$`)

// unitOf gives the unit that a column's name ends in, such as "ms" for duration_ms, or "".
func unitOf(column string) string {
	if stem, camel := strings.CutSuffix(column, "Ms"); camel {
		column = stem + "_ms"
	}
	match := unitInName.FindStringSubmatch(strings.ToLower(column))
	for i, unit := range []string{"ns", "us", "ms", "s", "m"} {
		if match != nil && match[i+1] != "" {
			return unit
		}
	}
	return ""
}

func unitAdvice(flag, column string) string {
	if unit := unitOf(column); unit != "" {
		return fmt.Sprintf("if the column's name is right, add %s %s", flag, unit)
	}
	return fmt.Sprintf("add %s s, ms, us or ns", flag)
}
