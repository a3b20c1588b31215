package units

import (
	"testing"
	"time"
)

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"500ms": 500 * time.Millisecond, "2m": 2 * time.Minute, "1d": 24 * time.Hour, "0": 0, "3": 3 * time.Second,
		".5": 500 * time.Millisecond, "1h30m": 90 * time.Minute, "1m30": 90 * time.Second, "1.5 h": 90 * time.Minute,
	} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-1s", "soon", "5x", "1.2.3", "1,5s", "1 2", "1e3", "999999d", "5M"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestDurationsAreWrittenShort(t *testing.T) {
	for text, want := range map[string]string{
		"250ms": "250ms", "4.23": "4.2s", "59.99": "1m00s", "185": "3m05s", "3599.9": "1h00m", "1d2h10m": "26h10m", "0": "0",
	} {
		var d Duration
		if err := d.Set(text); err != nil || d.String() != want {
			t.Errorf("%q: %v, %v", text, d.String(), err)
		}
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{
		"12": 12, "12B": 12, "256MB": 256e6, "10M": 10 << 20, "10m": 10e6, "1GiB": 1 << 30, "1.5 kb": 1500, "2Ki": 2048,
	} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-1", "big", "1,5MB", "5X", "99999999P"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
	for size, want := range map[Size]string{0: "0", 1 << 20: "1MiB", 256e6: "256MB", 12: "12B"} {
		if size.String() != want {
			t.Errorf("%d is written %s", size, size.String())
		}
	}
}

func TestACountTakesItsPlural(t *testing.T) {
	if got := Plural(1, "job") + " " + Plural(1234567, "job"); got != "1 job 1,234,567 jobs" {
		t.Error(got)
	}
}
