// Package results shapes a job's output for people: its largest values, and a table of them.
package results

import (
	"bytes"
	"cmp"
	"container/heap"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
)

// Top chooses the results with the largest values.
type Top struct {
	Count int
	// By, if set, names the field of each value that is compared. Dots lead into inner objects and arrays.
	By string
}

// Of returns an output whose one part has the chosen pairs, largest first. Equal ones keep their
// order. It holds no others in memory, and fails if those take more than memory bytes.
func (t Top) Of(ctx context.Context, store shuffle.Store, output mr.Output, memory int) (mr.Output, error) {
	var best ranking
	seen, held := 0, 0
	err := output.Each(ctx, store, memory/2, func(key, value []byte) (err error) {
		seen++
		pair := ranked{order: seen}
		pair.number, pair.digits, err = t.measure(value)
		if err != nil {
			return fmt.Errorf("--top: the key %q has the value %s, %w", mr.Excerpt(key), mr.Excerpt(mr.AppendJSON(nil, value)), err)
		}
		if len(best) == t.Count {
			if byRank(pair, best[0]) > 0 {
				return nil
			}
			held -= heap.Pop(&best).(ranked).size()
		}
		pair.key, pair.value = bytes.Clone(key), bytes.Clone(value)
		heap.Push(&best, pair)
		held += pair.size()
		if held > memory/2 {
			return fmt.Errorf("--top %d does not fit in half of --memory; ask for fewer, or allow more", t.Count)
		}
		return nil
	})
	if err != nil {
		return output, err
	}
	slices.SortFunc(best, byRank)
	output.Sorted = false
	output.Parts, err = shuffle.WriteRuns(ctx, store, "top", 1, func(_ int, sink shuffle.Sink) error {
		for _, pair := range best {
			if err := sink(pair.key, pair.value); err != nil {
				return err
			}
		}
		return nil
	})
	return output, err
}

// measure finds the number in a value. Text that spells one counts, since commands and CSV give only text.
func (t Top) measure(value []byte) (number float64, digits string, err error) {
	text, isString := mr.Text(value)
	if t.By != "" {
		text = fieldAt(text, t.By)
		if text == nil {
			return 0, "", fmt.Errorf("which has no field %q", t.By)
		}
		text = bytes.Trim(text, `"`)
	}
	digits = string(bytes.TrimSpace(text))
	number, err = strconv.ParseFloat(digits, 64)
	switch {
	case err == nil && !math.IsNaN(number) && !math.IsInf(number, 0):
		return number, digits, nil
	case t.By != "":
		return 0, "", fmt.Errorf("in which %q is no number", t.By)
	case !isString && strings.IndexAny(digits, "{[") == 0:
		return 0, "", errors.New("which is no number; choose its field with --by")
	}
	return 0, "", errors.New("which is no number")
}

// fieldAt returns the JSON at a path, or nil. A name with a dot in it comes before an inner field.
func fieldAt(value []byte, path string) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal(value, &fields) != nil {
		var items []json.RawMessage
		_ = json.Unmarshal(value, &items) // any other value has no fields
		fields = map[string]json.RawMessage{}
		for i, item := range items {
			fields[strconv.Itoa(i)] = item
		}
	}
	if first, rest, nested := strings.Cut(path, "."); nested && fields[path] == nil {
		return fieldAt(fields[first], rest)
	}
	return fields[path]
}

type ranked struct {
	number     float64
	digits     string
	order      int
	key, value []byte
}

func (r ranked) size() int {
	const fixed = 160
	return fixed + len(r.key) + len(r.value) + len(r.digits)
}

// byRank puts the larger first. Long whole numbers may differ only in digits that a float lacks.
func byRank(a, b ranked) int {
	if a.number == b.number && math.Abs(a.number) > mr.MaxExact {
		x, xOK := new(big.Int).SetString(a.digits, 10)
		if y, yOK := new(big.Int).SetString(b.digits, 10); xOK && yOK {
			return cmp.Or(y.Cmp(x), a.order-b.order)
		}
	}
	return cmp.Or(cmp.Compare(b.number, a.number), a.order-b.order)
}

// ranking is a heap with the worst pair first.
type ranking []ranked

func (r ranking) Len() int           { return len(r) }
func (r ranking) Less(i, j int) bool { return byRank(r[i], r[j]) > 0 }
func (r ranking) Swap(i, j int)      { r[i], r[j] = r[j], r[i] }
func (r *ranking) Push(pair any)     { *r = append(*r, pair.(ranked)) }

func (r *ranking) Pop() any {
	last := (*r)[len(*r)-1]
	*r = (*r)[:len(*r)-1]
	return last
}
