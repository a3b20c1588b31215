package main

import "testing"

func TestTheManualShowsWhatSweepPrints(t *testing.T) {
	t.Parallel()
	follow(t, "docs/sweep.md")
}
