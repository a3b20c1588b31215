package units

import (
	"math"
	"testing"

	"github.com/dustin/go-humanize"
)

func TestCountsAndOrdinalsAreWrittenAsHumanizeDoes(t *testing.T) {
	for n := range 1200 {
		if got, want := Ordinal(n), humanize.Ordinal(n); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		for _, scaled := range []int64{int64(n), int64(-n), int64(n) * -1_000_003, math.MinInt64 + int64(n)} {
			if got, want := Count(scaled), humanize.Comma(scaled); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}
