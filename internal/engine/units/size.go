//go:build !wasip1

package units

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
)

var (
	sizePattern = regexp.MustCompile(`^` + number + ` ?(?i:([kmgtp]i?)?b?)$`)
	binaryShort = regexp.MustCompile(`[KMGTP]$`)
)

// ParseSize reads a number of bytes such as 4096, 256MB, 10M or 1GiB. As in GNU's tools, MiB and a
// lone capital M count in 1024s, while MB and a lone small m count in 1000s.
func ParseSize(text string) (int64, error) {
	size := strings.TrimSpace(text)
	if !sizePattern.MatchString(size) {
		return 0, fmt.Errorf("%q is not a size; write one such as 4096, 64K, 256MB or 1GiB", text)
	}
	bytes, err := humanize.ParseBytes(binaryShort.ReplaceAllString(size, "${0}iB"))
	if err != nil || bytes > math.MaxInt64 {
		return 0, fmt.Errorf("%q is not a size below 8192PiB", text)
	}
	return int64(bytes), nil
}

// FormatSize writes a number of bytes for people, as 512 B or 83 MB.
func FormatSize(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// Size is a flag's value: flags.Var((*units.Size)(&memory), "memory", "…"), where memory is an int64.
type Size int64

// Set reads text with ParseSize.
func (s *Size) Set(text string) error {
	parsed, err := ParseSize(text)
	*s = Size(parsed)
	return err
}

// String gives the roundest spelling, and "0" for no size, so that help leaves out such a default.
func (s *Size) String() string {
	switch {
	case *s == 0:
		return "0"
	case *s%1024 == 0 && *s%1000 != 0:
		return strings.NewReplacer(".0 ", "", " ", "").Replace(humanize.IBytes(uint64(*s)))
	}
	return strings.NewReplacer(".0 ", "", " ", "").Replace(FormatSize(int64(*s)))
}

// Type names the value in help.
func (*Size) Type() string { return "size" }
