package traffic

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/logfile"
)

// instant says where a row has a time: in one field, or as a date and a time of day in two.
type instant struct {
	// fields has those that may hold it. The first that a row has counts.
	fields []string
	date   string
	// day is a field that tells days apart, yet is no date. firstDay is its first value.
	day, firstDay string
}

var (
	namesDay = regexp.MustCompile(`(?i)(^|[^a-z])(date|day|weekday|datum|jour|fecha)([^a-z]|$)`)
	// A spreadsheet or a database may write a date as its midnight.
	midnight = regexp.MustCompile(`[T ](?:0?0:00(?::00(?:\.0+)?)?Z?|12:00(?::00)? AM)$`)
)

func withoutMidnight(date string) string {
	if !strings.Contains(date, ":") {
		return date
	}
	return midnight.ReplaceAllString(date, "")
}

// in gives the time of a row as one text, and the field that it came from.
func (i *instant) in(row *logfile.Row) (field, text string) {
	field, text = row.First(i.fields)
	if i.date != "" {
		text = withoutMidnight(row.Get(i.date)) + " " + text
	}
	return field, text
}

// checkDay refuses times of several days that would be taken for those of one.
func (i *instant) checkDay(row *logfile.Row) error {
	day := row.Get(i.day)
	if i.firstDay == "" {
		i.firstDay = day
	}
	if day == "" || day == i.firstDay {
		return nil
	}
	return logfile.Refusal{Err: fmt.Errorf("the times have no date, and %s changes from %.40q to %.40q, which is no date either; "+
		"export whole dates, or keep one day, as in --where %s", i.day, i.firstDay, day, quoted(i.day+"="+i.firstDay))}
}

// instantOf finds the time that a flag names. If its field has only a date or only a time of day,
// the other half is the one field that has that, other than the request's other end.
func (c *columns) instantOf(name, otherEnd string) (instant, error) {
	first, second, both := strings.Cut(name, ",")
	if !both || slices.Contains(c.log.Fields, name) {
		first, second = name, ""
	}
	field, err := c.resolve(first)
	if err != nil {
		return instant{}, err
	}
	isClock := c.mostly(field, isTimeOfDay)
	isPartner := isTimeOfDay
	if isClock {
		isPartner = isDate
	}
	var partner string
	switch {
	case second != "":
		partner, err = c.resolve(strings.TrimSpace(second))
	case isClock || c.mostly(field, isDate):
		partner, err = c.partnerOf(field, otherEnd, isPartner)
	}
	switch {
	case partner != "" && !isClock:
		return instant{fields: []string{partner}, date: field}, err
	case partner == "" && isClock:
		if i := slices.IndexFunc(c.log.Fields, namesDay.MatchString); i >= 0 && c.log.Fields[i] != field {
			return instant{fields: []string{field}, day: c.log.Fields[i]}, err
		}
	}
	return instant{fields: []string{field}, date: partner}, err
}

// partnerOf gives the field that completes another, or "". Of several, it is the one with a like name,
// such as start_date for start_time.
func (c *columns) partnerOf(field, otherEnd string, fits func(string) bool) (string, error) {
	partners := slices.DeleteFunc(slices.Clone(c.log.Fields), func(other string) bool {
		return other == c.took || strings.EqualFold(other, otherEnd) || slices.Contains(c.waited, other) || !c.mostly(other, fits)
	})
	stem := func(name string) string {
		return strings.NewReplacer("date", "", "time", "").Replace(strings.ToLower(name))
	}
	if i := slices.IndexFunc(partners, func(other string) bool { return stem(other) == stem(field) }); i >= 0 {
		return partners[i], nil
	}
	switch len(partners) {
	case 0:
		return "", nil
	case 1:
		return partners[0], nil
	}
	return "", fmt.Errorf("%s is half of a time, and either %s or %s could be the other; name both, as in --at %s",
		field, partners[0], partners[1], quoted(partners[0]+","+field))
}

// mostly reports whether a field passes a test in most of the first rows.
func (c *columns) mostly(field string, test func(string) bool) bool {
	count := 0
	for _, row := range c.log.Sample {
		if test(row.Get(field)) {
			count++
		}
	}
	return 2*count > len(c.log.Sample)
}

func isTimeOfDay(text string) bool {
	var p dateParts
	return p.read(text) && p.timed && p.count == 0 && p.month == 0
}

// isDate tells a date without a time from a version or an id.
func isDate(text string) bool {
	var p dateParts
	switch {
	case !p.read(withoutMidnight(text)) || p.timed:
		return false
	case p.month != 0:
		return p.count == 2
	case p.widths[0] == 4:
		return p.count == 3 && p.numbers[0] >= 1970 && p.numbers[0] <= 2200 && p.numbers[1] <= 12 && p.numbers[2] <= 31
	}
	return p.count == 3 && p.widths[2] >= 2 && p.numbers[0] > 0 && p.numbers[1] > 0 && max(p.numbers[0], p.numbers[1]) <= 31
}
