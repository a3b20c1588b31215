package module

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/record"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// jobCode runs a program's map, combine and reduce as the stages of a job.
type jobCode struct {
	valueCodec
	mapper goja.Callable
	// lacksEmit: map names no parameter after the record.
	lacksEmit bool
	// frame calls its argument from JavaScript: a call straight from Go to Go is none to the engine.
	frame goja.Callable
	// builtin is the combine, if that is "sum", "min" or "max".
	builtin *mr.Builtin
	values  *valueSource

	// task is nil except while map runs, and fold unless numbers go to builtin.
	task    *mr.MapTask
	fold    func(key string, number float64) error
	encoded []byte
}

// newJob reads the three functions, which get gives by name. Call it where throwing is allowed.
func (r *Run) newJob(get func(name string) realm.Argument) (job mr.Job) {
	c := &jobCode{valueCodec: r.newValueCodec()}
	c.values = newValueSource(c.valueCodec)
	c.frame, _ = goja.AssertFunction(r.Must(r.VM.RunString("work => work()")))
	if mapper := get("map"); mapper.Given() {
		c.mapper, job.Map = asJobFunction(mapper), c.mapSplit
		c.lacksEmit = mapper.Value.(*goja.Object).Get("length").ToInteger() == 1
	}
	job.Combine, c.builtin = c.stage(get("combine"))
	job.Reduce, _ = c.stage(get("reduce"))
	return job
}

func asJobFunction(a realm.Argument) goja.Callable {
	function := a.Callable()
	if a.Value.(*goja.Object).GetSymbol(goja.SymToStringTag) != nil {
		a.Refuse("a plain function, which neither yields nor awaits")
	}
	return function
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
	function := asJobFunction(a)
	perKey := mr.PerKey(a.Label, func(key []byte, values shuffle.Groups, out []byte) ([]byte, error) {
		// combine may run in the middle of an emit.
		defer func(task *mr.MapTask) { c.task = task }(c.task)
		c.task = nil
		result, err := c.callJob(function, c.VM.ToValue(string(key)), c.values.open(values))
		if err == nil && !goja.IsUndefined(result) {
			return c.encodeResult(out, result)
		} else if err == nil && a.Label == "combine" {
			err = errors.New("it returned nothing; return one value, of the kind that map emits")
		}
		return nil, err
	})
	return func(task *mr.Task, in shuffle.Groups, out shuffle.Sink) error {
		return c.withinOneCall(func() error { return perKey(task, in, out) })
	}, nil
}

func (c *jobCode) encodeResult(out []byte, result goja.Value) (_ []byte, err error) {
	if goja.IsString(result) || isFinite(result) {
		return c.encode(out, result), nil
	}
	_, err = c.Try(func() goja.Value {
		out = c.encode(out, result)
		return nil
	})
	return out, c.explain(err)
}

// callJob calls one of the job's functions, which gets the limit on steps to itself.
func (c *jobCode) callJob(function goja.Callable, arguments ...goja.Value) (goja.Value, error) {
	c.Steps %= realm.StepsPerPulse
	result, err := c.Call(function, arguments...)
	return result, c.explain(err)
}

// jobError is an exception of the job's code. Its words are fixed at once, since it may be read
// on another goroutine than the runtime's.
type jobError struct {
	message string
	place   *kernel.Place
	cause   *realm.Thrown
}

func (e *jobError) Error() string        { return e.message }
func (e *jobError) Place() *kernel.Place { return e.place }

func (c *jobCode) explain(err error) error {
	exception, ok := errors.AsType[*realm.Thrown](err)
	if !ok {
		return mr.Permanent(err)
	}
	explained := &jobError{exception.Error(), exception.Place(), exception}
	if line := strings.TrimSpace(c.Program.Line(explained.place)); line != "" && c.Program.Options.Unguarded {
		explained.message += fmt.Sprintf("\n  at %v: %s", explained.place, taskfile.Clip(line, 120))
	}
	return explained
}

var errReturnedPairs = errors.New("what map returns is not used; write map(record, emit), and call emit(key, value) for each pair")

func (c *jobCode) mapSplit(task *mr.MapTask) error {
	if c.task, c.fold = task, nil; c.builtin != nil && task.Reducers > 0 {
		c.fold = mr.Fold(task, c.builtin.Fold, mr.AppendNumber)
	}
	defer func() { c.task, c.fold = nil, nil }()
	var current *record.Reader
	var context goja.Value
	emit := c.VM.ToValue(c.emit)
	mapRecord := func(reader *record.Reader) error {
		if reader != current {
			current, context = reader, c.contextOf(reader)
		}
		input, err := c.recordOf(reader)
		if err != nil {
			return err
		}
		result, err := c.callJob(c.mapper, input, emit, context)
		if err != nil && task.Counters.Skipped == 0 {
			c.addRecord(err, reader)
		}
		if _, isObject := result.(*goja.Object); isObject && c.lacksEmit && task.Counters.Emitted == 0 {
			return mr.Permanent(errReturnedPairs)
		}
		return err
	}
	return c.withinOneCall(func() error { return task.Records(mapRecord) })
}

