package worker

import (
	"fmt"
	"testing"
)

func TestTheLowestFreeSlotIsTaken(t *testing.T) {
	var s slots
	taken := []int{s.take(), s.take(), s.take()}
	s.free(2)
	taken = append(taken, s.take(), s.take())
	if fmt.Sprint(taken) != "[1 2 3 2 4]" || s.count() != 4 {
		t.Errorf("the slots were %v, and %d are busy", taken, s.count())
	}
}
