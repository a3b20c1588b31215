package mapreduce_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/hocket-dev/hocket/core/mapreduce"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func collect[V any](_ string, values iter.Seq[V]) ([]V, error) { return slices.Collect(values), nil }

func run[V, R any](ctx context.Context, job mapreduce.Job[V, R], text string) (map[string]R, error) {
	results := map[string]R{}
	inputs := []mapreduce.Input{{Name: "in.txt", Text: strings.NewReader(text)}}
	return results, job.Run(ctx, mapreduce.Options{Workers: 3, Memory: 30_000}, inputs, func(key string, value R) error {
		results[key] = value
		return nil
	})
}

func survives[V any](t *testing.T, values ...V) {
	t.Helper()
	got, err := run(t.Context(), mapreduce.Job[V, []V]{Reduce: collect[V], Map: func(file, _ string, emit func(string, V)) error {
		for _, value := range values {
			emit(file, value)
		}
		return nil
	}}, "line")
	if diff := cmp.Diff(map[string][]V{"in.txt": values}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestValuesArriveWholeAndInOrder(t *testing.T) {
	type name string
	survives(t, 3, -1, math.MaxInt)
	survives[int64](t, math.MinInt64)
	survives(t, "", `"quoted"`, "two\nlines")
	survives[name](t, `"quoted"`)
	survives[any](t, "text", 1.5, nil, []any{true})
	survives(t, struct{ Mean float64 }{0.1})
	survives(t, struct{}{})
	survives(t, time.Unix(1, 0).UTC())
	type tree struct{ Children []tree }
	survives(t, tree{[]tree{{}}})
}

func TestAStructThatJSONWouldEmptyIsRefused(t *testing.T) {
	type tally struct{ count int }
	_, err := run(t.Context(), mapreduce.Job[[]tally, [][]tally]{Reduce: collect[[]tally], Map: func(_, line string, emit func(string, []tally)) error {
		emit(line, []tally{{count: 1}})
		return nil
	}}, "line")
	if err == nil || !strings.Contains(err.Error(), "keeps nothing of mapreduce_test.tally") {
		t.Errorf("got %v", err)
	}
}

func TestCombineKeepsTheOrder(t *testing.T) {
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&text, i)
	}
	got, err := run(t.Context(), mapreduce.Job[string, string]{
		Map:     func(_, line string, emit func(string, string)) error { emit("all", line+"\n"); return nil },
		Combine: func(a, b string) string { return a + b },
		Reduce: func(_ string, parts iter.Seq[string]) (string, error) {
			return strings.Join(slices.Collect(parts), ""), nil
		},
	}, text.String())
	if err != nil || got["all"] != text.String() {
		t.Errorf("got %.40q, %v", got["all"], err)
	}
}

func TestFilesAndStreamsAreReadAlike(t *testing.T) {
	text := strings.Repeat("a line of some length\n", 30_000)
	begun := strings.NewReader("header\n" + text)
	_, _ = begun.Seek(7, io.SeekStart)
	inputs := []mapreduce.Input{
		{Name: "a", Text: begun}, {Name: "a", Text: strings.NewReader("other")},
		{Name: "b", Text: bytes.NewBufferString(text)}, {Name: "c", Text: strings.NewReader("")},
	}
	job := mapreduce.Job[int, int]{
		Map:     func(file, line string, emit func(string, int)) error { emit(file+": "+line, 1); return nil },
		Combine: func(a, b int) int { return a + b },
		Reduce: func(_ string, counts iter.Seq[int]) (total int, _ error) {
			for count := range counts {
				total += count
			}
			return total, nil
		},
	}
	var got []string
	err := job.Run(t.Context(), mapreduce.Options{}, inputs, func(key string, count int) error {
		got = append(got, fmt.Sprint(key, " ", count))
		return nil
	})
	if diff := cmp.Diff([]string{"a: a line of some length 30000", "a: other 1", "b: a line of some length 30000"}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestFailuresNameTheirPlace(t *testing.T) {
	broken := errors.New("broken")
	ctx, cancel := context.WithCancel(t.Context())
	job := mapreduce.Job[float64, int]{
		Map: func(_, line string, emit func(string, float64)) error {
			switch line {
			case "error":
				return broken
			case "panic":
				panic("boom")
			case "nan":
				emit(line, math.NaN())
			case "cancel":
				cancel()
			}
			emit(line, 1)
			return nil
		},
		Combine: func(a, b float64) float64 { return a + b },
		Reduce:  func(string, iter.Seq[float64]) (int, error) { return 0, broken },
	}
	for _, test := range [][2]string{
		{strings.Repeat("ok\n", 100_000) + "error", "in.txt:100001: broken"},
		{"ok\npanic", "in.txt:2: panic: boom"},
		{"nan", "json: unsupported value: NaN"},
		{"ok", `reduce of the key "ok": broken`},
		{"cancel", "context canceled"},
	} {
		_, err := run(ctx, job, test[0])
		if err == nil || !strings.HasPrefix(err.Error(), test[1]) || errors.Is(err, broken) != strings.HasSuffix(test[1], "broken") {
			t.Errorf("got %v, want %s", err, test[1])
		}
	}
}
