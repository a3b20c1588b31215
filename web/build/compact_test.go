package main

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func TestSegmentsGiveTheSameMemory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var memory []byte
		for _, zeros := range rapid.SliceOfN(rapid.IntRange(0, 9000), 1, 20).Draw(t, "gaps") {
			memory = append(append(memory, make([]byte, zeros)...), 0xff, byte(zeros), 1)
		}
		if got, err := memoryOf(segmentsOf(memory)); err != nil || !bytes.Equal(got, memory) {
			t.Fatalf("%d bytes became %d: %v", len(memory), len(got), err)
		}
	})
}
