// Package dates lists the days of a range, for dates() in task files and for --dates, and reads
// the text of a date as JavaScript does.
package dates

import (
	"fmt"
	"regexp"
	"time"
)

// MaxDays bounds a range. It is over a thousand years.
const MaxDays = 400_000

const secondsADay = 24 * 60 * 60

var isoShape = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)

// Range returns every day from first to last, both included, as YYYY-MM-DD.
func Range(first, last string) ([]string, error) {
	from, err := parse(first)
	if err != nil {
		return nil, err
	}
	to, err := parse(last)
	if err != nil {
		return nil, err
	}
	count := (to.Unix()-from.Unix())/secondsADay + 1
	if count < 1 {
		return nil, fmt.Errorf("the range runs backwards, from %s to %s; put the earlier date first", first, last)
	}
	if count > MaxDays {
		return nil, fmt.Errorf("the range from %s to %s has more than %d days; split it", first, last, MaxDays)
	}
	days := make([]string, count)
	for i := range days {
		days[i] = from.AddDate(0, 0, i).Format(time.DateOnly)
	}
	return days, nil
}

func parse(text string) (time.Time, error) {
	if !isoShape.MatchString(text) {
		return time.Time{}, fmt.Errorf("%q is not a date that can be read only one way; write YYYY-MM-DD, such as 2015-01-31", text)
	}
	date, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return time.Time{}, fmt.Errorf("%s is not in the calendar; write YYYY-MM-DD, with a month and day that exist", text)
	}
	return date, nil
}
