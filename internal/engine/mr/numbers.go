package mr

import (
	"iter"
	"strconv"
	"strings"
)

// MaxExact is the largest whole number that no other is rounded to.
const MaxExact = 1<<53 - 1

// exactDigits is how many digits MaxExact has.
const exactDigits = 16

// LongIntegers gives the start and end of each whole number in a JSON text that is beyond MaxExact.
func LongIntegers(json string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for at, quoted := 0, false; at < len(json); at++ {
			switch c := json[at]; {
			case c == '\\':
				at++
			case c == '"':
				quoted = !quoted
			case !quoted && (c == '-' || c-'0' <= 9):
				start := at
				for at+1 < len(json) && strings.IndexByte("0123456789.eE+-", json[at+1]) >= 0 {
					at++
				}
				if isLong(json[start:at+1]) && !yield(start, at+1) {
					return
				}
			}
		}
	}
}

func isLong(number string) bool {
	digits := strings.TrimPrefix(number, "-")
	tooBig := len(digits) > exactDigits || len(digits) == exactDigits && digits > strconv.Itoa(MaxExact)
	return tooBig && !strings.ContainsAny(digits, ".eE")
}

// LosesDigits reports whether a JSON number is whole, and a float would not print it the same.
func LosesDigits(number string) bool {
	if !isLong(number) {
		return false
	}
	rounded, _ := strconv.ParseFloat(number, 64) // beyond its range, it differs too
	return string(AppendNumber(nil, rounded)) != number
}
