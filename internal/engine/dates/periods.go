package dates

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var stepShape = regexp.MustCompile(`^(\d{0,6}) ?(d|days?|w|weeks?|m|months?)?$`)

// Periods reads DAY, FIRST..LAST or FIRST..LAST..STEP, in which a day may be "today" or "yesterday".
// It returns the first day of each period and, if there is a step, the last day of each.
func Periods(text string, now time.Time) (starts, ends []string, err error) {
	words := strings.Split(strings.ToLower(text), "..")
	if len(words) > 3 {
		return nil, nil, errors.New("write the first day, the last and any step, such as 2015-01-01..2015-12-31..1month")
	}
	for i, word := range words {
		words[i] = strings.TrimSpace(word)
		if back, named := map[string]int{"today": 0, "yesterday": 1}[words[i]]; named {
			words[i] = time.Date(now.Year(), now.Month(), now.Day()-back, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		}
	}
	days, err := Range(words[0], words[min(1, len(words)-1)])
	if err != nil || len(words) < 3 {
		return days, nil, err
	}
	step := stepShape.FindStringSubmatch(words[2])
	count := 1
	if step != nil && step[1] != "" {
		count, _ = strconv.Atoi(step[1]) // the pattern allows only what fits
	}
	if step == nil || count == 0 || words[2] == "" {
		return nil, nil, fmt.Errorf("%q is no step; write one such as 3days, 2weeks or 1month", words[2])
	}
	first, _ := parse(days[0])
	for n, at := 1, 0; at < len(days); n++ {
		next := min(offset(first, n*count, step[2]), len(days))
		starts, ends, at = append(starts, days[at]), append(ends, days[next-1]), next
	}
	return starts, ends, nil
}

// offset is how many days so many units take from first. A month that lacks first's day gives its last.
func offset(first time.Time, count int, unit string) int {
	switch {
	case strings.HasPrefix(unit, "w"):
		return 7 * count
	case strings.HasPrefix(unit, "m"):
		last := time.Date(first.Year(), first.Month()+time.Month(count)+1, 0, 0, 0, 0, 0, time.UTC)
		return int((last.Unix()-first.Unix())/secondsADay) - max(last.Day()-first.Day(), 0)
	}
	return count
}
