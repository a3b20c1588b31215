package dates

import (
	"slices"
	"strings"
	"time"
)

const (
	// maxTime is the reach of a JavaScript Date, in milliseconds either side of 1970.
	maxTime = 8.64e15
	unset   = -1
)

var (
	months = strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")
	// zones are the only names that Node knows, with their hours east of UTC.
	zones = map[string]int{
		"z": 0, "ut": 0, "utc": 0, "gmt": 0, "edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8,
	}
)

// Parse is Date.parse as Node has it under TZ=UTC. It reads as much as it can in the language's own
// format, and the rest by Node's lenient rules, which no standard states. A test compares the two.
func Parse(text string) (ms int64, ok bool) {
	p := parser{scanner: scanner{rest: text}, zoneHours: unset, zoneMinutes: unset, halfDay: unset}
	p.next()
	first, ok := p.readISO()
	p.hasNumber = len(p.day) > 0
	for t := first; ok && t.kind != end; t = p.next() {
		ok = p.readLoosely(t)
	}
	if !ok {
		return 0, false
	}
	return p.moment()
}

type parser struct {
	scanner
	// day has the numbers of the date as they were written, and clock the hour, minute, second and millisecond.
	day, clock []int
	month      int // from its name, or 0
	halfDay    int // 0 for am, 12 for pm
	// zoneSign is 0 until a zone is given.
	zoneSign, zoneHours, zoneMinutes int
	isISO, hasNumber                 bool
}

// readISO gives the first token that does not fit. Once a T has begun a time, all must.
func (p *parser) readISO() (misfit token, ok bool) {
	switch year := p.next(); {
	case year.hasDigits(4):
		p.day = append(p.day, year.value)
	case year.isSign() && p.ahead.hasDigits(6):
		digits := p.next().value
		if year.text == "-" && digits == 0 {
			return year, true
		}
		p.day = append(p.day, signOf(year)*digits)
	default:
		return year, true
	}
	for _, most := range []int{12, 31} {
		if !p.skip("-") {
			break
		}
		if !p.ahead.hasDigits(2) || !p.ahead.within(1, most) {
			return p.next(), true
		}
		p.day = append(p.day, p.next().value)
	}
	if p.skip("t") {
		p.isISO = true
		return token{}, p.readISOClock() && p.readISOZone() && p.ahead.kind == end
	}
	p.isISO = p.ahead.kind == end
	return p.next(), true
}

func (p *parser) readISOClock() bool {
	pair := func() bool {
		t := p.next()
		p.clock = append(p.clock, t.value)
		return t.hasDigits(2)
	}
	if !pair() || !p.skip(":") || !pair() {
		return false
	}
	if !p.skip(":") {
		return true
	}
	if !pair() {
		return false
	}
	if !p.skip(".") {
		return true
	}
	fraction := p.next()
	p.clock = append(p.clock, fraction.milliseconds())
	return fraction.kind == number && (p.clock[0] < 24 || fraction.value == 0)
}

func (p *parser) readISOZone() bool {
	if p.skip("z") || !p.ahead.isSign() {
		return true
	}
	p.zoneSign = signOf(p.next())
	switch hours := p.next(); {
	case hours.hasDigits(4):
		p.zoneHours, p.zoneMinutes = hours.value/100, hours.value%100
	case hours.hasDigits(2) && p.skip(":") && p.ahead.hasDigits(2):
		p.zoneHours, p.zoneMinutes = hours.value, p.next().value
	default:
		return false
	}
	return p.zoneHours < 24 && p.zoneMinutes < 60
}

func signOf(t token) int {
	if t.text == "-" {
		return -1
	}
	return 1
}

func (p *parser) readLoosely(t token) bool {
	switch {
	case t.kind == number:
		p.hasNumber = true
		return p.readNumber(t.value)
	case t.kind == word:
		return p.readWord(t.text)
	case t.isSign() && (len(p.clock) > 0 || p.zoneHours == 0 && p.zoneMinutes == 0):
		p.hasNumber = true
		return p.readOffset(t)
	}
	return !p.hasNumber || !t.isSign() && t.text != ")"
}

