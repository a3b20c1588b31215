package module

import (
	"errors"
	"fmt"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// stageCode calls a program's combine or reduce for each key.
type stageCode struct {
	*jobCode
	name     string
	function goja.Callable
	// arguments are the key, the values and, if the function takes it, emit.
	arguments []goja.Value

	// out is nil except while reduce runs. outErr is no fault of its code, so no catch may hide it.
	out     shuffle.Sink
	outErr  error
	emitted bool
	row     []byte
}

func (c *jobCode) stage(a realm.Argument) (mr.Stage, *mr.Builtin) {
	if !a.Given() {
		return nil, nil
	}
	if _, isFunction := goja.AssertFunction(a.Value); !isFunction {
		if !goja.IsString(a.Value) || mr.Builtins[a.Value.String()] == nil {
			a.Refuse(`a function, "sum", "min" or "max"`)
		}
		builtin := mr.Builtins[a.Value.String()]
		return builtin.Stage(a.Label), builtin
	}
	s := &stageCode{jobCode: c, name: a.Label, function: asJobFunction(a), arguments: make([]goja.Value, 2)}
	// A wrapper, as in (...args) => f(...args), names no parameter at all.
	if named := parametersOf(a); named == 1 || named == 2 {
		return s.run, nil
	}
	s.arguments = append(s.arguments, c.VM.ToValue(s.emit))
	if s.name == "combine" {
		return s.run, nil
	}
	return mr.Sorted(s.run), nil // it may emit any key
}

func (s *stageCode) run(task *mr.Task, in shuffle.Groups, out shuffle.Sink) error {
	if s.name == "reduce" {
		s.out, s.outErr = out, nil
		defer func() { s.out = nil }()
	}
	// combine may run in the middle of an emit of map.
	defer func(task *mr.MapTask) { s.task = task }(s.task)
	s.task = nil
	s.stageWatch.Where = func() string {
		return fmt.Sprintf("%s of the key %q", s.name, mr.Excerpt([]byte(s.arguments[0].String())))
	}
	return s.withinOneCall(func() error { return mr.PerKey(s.name, s.call)(task, in, out) })
}

func (s *stageCode) call(key []byte, values shuffle.Groups, out []byte) ([]byte, error) {
	s.arguments[0], s.arguments[1], s.emitted = s.VM.ToValue(string(key)), s.values.open(values), false
	result, err := s.callJob(s.stageWatch, s.function, s.arguments...)
	switch {
	case s.outErr != nil:
		return nil, s.outErr
	case err != nil:
		return nil, err
	case !goja.IsUndefined(result) && s.emitted:
		return nil, errors.New("it both emitted and returned a value; emit every row, and return nothing")
	case !goja.IsUndefined(result):
		return s.encodeResult(out, result)
	case s.name == "combine":
		return nil, errors.New("it returned nothing; return one value, of the kind that map emits")
	}
	return nil, nil
}

func (s *stageCode) encodeResult(out []byte, result goja.Value) (_ []byte, err error) {
	if goja.IsString(result) || isFinite(result) {
		return s.encode(out, result), nil
	}
	_, err = s.Try(func() goja.Value {
		out = s.encode(out, result)
		return nil
	})
	return out, s.explain(err)
}

func (s *stageCode) emit(call goja.FunctionCall) goja.Value {
	if s.out == nil {
		panic(s.VM.NewTypeError("only map and reduce can emit; combine returns its one value"))
	}
	key := s.keyOf(call.Argument(0))
	s.row, s.emitted = s.encode(s.row[:0], call.Argument(1)), true
	s.stageWatch.Pause()
	if s.outErr == nil {
		s.outErr = s.out([]byte(key), s.row)
	}
	s.stageWatch.Resume()
	if s.outErr != nil {
		s.Throw(s.outErr)
	}
	return goja.Undefined()
}
