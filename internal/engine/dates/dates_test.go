package dates

import (
	"slices"
	"strings"
	"testing"
)

func TestRangeIncludesBothEndsAndLeapDays(t *testing.T) {
	got, err := Range("2016-02-28", "2016-03-01")
	if want := []string{"2016-02-28", "2016-02-29", "2016-03-01"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestBadRangesNameTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{"2015-12-01", "2015-01-01", "backwards"},
		{"2015-02-29", "2015-03-01", "not in the calendar"},
		{"2015-01-01", "01/02/2015", "write YYYY-MM-DD"},
		{"0001-01-01", "9999-01-01", "more than"},
	} {
		if _, err := Range(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s..%s: %v; want %q", c[0], c[1], err, c[2])
		}
	}
}
