package spool

import (
	"bytes"
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/hocket-dev/hocket/internal/testenv/property"
)

func TestSpoolsThatShareAStoreKeepTheirOwnBytes(t *testing.T) {
	dir := t.TempDir()
	property.Check(t, func(t *rapid.T) {
		store := &Store{Dir: dir}
		defer store.Close()
		spools := [2]Spool{{Store: store}, {Store: store}}
		var want [2][]byte
		drain := func(i int) {
			var got bytes.Buffer
			if err := spools[i].Drain(&got); err != nil || !bytes.Equal(got.Bytes(), want[i]) {
				t.Fatalf("got %d bytes, want %d; %v", got.Len(), len(want[i]), err)
			}
			want[i] = nil
		}
		for step, size := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 1000, blockSize, blockSize + 1}), 0, 8).Draw(t, "sizes") {
			i := rapid.IntRange(0, 1).Draw(t, "spool")
			data := bytes.Repeat([]byte{byte(step)}, size)
			if _, err := spools[i].Write(data); err != nil {
				t.Fatal(err)
			}
			want[i] = append(want[i], data...)
			if size == 0 {
				drain(i)
			}
		}
		drain(0)
		drain(1)
		if left, _ := os.ReadDir(dir); len(left) > 0 || store.inMemory.Load() != 0 || int64(len(store.free))*blockSize != store.size {
			t.Fatalf("not all room came back: %v, %d bytes, %d blocks", left, store.inMemory.Load(), len(store.free))
		}
	})
}
