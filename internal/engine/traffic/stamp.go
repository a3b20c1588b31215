package traffic

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// basis is what a time counts from. Times on different bases cannot be compared.
type basis uint8

const (
	calendar  basis = iota // 1970, whether written as a date or as a number
	offset                 // any moment, such as the start of a test
	timeOfDay              // some midnight
	bases
)

// stamp is a time as a row gives it.
type stamp struct {
	at    time.Duration
	basis basis
	// tick is the last unit that was written, if that is a second or a minute.
	tick time.Duration
	// zoned says that it names its offset from UTC, which is east seconds.
	zoned bool
	east  int
	// unknownZone is an abbreviation that stands for several zones, or for one that is not known here.
	unknownZone string
}

// A plain number is a Unix time if some unit puts it between 2000 and 2100. No two units do.
const epochFrom, epochTo = 946_684_800 * time.Second, 4_102_444_800 * time.Second

var errNoTime = errors.New("is not a time such as 2026-03-14T09:26:53.120Z or 1773480413.12")

// stamp reads a time. A busy log of whole seconds has the same one on line after line.
func (r *Reader) stamp(text string, doubtPoint bool) (s stamp, err error) {
	if text == r.lastText && text != "" {
		return r.lastStamp, nil
	}
	s, err = r.newStamp(text, doubtPoint)
	if err == nil {
		r.lastText, r.lastStamp = text, s
	}
	return s, err
}

func (r *Reader) newStamp(text string, doubtPoint bool) (stamp, error) {
	number, err := r.number(text, doubtPoint)
	switch {
	case errors.Is(err, errNoNumber):
		return r.date(text)
	case err != nil:
		return stamp{}, err
	case number.whole > 1e9 && strings.ContainsAny(text, "eE") && len(text) < 14:
		return stamp{}, errors.New("has lost its last digits, as in a spreadsheet; export the column as whole numbers")
	}
	unit := unitsByName[r.options.AtUnit]
	for try := time.Second; unit == 0 && try > 0; try /= 1000 {
		if at, ok := number.times(try); ok && at >= epochFrom && at < epochTo {
			unit = try
		}
	}
	if unit == 0 && leadingDigits(text) == 14 && strings.HasPrefix(text, "20") {
		return r.date(text[:8] + "T" + text[8:])
	}
	// If a unit is lacking, that is refused once it is clear that these rows are not strays.
	at, ok := number.times(cmp.Or(unit, r.unit, time.Nanosecond))
	s := stamp{basis: offset, at: at}
	if !ok {
		return s, errNoTime
	}
	if unit != 0 && s.at >= epochFrom && s.at < epochTo && unit <= time.Second {
		s.basis, s.zoned = calendar, true
	}
	unit = cmp.Or(unit, r.unit)
	if !number.fractional && (unit == time.Second || unit == time.Minute) {
		s.tick = unit
	}
	return s, nil
}

// dateParts is a written date, taken apart.
type dateParts struct {
	numbers, widths [3]int // those of the date, in the order written
	count           int
	month           int // if it is named
	dotted          bool

	timed                bool
	hour, minute, second int
	nanos                int
	stamp                stamp
}

// read takes a text apart, and reports whether all of it belongs in a date or a time.
func (p *dateParts) read(text string) (ok bool) {
	for text != "" {
		text, ok = p.take(text)
		if !ok {
			return false
		}
	}
	return true
}

// date reads the ways in which logs and spreadsheets write a date with its time, in English.
func (r *Reader) date(text string) (stamp, error) {
	var p dateParts
	if !p.read(text) {
		return stamp{}, errNoTime
	}
	year, month, day := 1970, 1, 1
	switch n := p.numbers; {
	case !p.timed && p.count >= 2:
		return stamp{}, errors.New("has no time of day")
	case !p.timed:
		return stamp{}, errNoTime
	case p.count == 0 && p.month == 0:
		p.stamp.basis = timeOfDay
	case p.month != 0 && p.count == 2 && p.widths[0] == 4:
		year, month, day = n[0], p.month, n[1]
	case p.month != 0 && p.count == 2:
		year, month, day = n[1], p.month, n[0]
	case p.month != 0 || p.count != 3:
		return stamp{}, errors.New("lacks a year, a month or a day")
	case p.widths[0] == 4:
		year, month, day = n[0], n[1], n[2]
	default:
		order, err := r.dateOrder(&p)
		if err != nil {
			return stamp{}, err
		}
		year, month, day = n[2], n[1], n[0]
		if order == "mdy" {
			month, day = day, month
		}
	}
	if year < 100 {
		year += 2000
	}
	zone := time.UTC
	if !p.stamp.zoned && r.zone != nil && p.stamp.basis == calendar {
		zone = r.zone
	}
	moment := time.Date(year, time.Month(month), day, p.hour, p.minute, min(p.second, 59), p.nanos, zone)
	if year < 1970 || year > 2200 || month < 1 || month > 12 || moment.Day() != day || p.minute > 59 || p.second > 60 {
		return stamp{}, errors.New("is not in the calendar")
	}
	p.stamp.at = time.Duration(moment.UnixNano()) - time.Duration(p.stamp.east)*time.Second
	return p.stamp, nil
}

func (r *Reader) dateOrder(p *dateParts) (string, error) {
	first, second, way := p.numbers[0], p.numbers[1], "dmy"
	switch {
	case first == second || min(first, second) > 12:
		return way, nil
	case second > 12:
		way = "mdy"
	case first <= 12 && (!p.dotted || r.dates.given): // nobody puts the month first with dots
		return r.dates.choice()
	}
	if !r.dates.reveal(way) {
		return "", fmt.Errorf("does not fit --dates %s", r.dates.chosen)
	}
	return way, nil
}

