// Package property runs property tests on the same cases every time, so that a commit passes or
// fails whoever tests it. RAPID_SEED=0 tries new cases, and RAPID_CHECKS says how many.
package property

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"
)

func init() {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1") // the flag is rapid's own, and takes any number
	}
	// The seed that a failure prints is enough to repeat it.
	_ = flag.Set("rapid.nofailfile", "true")
}

// Check is [rapid.Check], seeded.
func Check(t *testing.T, holds func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, holds)
}
