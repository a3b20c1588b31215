package realm

import (
	"testing"

	"github.com/hocket-dev/hocket/internal/taskfile"
)

// A parser that takes quadratic time would not end these.
func TestALongAddressIsParsedOrRefused(t *testing.T) {
	printed, _, message := runSource(`const n = 300_000;
		for (const text of ["http://a/" + "x/".repeat(n), "x:/?" + "é".repeat(n) + "#" + "é".repeat(n), "data:," + "é".repeat(n),
			"x://" + "@".repeat(n) + "a", " ht\ttp:" + "é".repeat(n)]) console.log(URL.canParse(text))`,
		taskfile.Options{})
	if want := "true|true|true|false|false"; printed != want {
		t.Errorf("printed %q, want %q\n%s", printed, want, message)
	}
}
