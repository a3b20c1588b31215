// Package units reads and writes durations, sizes and counts, the same way everywhere.
//
// The npm package's engine, which is built for WASI, gets only counts. The regular expressions of the
// rest would add much to its size and to the time that it takes to start.
package units

import "strconv"

// Count writes n with separators: 1,234,567.
func Count[N ~int | ~int64](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for at := len(text) - 3; at > 0 && text[at-1] != '-'; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// Ordinal writes a positive n as 1st, 12th or 23rd.
func Ordinal(n int) string {
	if last := n % 10; last >= 1 && last <= 3 && n/10%10 != 1 {
		return strconv.Itoa(n) + []string{"st", "nd", "rd"}[last-1]
	}
	return strconv.Itoa(n) + "th"
}

// Plural writes a count with its noun, which takes an s: "1 job", "2,000 jobs".
func Plural[N ~int | ~int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}
