package mr

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
	"github.com/hocket-dev/hocket/internal/engine/record"
	"github.com/hocket-dev/hocket/internal/testenv/property"
)

// join is associative and not commutative, so it shows any value that is lost, doubled or moved.
var join = PerKey("join", func(_ []byte, values shuffle.Groups, out []byte) ([]byte, error) {
	out = AppendString(out, "")
	for value, ok := values.NextValue(); ok; value, ok = values.NextValue() {
		text, _ := Text(value)
		out = append(out, text...)
	}
	return out, nil
})

func placeOf(file string, line, word int) string { return fmt.Sprintf("%s:%d:%d ", file, line, word) }

// concordance gives each word its places.
func concordance(combine string) Job {
	job := Job{Reduce: join, Map: func(task *MapTask) error {
		emit := func(key, place string) error { return task.Emit(key, AppendString(nil, place)) }
		if combine == "fold" {
			emit = Fold(task, func(a, b string) string { return a + b }, AppendString[string])
		}
		return task.Records(func(line *record.Reader) (err error) {
			for i, word := range strings.Split(line.Text(), " ") {
				err = errors.Join(err, emit(word, placeOf(line.File(), line.Line(), i)))
			}
			return err
		})
	}}
	switch combine {
	case "stage":
		job.Combine = join
	case "sorted":
		job.Combine, job.Reduce = Sorted(join), Sorted(join)
	}
	return job
}

func sequentialConcordance(files [][][]string) (pairs []string) {
	places := map[string]string{}
	for file, lines := range files {
		for line, words := range lines {
			for i, word := range words {
				places[word] += placeOf(fmt.Sprint(file), line+1, i)
			}
		}
	}
	for _, word := range slices.Sorted(maps.Keys(places)) {
		pairs = append(pairs, word+"\t"+places[word]+"\n")
	}
	return pairs
}

func viaJSON[T any](value T) (copied T) {
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &copied)
	}
	if err != nil {
		panic(err)
	}
	return copied
}

// countingStore knows which blobs exist.
type countingStore struct {
	shuffle.MemoryStore
	names sync.Map
}

func (s *countingStore) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	if _, again := s.names.Swap(name, true); again {
		return nil, Permanent(errors.New("two blobs are called " + name))
	}
	return s.MemoryStore.Create(ctx, name)
}

func (s *countingStore) Remove(ctx context.Context, name string) {
	s.names.Delete(name)
	s.MemoryStore.Remove(ctx, name)
}

const silence = time.Second

// injectFault makes an attempt go wrong in one way.
func injectFault(ctx context.Context, fault string, heartbeat func(float64), attempt func(context.Context) (Result, error)) (Result, error) {
	switch fault {
	case "error":
		return Result{}, errors.New("a passing fault")
	case "crash":
		<-ctx.Done()
		return Result{}, ctx.Err()
	case "pause": // it comes back with a good result after it has been given up on
		result, err := attempt(ctx)
		time.Sleep(3 * silence)
		return result, err
	case "slow":
		for range 20 {
			heartbeat(0)
			time.Sleep(silence / 4)
		}
		return attempt(context.WithoutCancel(ctx))
	}
	return attempt(ctx)
}

func TestAnyRunEqualsASequentialOne(t *testing.T) {
	word := rapid.OneOf(
		rapid.Just("hot"),
		rapid.StringOfN(rapid.RuneFrom([]rune("ab\x00é\uFFFF😀")), 1, 4, -1),
		rapid.StringMatching(`a-long-shared-prefix-[ab]{0,3}`),
	)
	property.Check(t, func(t *rapid.T) {
		files := rapid.SliceOfN(rapid.SliceOfN(rapid.SliceOfN(word, 1, 8), 0, 30), 0, 3).Draw(t, "files")
		lineEnd := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end")
		splitSize := rapid.Int64Range(1, 600).Draw(t, "split size")
		memory := rapid.SampledFrom([]int{1, 1500, 5000, 1 << 20}).Draw(t, "memory")
		job := concordance(rapid.SampledFrom([]string{"none", "stage", "fold", "sorted"}).Draw(t, "combine"))
		faults := rapid.SliceOfN(rapid.SampledFrom([]string{"", "", "error", "crash", "pause", "slow"}), 1, 7).Draw(t, "faults")
		store := new(countingStore)
		plan := Plan{
			Settings: Settings{Reducers: rapid.IntRange(1, 5).Draw(t, "reducers")},
			Rules:    tracker.Config{Attempts: 4, Silence: silence, BackupAfter: rapid.SampledFrom([]time.Duration{0, silence / 2}).Draw(t, "backups")},
			Workers:  rapid.IntRange(1, 5).Draw(t, "workers"),
			Store:    store,
			Split: func(ctx context.Context, add func(Split) error) (err error) {
				splitter := NewSplitter(ctx, store, Fixed(splitSize), add)
				for i, lines := range files {
					var text []string
					for _, words := range lines {
						text = append(text, strings.Join(words, " "))
					}
					err = errors.Join(err, splitter.Copy(fmt.Sprint(i), strings.NewReader(strings.Join(text, lineEnd)), record.Format{}))
				}
				return splitter.Flush(err)
			},
			Do: func(ctx context.Context, order Order, heartbeat func(float64)) (Result, error) {
				fault := ""
				if order.Number < 4 {
					fault = faults[(3*order.Index+order.Number)%len(faults)]
				}
				return injectFault(ctx, fault, heartbeat, func(ctx context.Context) (Result, error) {
					result, err := (&Worker{Job: job, Store: store, Memory: memory}).Do(ctx, viaJSON(order), heartbeat)
					return viaJSON(result), err
				})
			},
		}
		rapid.SyncTest(t, func(t *rapid.T) {
			output, err := Run(context.Background(), plan)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			err = output.Each(context.Background(), store, memory, func(key, value []byte) error {
				got = append(got, string(AppendLine(nil, key, value)))
				return nil
			})
			want := sequentialConcordance(files)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Fatal(err, diff)
			}
			lines := slices.Concat(files...)
			if c := output.Counters; c.Records != int64(len(lines)) || c.Emitted != int64(len(slices.Concat(lines...))) || c.Results != int64(len(want)) {
				t.Fatalf("an attempt was counted twice or not at all: %+v", c)
			}
			for _, part := range output.Parts {
				store.Remove(context.Background(), part.Blob)
			}
			for name := range store.names.Range {
				t.Fatalf("the blob %s was left behind", name)
			}
		})
	})
}
