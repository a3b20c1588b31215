package main

import "testing"

func TestTheManualShowsWhatSweepAndSizePrint(t *testing.T) {
	t.Parallel()
	follow(t, "docs/sweep.md")
	follow(t, "docs/size.md")
}
