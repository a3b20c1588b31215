package script

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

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

// Params lists the parameters that the program has declared so far.
func (r *Runtime) Params() []Param { return r.params }

func init() { define("param", declareParam) }

func declareParam(c call) goja.Value {
	r, name := c.runtime, c.argument(0, "name").text()
	if i := slices.IndexFunc(r.params, func(p Param) bool { return p.Name == name }); i >= 0 {
		return r.value(r.params[i].Value)
	}
	s := c.argument(2, "options").settings("min", "max", "step", "choices")
	p := Param{Name: name, Default: c.argument(1, "default").scalar(), Min: s.get("min").bound(), Max: s.get("max").bound(), Step: s.get("step").bound()}
	if s.get("choices").given() {
		for _, choice := range s.get("choices").list() {
			p.Choices = append(p.Choices, choice.scalar())
		}
	}
	p.Value = p.Default
	if input, ok := r.options.Params[name]; ok {
		if value, wanted := p.read(input); wanted == "" {
			p.Value = value
		} else if !r.options.LenientParams {
			r.fail(Usage, r.here(), fmt.Sprintf("the parameter %s must be %s, not %q", name, wanted, fmt.Sprint(input)))
		}
	}
	r.params = append(r.params, p)
	return r.value(p.Value)
}

// read converts input, or says what was wanted instead.
func (p Param) read(input any) (value any, wanted string) {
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

func (a argument) scalar() any {
	if goja.IsNumber(a.value) {
		return a.number(-math.MaxFloat64, math.MaxFloat64)
	}
	if _, isObject := a.value.(*goja.Object); !isObject {
		switch value := a.value.Export().(type) {
		case string, bool:
			return value
		}
	}
	a.refuse("a number, a string or a boolean")
	return nil
}

func (a argument) bound() *float64 {
	if !a.given() {
		return nil
	}
	return new(a.number(-math.MaxFloat64, math.MaxFloat64))
}

// checkParamNames refuses a parameter that the top level did not declare and no task can.
func (r *Runtime) checkParamNames() {
	if r.options.LenientParams || len(r.options.Params) == 0 {
		return
	}
	var known []string
	for _, p := range r.params {
		known = append(known, p.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(r.options.Params)) {
		if slices.Contains(known, name) || r.program.paramNames[name] {
			continue
		}
		cure := fmt.Sprintf("declare it with `param(%q, …)`", name)
		if len(known) > 0 {
			cure = "it has " + strings.Join(known, ", ")
		}
		r.fail(Usage, nil, fmt.Sprintf("%s has no parameter %q; %s", r.program.Name(), name, cure))
	}
}
