package dates

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestPeriodsCoverTheirRangeOnce(t *testing.T) {
	lateInAuckland := time.Date(2024, 3, 1, 0, 30, 0, 0, time.FixedZone("", 13*60*60))
	for text, want := range map[string]string{
		"yesterday":                      "[2024-02-29] [] <nil>",
		"Yesterday .. today":             "[2024-02-29 2024-03-01] [] <nil>",
		"2024-02-26..today..2":           "[2024-02-26 2024-02-28 2024-03-01] [2024-02-27 2024-02-29 2024-03-01] <nil>",
		"2024-02-12..today..2weeks":      "[2024-02-12 2024-02-26] [2024-02-25 2024-03-01] <nil>",
		"2023-12-01..yesterday..month":   "[2023-12-01 2024-01-01 2024-02-01] [2023-12-31 2024-01-31 2024-02-29] <nil>",
		"2023-01-31..2023-04-01..1m":     "[2023-01-31 2023-02-28 2023-03-31] [2023-02-27 2023-03-30 2023-04-01] <nil>",
		"today..today..999999months":     "[2024-03-01] [2024-03-01] <nil>",
		"2023-01-31..2023-04-01..0d":     `[] [] "0d" is no step`,
		"2023-01-31..2023-04-01..1 hour": `[] [] "1 hour" is no step`,
		"today..yesterday":               "[] [] the range runs backwards",
	} {
		starts, ends, err := Periods(text, lateInAuckland)
		if got := fmt.Sprint(starts, ends, err); !strings.HasPrefix(got, want) {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}