// withinOneCall runs work that calls JavaScript many times. The engine frees its stack whenever the
// outermost call returns, and would otherwise grow it anew for each record. A simulated job keeps
// its calls apart, since the watchdog times each outermost one.
func (c *jobCode) withinOneCall(work func() error) (err error) {
	if !c.Program.Options.Unguarded {
		return work()
	}
	_, outer := c.Call(c.frame, c.VM.ToValue(func(goja.FunctionCall) goja.Value { err = work(); return nil }))
	return cmp.Or(err, mr.Permanent(outer))
}

// addRecord shows what map was given when it threw. It reads the record anew, as map may have changed it.
func (c *jobCode) addRecord(err error, reader *record.Reader) {
	if failure, ok := errors.AsType[*jobError](err); ok && c.Program.Options.Unguarded {
		if input, err := c.recordOf(reader); err == nil {
			failure.message += "\n  given " + c.Show(input)
		}
	}
}

func (c *jobCode) contextOf(reader *record.Reader) goja.Value {
	context := c.Object("file", reader.File())
	lineNumber := c.VM.ToValue(func(goja.FunctionCall) goja.Value { return c.VM.ToValue(reader.Line()) })
	_ = context.DefineAccessorProperty("lineNumber", lineNumber, nil, goja.FLAG_FALSE, goja.FLAG_TRUE)
	return context
}

// recordOf gives a line as a string, a row as an object or an array, and JSON as its value.
func (c *jobCode) recordOf(reader *record.Reader) (goja.Value, error) {
	if !utf8.ValidString(reader.Text()) {
		return nil, errors.New("the text is not UTF-8; if it is text at all, name its encoding, as in --encoding windows-1252")
	}
	switch reader.Kind() {
	case record.JSON:
		if compile.TooDeep(reader.Text(), realm.MaxJSONDepth) > 0 {
			return nil, realm.ErrTooDeep
		}
		return c.callJob(c.parse, c.VM.ToValue(reader.Text()))
	case record.CSV:
		return c.row(reader.Format().Header, reader.Fields()), nil
	}
	return c.VM.ToValue(reader.Text()), nil
}

// row leaves out an empty field that has no name, as comes of a separator at the end of each line.
func (c *jobCode) row(header, fields []string) goja.Value {
	var items []any
	for i, field := range fields {
		if header == nil {
			items = append(items, field)
		} else if header[i] != "" || field != "" {
			items = append(items, header[i], field)
		}
	}
	if header == nil {
		return c.VM.NewArray(items...)
	}
	return c.Object(items...)
}

func (c *jobCode) emit(call goja.FunctionCall) goja.Value {
	key, value := call.Argument(0), call.Argument(1)
	if c.task == nil {
		panic(c.VM.NewTypeError("emit works only inside map; combine and reduce return their value"))
	}
	if !goja.IsString(key) && !isFinite(key) {
		c.Argument("emit", "the key", key).Refuse("a string")
	}
	var err error
	if c.fold != nil && isFinite(value) {
		err = c.fold(key.String(), value.ToFloat())
	} else {
		err = c.emitEncoded(key.String(), value)
	}
	if err != nil {
		c.Throw(err)
	}
	return goja.Undefined()
}

func (c *jobCode) emitEncoded(key string, value goja.Value) error {
	c.encoded = c.encode(c.encoded[:0], value)
	if c.fold != nil {
		if err := c.builtin.Check(c.encoded); err != nil {
			return kernel.NewError("TypeError", "%v", err)
		}
	}
	return c.task.Emit(key, c.encoded)
}

// ExportedJob gives the job made of the file's map, combine and reduce, less those named in without.
// Its Map is nil if the file has none. The job belongs to the runtime's goroutine.
func (r *Run) ExportedJob(without ...string) (job mr.Job, err error) {
	if r.Failure() != nil {
		return job, r.Failure()
	}
	r.speedUpText()
	_, err = r.Try(func() goja.Value {
		job = r.newJob(func(name string) realm.Argument {
			a := r.Argument(r.Program.Name(), name, goja.Undefined())
			if !slices.Contains(without, name) {
				a.Value = r.exportedStage(name)
			}
			return a
		})
		return nil
	})
	if err != nil {
		return job, &kernel.Failure{Kind: taskfile.Usage, Message: strings.TrimPrefix(err.Error(), "TypeError: ")}
	}
	return job, nil
}

// hadoopNames are what the functions are called elsewhere. Overlooking one would give a wrong result.
var hadoopNames = map[string]string{"map": "mapper", "combine": "combiner", "reduce": "reducer"}

func (r *Run) exportedStage(name string) goja.Value {
	stage := r.Exported(name)
	if stage == nil && r.Exported(hadoopNames[name]) != nil {
		panic(r.VM.NewTypeError("%s exports %s; name it %s", r.Program.Name(), hadoopNames[name], name))
	}
	return stage
}
