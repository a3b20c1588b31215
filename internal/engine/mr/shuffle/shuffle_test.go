package shuffle

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func fileStore(t *testing.T) *FileStore {
	file, err := os.Create(filepath.Join(t.TempDir(), "scratch"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return NewFileStore(file)
}

// sortPairs sends what produce adds through a buffer and a merge.
func sortPairs(t *testing.T, memory int, produce func(*Buffer), sink Sink) {
	store := fileStore(t)
	var runs []Run
	buffer := NewBuffer(memory, 3, func(partitions []Groups) error {
		written, err := WriteRuns(t.Context(), store, strconv.Itoa(len(runs)), len(partitions), func(i int, sink Sink) error {
			return Copy(partitions[i], sink)
		})
		runs = append(runs, written...)
		return err
	})
	produce(buffer)
	if err := buffer.Flush(); err != nil {
		t.Fatal(err)
	}
	merger := Merger{Store: store, Scratch: store, Name: "merge", Memory: memory}
	if err := merger.Merge(t.Context(), runs, func(groups Groups) error { return Copy(groups, sink) }); err != nil {
		t.Fatal(err)
	}
}

func TestAwkwardKeysComeOutInByteOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	stems := []string{"", "\x00\x00\x00\x00\x00\x00\x00", "http://example.org/", strings.Repeat("x", 3*deepestRadix)}
	for _, memory := range []int{100_000, 1 << 24} {
		values := map[string][]string{}
		var got, want []string
		sortPairs(t, memory, func(buffer *Buffer) {
			for i := range 8000 {
				key, value := stems[random.IntN(len(stems))], strconv.Itoa(i)
				for range random.IntN(18) {
					key += []string{"\x00", "a", "\xff"}[random.IntN(3)]
				}
				if i%2500 == 0 { // bigger than a chunk, a read buffer and an extent
					key, value = key+strings.Repeat("k", 70_000), strings.Repeat(value, 100_000)
				}
				values[key] = append(values[key], value)
				_ = buffer.Add(key, []byte(value))
			}
		}, func(key, value []byte) error {
			got = append(got, string(key), string(value))
			return nil
		})
		for _, key := range slices.Sorted(maps.Keys(values)) {
			for _, value := range values[key] {
				want = append(want, key, value)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("with %d bytes of memory, the pairs differ from a plain sort", memory)
		}
	}
}

func TestOneKeyWithAllTheValuesStaysWithinMemory(t *testing.T) {
	const memory, count = 1 << 20, 40_000
	var before, now runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	check := func(i int) {
		if i%10_000 != 9_999 {
			return
		}
		runtime.GC()
		runtime.ReadMemStats(&now)
		if now.HeapAlloc > before.HeapAlloc+2*memory {
			t.Fatalf("the heap grew by %d bytes", now.HeapAlloc-before.HeapAlloc)
		}
	}
	padding, seen := strings.Repeat(" ", 1000), 0
	sortPairs(t, memory, func(buffer *Buffer) {
		for i := range count {
			check(i)
			_ = buffer.Add("hot", []byte(strconv.Itoa(i)+padding))
		}
	}, func(_, value []byte) error {
		check(seen)
		if string(value) != strconv.Itoa(seen)+padding {
			return fmt.Errorf("value %d is %.10s", seen, value)
		}
		seen++
		return nil
	})
	if seen != count {
		t.Errorf("got %d values, want %d", seen, count)
	}
}

func TestARunCutShortIsAnError(t *testing.T) {
	store := new(MemoryStore)
	runs, err := WriteRuns(t.Context(), store, "run", 1, func(_ int, sink Sink) error { return sink([]byte("key"), []byte("value")) })
	if err != nil {
		t.Fatal(err)
	}
	for runs[0].Size--; runs[0].Size > 0; runs[0].Size-- {
		err := Merger{Store: store}.Merge(t.Context(), runs, func(groups Groups) error {
			return Copy(groups, func(_, _ []byte) error { return nil })
		})
		if !errors.Is(err, errDamaged) {
			t.Errorf("%d bytes gave %v", runs[0].Size, err)
		}
	}
}

func TestAFileStoreReusesSpaceOnlyAfterItsLastReader(t *testing.T) {
	store := fileStore(t)
	write := func(name string) {
		blob, _ := store.Create(t.Context(), name)
		fmt.Fprint(blob, name)
		blob.Close()
	}
	write("one")
	reader, _ := store.Open(t.Context(), "one", 0, 3)
	store.Remove(t.Context(), "one")
	write("two")
	var text string
	_, _ = fmt.Fscan(reader, &text)
	reader.Close()
	write("three")
	if text != "one" || store.end != 2*extentSize {
		t.Errorf("read %q, from a file of %d extents", text, store.end/extentSize)
	}
}

// Workers of different releases share jobs, and a broker keeps their runs.
func TestPartitionsAndRunsKeepTheirFormat(t *testing.T) {
	var partitions []int
	for _, key := range []string{"", "a", "b", "hocket", "é"} {
		partitions = append(partitions, Partition([]byte(key), 1000))
	}
	if diff := cmp.Diff([]int{104, 43, 164, 75, 565}, partitions); diff != "" {
		t.Error(diff)
	}
	store := new(MemoryStore)
	runs, _ := WriteRuns(t.Context(), store, "run", 1, func(_ int, sink Sink) error {
		return errors.Join(sink([]byte("k"), []byte("1")), sink([]byte("k"), []byte("22")), sink(nil, nil))
	})
	blob, _ := store.blobs.Load(runs[0].Blob)
	if got := blob.(*memoryBlob).String(); got != "\x02k\x011\x00\x0222\x01\x00" {
		t.Errorf("the run is %q", got)
	}
}
