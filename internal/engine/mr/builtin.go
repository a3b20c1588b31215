package mr

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
)

// Builtin is a combine or reduce that needs no user's code.
type Builtin struct {
	name string
	fold func(a, b float64) float64
	// prefers is what bytes.Compare gives for the string that wins. It is 0 if strings are refused.
	prefers int
}

// Builtins has each [Builtin] by name.
var Builtins = map[string]*Builtin{
	"sum": {"sum", func(a, b float64) float64 { return a + b }, 0},
	"min": {"min", func(a, b float64) float64 { return min(a, b) }, -1},
	"max": {"max", func(a, b float64) float64 { return max(a, b) }, +1},
}

// Check returns an error unless b takes a value.
func (b *Builtin) Check(value []byte) error {
	_, isNumber := Number(value)
	if isNumber && LosesDigits(string(value)) {
		return fmt.Errorf("%q would round %s; emit Number(value) to allow that, or write a function on BigInts", b.name, value)
	}
	if _, isString := Text(value); isNumber || isString && b.prefers != 0 {
		return nil
	}
	takes := "numbers or strings"
	if b.prefers == 0 {
		takes = "numbers"
	}
	return fmt.Errorf("%q takes %s, and got %s; convert the value before emitting it", b.name, takes, Excerpt(AppendJSON(nil, value)))
}

var errOverflow = errors.New("the sum is beyond 1.8e308, the largest number; emit the values in a larger unit")

// FoldInto returns an Emit for numbers that applies b at once, in place of the job's Combine.
func (b *Builtin) FoldInto(m *MapTask) func(key string, number float64) error {
	return foldThrough(m, b.fold, AppendNumber, func(_ *Task, in shuffle.Groups, out shuffle.Sink) error {
		return shuffle.Copy(in, func(key, value []byte) error {
			if string(value) == "null" { // as AppendNumber writes infinity
				return Permanent(fmt.Errorf("combine of the key %q: %w", Excerpt(key), errOverflow))
			}
			return out(key, value)
		})
	})
}

// Stage returns b as the stage of that name.
func (b *Builtin) Stage(name string) Stage { return PerKey(name, b.apply) }

func (b *Builtin) apply(_ []byte, values shuffle.Groups, best []byte) ([]byte, error) {
	total, hasNumber := 0.0, false
	for value, ok := values.NextValue(); ok; value, ok = values.NextValue() {
		number, isNumber := Number(value)
		isNumber = isNumber && (len(value) < exactDigits || !LosesDigits(string(value)))
		if isNumber && hasNumber {
			total = b.fold(total, number)
		} else if isNumber {
			total, hasNumber = number, true
		} else if err := b.Check(value); err != nil {
			return nil, err
		} else if len(best) == 0 || bytes.Compare(value, best) == b.prefers {
			best = append(best[:0], value...)
		}
	}
	if hasNumber && len(best) > 0 {
		return nil, fmt.Errorf("%q cannot compare the number %v with the string %s; emit one kind", b.name, total, Excerpt(AppendJSON(nil, best)))
	}
	if math.IsInf(total, 0) {
		return nil, errOverflow
	}
	if hasNumber {
		return AppendNumber(best, total), nil
	}
	return best, nil
}
