package taskfile

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Usage is the kind of failure that the inputs of a run cause, and not the program.
const Usage kernel.FailureKind = "invalid"

// Text is a parameter as typed on a command line. It is read as the type of the default.
type Text string

// Param is a call of param(). Default and Value are both float64, string or bool.
type Param struct {
	Name    string   `json:"name"`
	Default any      `json:"default"`
	Value   any      `json:"value"`
	Min     *float64 `json:"min,omitempty"`
	Max     *float64 `json:"max,omitempty"`
	Step    *float64 `json:"step,omitempty"`
	// Choices lists the allowed values, if the file does.
	Choices []any `json:"choices,omitempty"`
}

// Read converts input, or says what was wanted instead.
func (p Param) Read(input any) (value any, wanted string) {
	text := fmt.Sprint(input)
	switch p.Default.(type) {
	case float64:
		n, err := strconv.ParseFloat(text, 64)
		switch {
		case err != nil || math.IsNaN(n) || math.IsInf(n, 0):
			return nil, "a number"
		case p.Min != nil && n < *p.Min:
			return nil, fmt.Sprintf("at least %.15g", *p.Min)
		case p.Max != nil && n > *p.Max:
			return nil, fmt.Sprintf("at most %.15g", *p.Max)
		}
		value = n
	case bool:
		b, err := strconv.ParseBool(text)
		if err != nil {
			return nil, "true or false"
		}
		value = b
	default:
		value = text
	}
	if p.Choices != nil && !slices.Contains(p.Choices, value) {
		return nil, fmt.Sprint("one of ", p.Choices)
	}
	return value, ""
}
