package database

import (
	"encoding/binary"
	"strings"
	"time"

	_ "time/tzdata" // a server may name a zone that this machine has no file for
)

// postgresZone gives the rules of a session's TimeZone, or nil if they are unknown. It is a name such
// as Europe/Paris, or a POSIX rule such as <+05:30>-05:30.
func postgresZone(name string) *time.Location {
	if zone, err := time.LoadLocation(name); err == nil && name != "" {
		return zone
	}
	if strings.IndexAny(name, "+-0123456789") == 0 {
		name = "UTC" + name // PostgreSQL lets a rule go without its abbreviation
	}
	// The time package reads a POSIX rule only as the last line of a zone file, so this is an empty one.
	const unknown = "?"
	header := binary.BigEndian.AppendUint64(append([]byte("TZif2"), make([]byte, 31)...), 1<<32|2)
	block := string(header) + "\x00\x00\x00\x00\x00\x00" + unknown + "\x00"
	zone, err := time.LoadLocationFromTZData(name, []byte(block+block+"\n"+name+"\n"))
	if err != nil {
		return nil
	}
	if abbreviation, _ := time.Unix(0, 0).In(zone).Zone(); abbreviation == unknown {
		return nil
	}
	return zone
}

// inLikeYear moves a moment to the nearest year from 1971 to 2037 that has the same calendar, in which
// a zone's clocks change on the same days.
func inLikeYear(moment time.Time) time.Time {
	calendar := func(year int) [2]time.Weekday {
		return [2]time.Weekday{time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).Weekday(), time.Date(year, 3, 1, 0, 0, 0, 0, time.UTC).Weekday()}
	}
	year, step := 2037, -1
	if moment.Year() < 2000 {
		year, step = 1971, 1
	}
	for calendar(year) != calendar(moment.Year()) {
		year += step
	}
	return moment.AddDate(year-moment.Year(), 0, 0)
}
