package units

import "github.com/dustin/go-humanize"

// Count writes n with separators: 1,234,567.
func Count[N ~int | ~int64](n N) string { return humanize.Comma(int64(n)) }

// Plural writes a count with its noun, which takes an s: "1 job", "2,000 jobs".
func Plural[N ~int | ~int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}
