package module

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// Params lists the parameters that the program has declared so far.
func (r *Run) Params() []taskfile.Param { return r.params }

func declareParam(r *Run, c realm.Call) goja.Value {
	name := c.Argument(0, "name").Text()
	if i := slices.IndexFunc(r.params, func(p taskfile.Param) bool { return p.Name == name }); i >= 0 {
		return r.Value(r.params[i].Value)
	}
	s := c.Argument(2, "options").Settings("min", "max", "step", "choices")
	p := taskfile.Param{Name: name, Default: asScalar(c.Argument(1, "default")), Min: asBound(s.Get("min")), Max: asBound(s.Get("max")), Step: asBound(s.Get("step"))}
	if s.Get("choices").Given() {
		for _, choice := range s.Get("choices").List() {
			p.Choices = append(p.Choices, asScalar(choice))
		}
	}
	p.Value = p.Default
	if input, ok := r.Options.Params[name]; ok {
		if value, wanted := p.Read(input); wanted == "" {
			p.Value = value
		} else if !r.Options.LenientParams {
			r.Fail(taskfile.Usage, r.Here(), fmt.Sprintf("the parameter %s must be %s, not %q", name, wanted, fmt.Sprint(input)))
		}
	}
	r.params = append(r.params, p)
	return r.Value(p.Value)
}

func asScalar(a realm.Argument) any {
	if goja.IsNumber(a.Value) {
		return a.Number(-math.MaxFloat64, math.MaxFloat64)
	}
	if _, isObject := a.Value.(*goja.Object); !isObject {
		switch value := a.Value.Export().(type) {
		case string, bool:
			return value
		}
	}
	a.Refuse("a number, a string or a boolean")
	return nil
}

func asBound(a realm.Argument) *float64 {
	if !a.Given() {
		return nil
	}
	return new(a.Number(-math.MaxFloat64, math.MaxFloat64))
}

// checkParamNames refuses a parameter that the top level did not declare and no task can.
func (r *Run) checkParamNames() {
	if r.Options.LenientParams || len(r.Options.Params) == 0 {
		return
	}
	var known []string
	for _, p := range r.params {
		known = append(known, p.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Options.Params)) {
		if slices.Contains(known, name) || r.Program.ParamNames[name] {
			continue
		}
		cure := fmt.Sprintf("declare it with `param(%q, …)`", name)
		if len(known) > 0 {
			cure = "it has " + strings.Join(known, ", ")
		}
		r.Fail(taskfile.Usage, nil, fmt.Sprintf("%s has no parameter %q; %s", r.Program.Name(), name, cure))
	}
}