// readNumber gives a number to the clock, the zone or the day, whichever is waiting for one.
func (p *parser) readNumber(n int) bool {
	if p.skip(":") {
		if p.skip(":") {
			p.clock = append(p.clock, n, 0)
			return len(p.clock) == 2
		}
		p.clock = append(p.clock, n)
		p.skip(".")
		return len(p.clock) <= 4
	}
	fitsClock := n < []int{0, 60, 60, 1000, 0}[len(p.clock)]
	switch point := p.skip("."); {
	case point && fitsClock:
		fraction := p.next()
		p.endClock(n, fraction.milliseconds())
		return fraction.kind == number
	case p.zoneHours != unset && p.zoneMinutes == unset && n < 60:
		p.zoneMinutes = n
		return true
	case fitsClock:
		p.endClock(n)
		return p.ahead.kind == end || p.ahead.kind == blank || p.ahead.text == "z" || p.ahead.isSign()
	}
	p.day = append(p.day, n)
	p.skip("-")
	return len(p.day) <= 3
}

// endClock adds the last parts of the time, so that no later number is taken for one.
func (p *parser) endClock(parts ...int) {
	p.clock = append(append(p.clock, parts...), 0, 0, 0, 0)[:4]
}

// readWord passes over an unknown word only before the first number, as it does a weekday.
func (p *parser) readWord(text string) bool {
	month := slices.Index(months, text[:min(len(text), 3)])
	hours, isZone := zones[text]
	switch {
	case text == "am" && len(p.clock) > 0:
		p.halfDay = 0
	case text == "pm" && len(p.clock) > 0:
		p.halfDay = 12
	case month >= 0:
		p.month = month + 1
		p.skip("-")
	case isZone && p.hasNumber:
		p.zoneSign, p.zoneHours, p.zoneMinutes = -1, -hours, 0
	default:
		return !p.hasNumber && p.ahead.kind != number
	}
	return true
}

func (p *parser) readOffset(sign token) bool {
	var digits token
	if p.ahead.kind == number {
		digits = p.next()
	}
	p.zoneSign = signOf(sign)
	switch length := len(digits.text); {
	case p.ahead.text == ":":
		p.zoneHours, p.zoneMinutes = digits.value, unset
	case length == 1, length == 2:
		p.zoneHours, p.zoneMinutes = digits.value, 0
	case length == 3, length == 4:
		p.zoneHours, p.zoneMinutes = digits.value/100, digits.value%100
	default:
		return false
	}
	return true
}

func (p *parser) moment() (ms int64, ok bool) {
	year, month, day, isDate := p.date()
	p.endClock()
	hour, minute, second, milli := p.clock[0], p.clock[1], p.clock[2], p.clock[3]
	if p.halfDay != unset {
		if hour > 12 {
			return 0, false
		}
		hour = hour%12 + p.halfDay
	}
	isTime := hour < 24 && minute < 60 && second < 60 && milli < 1000 || hour == 24 && minute+second+milli == 0
	offset := uint32(max(p.zoneHours, 0)*3600 + max(p.zoneMinutes, 0)*60) // in Node it wraps too
	if !isDate || !isTime || offset >= 1<<31 || max(year, -year) > 1e6 {
		return 0, false
	}
	ms = time.Date(year, time.Month(month), day, hour, minute, second, milli*1e6, time.UTC).UnixMilli() - int64(p.zoneSign)*int64(offset)*1000
	return ms, max(ms, -ms) <= maxTime
}

// date takes the first number for the year if it can be no day, and otherwise reads in the American order.
func (p *parser) date() (year, month, day int, ok bool) {
	parts := append(slices.Clone(p.day), 1, 1, 1)
	yearFirst := p.isISO || parts[0] < 1 || parts[0] > 31
	switch {
	case p.month > 0 && yearFirst:
		year, month, day = parts[0], p.month, parts[1]
	case p.month > 0:
		year, month, day = parts[1], p.month, parts[0]
	case yearFirst:
		year, month, day = parts[0], parts[1], parts[2]
	default:
		year, month, day = parts[2], parts[0], parts[1]
	}
	switch {
	case p.isISO || year < 0:
	case year < 50:
		year += 2000
	case year < 100:
		year += 1900
	}
	return year, month, day, len(p.day) > 0 && 1 <= month && month <= 12 && 1 <= day && day <= 31
}
