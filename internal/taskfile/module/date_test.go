package module

import (
	"os"
	"os/exec"
	"testing"
)

func TestDatesAreInUTCWhateverTheZoneOfTheProcess(t *testing.T) {
	if os.Getenv("TZ") != "Asia/Kathmandu" {
		again := exec.Command(os.Args[0], "-test.run", t.Name())
		again.Env = append(os.Environ(), "TZ=Asia/Kathmandu")
		if output, err := again.CombinedOutput(); err != nil {
			t.Errorf("%s", output)
		}
		return
	}
	checkPrints(t, []printCase{
		{"parts", `const d = new Date(2024, 1, 3, 4, 5); d.setHours(23); say(d, d.getDate(), d.getTimezoneOffset())`, "2024-02-03T23:05:00.000Z 3 0"},
		{"words", `say(Date(), new Date(NaN).toString())`, "Thu Jan 15 2026 12:00:00 GMT+0000 (UTC) Invalid Date"},
		{"texts", `for (const text of ["1970-01-01", "1970-01-01T00:00", "1970-01-01 00:00:00", "Jan 1, 1970", "01-01-1970",
			"1970-01-01T01:00+01:00", "Dec 31 1969 19:00 EST", new Date(0).toString()]) say(Date.parse(text) + +new Date(text))`, "0|0|0|0|0|0|0|0"},
		{"what Node refuses", `for (const text of ["2024-07-01 10:00:00 CEST", "2024-07-01T10", "10:00"]) say(Date.parse(text), +new Date(text), +new Date([text]))`,
			"NaN NaN NaN|NaN NaN NaN|NaN NaN NaN"},
		{"objects", `say(+new Date(new String("1970-01-01 00:00")), +new Date(new Date(1)), +new Date({ valueOf: () => 2 }), +new Date(null), +new Date(undefined))`, "0 1 2 0 NaN"},
		{"classes", `class Day extends Date {} say(new Day(1970, 0) instanceof Day, new Date().constructor === Date)`, "true true"},
	})
}
