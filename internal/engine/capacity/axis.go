package capacity

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

const maxPoints = 10_000

// Axis is a parameter with the values to try: float64, string or bool.
type Axis struct {
	Name   string `json:"name"`
	Values []any  `json:"values"`
}

// ParseAxis reads the values of a parameter whose default is like. They are a list with commas. For
// a number, an item may be a range that includes both ends: 1..16, 0..1:0.25, or 1..64:x2.
func ParseAxis(name, text string, like any) (Axis, error) {
	axis := Axis{Name: name}
	seen := map[any]bool{}
	for item := range strings.SplitSeq(text, ",") {
		values, err := parseItem(strings.TrimSpace(item), like)
		if err != nil {
			return axis, fmt.Errorf("%s=%s: %w", name, text, err)
		}
		for _, value := range values {
			if !seen[value] {
				seen[value] = true
				axis.Values = append(axis.Values, value)
			}
		}
		if len(axis.Values) > maxPoints {
			return axis, fmt.Errorf("%s=%s: a sweep takes at most %d settings; use a step, as in 1..100000:x2 or 0..100000:5000", name, text, maxPoints)
		}
	}
	return axis, nil
}

func parseItem(item string, like any) ([]any, error) {
	switch like.(type) {
	case string:
		return []any{item}, nil
	case bool:
		if item != "true" && item != "false" {
			return nil, fmt.Errorf("%q is neither true nor false", item)
		}
		return []any{item == "true"}, nil
	}
	from, rest, isRange := strings.Cut(item, "..")
	if !isRange {
		rest = from
	}
	to, step, hasStep := strings.Cut(rest, ":")
	if !hasStep {
		step = "1"
	}
	step, geometric := strings.CutPrefix(step, "x")
	var numbers [3]float64
	for i, text := range []string{from, to, step} {
		number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return nil, fmt.Errorf("%q is not a number or a range; write 8, 1..16, 0..100:25 or 1..64:x2, with commas between", item)
		}
		numbers[i] = number
	}
	return expand(numbers[0], numbers[1], numbers[2], geometric)
}

// expand stops just past maxPoints.
func expand(from, to, step float64, geometric bool) ([]any, error) {
	switch {
	case from > to:
		return nil, fmt.Errorf("the range runs backwards; write %s..%s", FormatValue(to), FormatValue(from))
	case geometric && (step <= 1 || from <= 0):
		return nil, errors.New("a range that multiplies needs a start above 0 and a factor above 1")
	case step <= 0:
		return nil, errors.New("the step must be above 0")
	}
	values := []any{from}
	for value := from; len(values) <= maxPoints; {
		value *= step
		if !geometric {
			value = from + float64(float64(len(values))*step)
		}
		// Fifteen digits make 0.1 + 0.2 the 0.3 that was meant.
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 15, 64), 64)
		if rounded > to || from == to {
			break
		}
		values = append(values, rounded)
	}
	return values, nil
}

// FormatValue writes a parameter's value as it is typed.
func FormatValue(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// grid lists every setting. The axis named fastest changes from each to the next.
func grid(axes []Axis, fastest string) ([]map[string]any, error) {
	axes = slices.Clone(axes)
	if i := slices.IndexFunc(axes, func(a Axis) bool { return a.Name == fastest }); i >= 0 {
		axis := axes[i]
		axes = append(slices.Delete(axes, i, i+1), axis)
	}
	settings := []map[string]any{{}}
	for _, axis := range axes {
		if _, twice := settings[0][axis.Name]; twice {
			return nil, fmt.Errorf("%s is given twice; put its values in one list, as in %[1]s=1,2,4", axis.Name)
		}
		if len(settings)*len(axis.Values) > maxPoints {
			return nil, fmt.Errorf("the grid has more than %d settings; use fewer values, or steps as in 1..64:x2", maxPoints)
		}
		var longer []map[string]any
		for _, setting := range settings {
			for _, value := range axis.Values {
				next := maps.Clone(setting)
				next[axis.Name] = value
				longer = append(longer, next)
			}
		}
		settings = longer
	}
	return settings, nil
}