func atoi(digits string) (n int) {
	for i := range len(digits) {
		n = 10*n + int(digits[i]-'0')
	}
	return n
}

// take consumes one number, word, clock time, offset or mark.
func (p *dateParts) take(text string) (rest string, ok bool) {
	n, first := leadingDigits(text), text[0]
	switch {
	case n > 0 && n <= 2 && !p.timed && len(text) > n && text[n] == ':':
		return p.takeClock(text, n)
	case n == 8 && p.count == 0: // ISO 8601 without its marks
		p.numbers, p.widths, p.count = [3]int{atoi(text[:4]), atoi(text[4:6]), atoi(text[6:8])}, [3]int{4, 2, 2}, 3
	case n == 6 && p.count == 3 && !p.timed:
		return p.takeClock(text[:2]+":"+text[2:4]+":"+text[4:], 2)
	case n > 0:
		if p.count == 3 || n > 4 {
			return "", false
		}
		p.numbers[p.count], p.widths[p.count] = atoi(text[:n]), n
		p.count++
	case p.timed && (first == '+' || first == '-'):
		return p.takeOffset(text)
	case first|0x20 >= 'a' && first|0x20 <= 'z':
		for n < len(text) && text[n]|0x20 >= 'a' && text[n]|0x20 <= 'z' {
			n++
		}
		return text[n:], p.takeWord(text[:n])
	case p.stamp.zoned && (first == '[' || first == '('): // the zone's name, after its offset
		return "", true
	case strings.HasPrefix(text, "\u202f"), strings.HasPrefix(text, "\u00a0"):
		return strings.TrimLeft(text, "\u202f\u00a0"), true
	default:
		p.dotted = p.dotted || first == '.' && p.count == 1
		return text[1:], strings.IndexByte(" -/.,:_@[]", first) >= 0
	}
	return text[n:], true
}

func (p *dateParts) takeClock(text string, hourDigits int) (rest string, ok bool) {
	p.timed, p.hour, rest = true, atoi(text[:hourDigits]), text[hourDigits+1:]
	if leadingDigits(rest) != 2 {
		return "", false
	}
	p.minute, rest, p.stamp.tick = atoi(rest[:2]), rest[2:], time.Minute
	if !strings.HasPrefix(rest, ":") || leadingDigits(rest[1:]) != 2 {
		return rest, !strings.HasPrefix(rest, ".") && !strings.HasPrefix(rest, ":")
	}
	p.second, rest, p.stamp.tick = atoi(rest[1:3]), rest[3:], time.Second
	if rest == "" || rest[0] != '.' && rest[0] != ',' {
		return rest, true
	}
	n := leadingDigits(rest[1:])
	for i, scale := 0, int(1e8); i < n; i, scale = i+1, scale/10 {
		p.nanos += scale * int(rest[1+i]-'0')
		p.stamp.tick = 0
	}
	return rest[1+n:], true
}

func (p *dateParts) takeOffset(text string) (rest string, ok bool) {
	n := leadingDigits(text[1:])
	hours, minutes, rest := atoi(text[1:1+min(n, 2)]), 0, text[1+n:]
	if n == 4 {
		minutes = atoi(text[3:5])
	} else if strings.HasPrefix(rest, ":") && leadingDigits(rest[1:]) == 2 {
		minutes, rest = atoi(rest[1:3]), rest[3:]
	}
	p.stamp.zoned, p.stamp.east = true, 3600*hours+60*minutes
	if text[0] == '-' {
		p.stamp.east = -p.stamp.east
	}
	return rest, (n == 1 || n == 2 || n == 4) && hours <= 14 && minutes < 60
}

// zoneHours has the abbreviations that stand for one zone only. CST, IST and BST do not.
var zoneHours = map[string]int{
	"utc": 0, "gmt": 0, "z": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9,
	"est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}

var zoneAbbreviation = regexp.MustCompile(`^(?:[A-Z]{2,4}T|MSK|WIB|WITA)$`)

func (p *dateParts) takeWord(word string) bool {
	if word == "T" || word == "Z" { // by far the commonest
		p.stamp.zoned = p.stamp.zoned || word == "Z"
		return true
	}
	written := word
	word = strings.ToLower(word)
	if word == "am" || word == "pm" {
		p.hour %= 12
		if word == "pm" {
			p.hour += 12
		}
		return p.timed
	}
	for month := time.January; month <= time.December && len(word) >= 3; month++ {
		if name := month.String(); len(word) <= len(name) && strings.EqualFold(name[:len(word)], word) {
			p.month = int(month)
			return true
		}
	}
	if hours, known := zoneHours[word]; known && !p.stamp.zoned {
		p.stamp.zoned, p.stamp.east = true, 3600*hours
	} else if !p.stamp.zoned && p.timed && p.count > 0 && zoneAbbreviation.MatchString(written) {
		p.stamp.unknownZone = written
	} else if !p.stamp.zoned {
		const fillers = " t at st nd rd th mon tue wed thu fri sat sun "
		return strings.Contains(fillers, " "+word[:min(3, len(word))]+" ")
	}
	return true
}

// parseZone reads an offset or, where the system has them, the name of a zone.
func parseZone(text string) (*time.Location, error) {
	var p dateParts
	if text[0] == '+' || text[0] == '-' {
		if rest, ok := p.takeOffset(text); ok && rest == "" {
			return time.FixedZone(text, p.stamp.east), nil
		}
	} else if zone, err := time.LoadLocation(text); err == nil {
		return zone, nil
	}
	return nil, fmt.Errorf("--zone %q is unknown; write UTC, an offset such as +02:00, or a name like Europe/Paris", text)
}
