package module

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/record"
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
	builtin              *mr.Builtin
	values               *valueSource
	mapWatch, stageWatch *mr.Watch

	// task is nil except while map runs, and fold unless numbers go to builtin.
	task    *mr.MapTask
	fold    func(key string, number float64) error
	encoded []byte
}

// newJob reads the three functions, which get gives by name. Call it where throwing is allowed.
func (r *Run) newJob(watches *[2]mr.Watch, get func(name string) realm.Argument) (job mr.Job) {
	c := &jobCode{valueCodec: r.newValueCodec(), mapWatch: &watches[0], stageWatch: &watches[1]}
	c.values = newValueSource(c.valueCodec, c.stageWatch)
	c.frame, _ = goja.AssertFunction(r.Must(r.VM.RunString("work => work()")))
	if mapper := get("map"); mapper.Given() {
		c.mapper, job.Map = asJobFunction(mapper), c.mapSplit
		c.lacksEmit = parametersOf(mapper) == 1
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

func parametersOf(function realm.Argument) int64 {
	return function.Value.(*goja.Object).Get("length").ToInteger()
}

var errLeftWork = errors.New("the call left a timer or other work for later, which a job never runs; finish before returning")

// callJob calls one of the job's functions, which gets the limit on steps to itself.
func (c *jobCode) callJob(watch *mr.Watch, function goja.Callable, arguments ...goja.Value) (goja.Value, error) {
	c.Steps %= realm.StepsPerPulse
	idle := c.Program.Async && c.Program.Options.Unguarded && !c.Kernel.Busy()
	watch.Begin()
	result, err := c.Call(function, arguments...)
	watch.Pause()
	if idle && err == nil && c.Kernel.Busy() {
		err = errLeftWork
	}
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
	if strings.Contains(explained.message, "BigInt") && c.Program.Options.Unguarded {
		explained.message += "\n  a whole number of JSON beyond 2^53 is a BigInt, to keep its digits; Number(x) rounds it"
	}
	return explained
}

var errReturnedPairs = errors.New("what map returns is not used; write map(record, emit), and call emit(key, value) for each pair")

func (c *jobCode) mapSplit(task *mr.MapTask) error {
	c.task, c.fold = task, nil
	if c.builtin != nil && task.Reducers > 0 {
		c.fold = c.builtin.FoldInto(task)
	}
	defer func() { c.task, c.fold = nil, nil }()
	var current *record.Reader
	var context goja.Value
	c.mapWatch.Where = func() string { return fmt.Sprintf("%s:%d", current.File(), current.Line()) }
	emit := c.VM.ToValue(c.emit)
	mapRecord := func(reader *record.Reader) error {
		if reader != current {
			current, context = reader, c.contextOf(reader)
		}
		input, err := c.recordOf(reader)
		if err != nil {
			return err
		}
		result, err := c.callJob(c.mapWatch, c.mapper, input, emit, context)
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
// its calls apart, since the watchdog times each outermost one. So does async code, since
// promises settle only when that returns.
func (c *jobCode) withinOneCall(work func() error) (err error) {
	if !c.Program.Options.Unguarded || c.Program.Async {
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
		value, err := c.parseJSON(reader.Text(), func(string) bool { return true })
		return value, c.explain(err)
	case record.CSV:
		return c.row(reader.Format(), reader.Fields()), nil
	}
	return c.VM.ToValue(reader.Text()), nil
}

// row leaves out an empty field that has no name, as comes of a separator at the end of each line.
func (c *jobCode) row(format record.Format, fields []string) goja.Value {
	header := format.Header
	var items []any
	for i, field := range fields {
		if header == nil {
			items = append(items, field)
		} else if header[i] != "" || field != "" {
			items = append(items, format.ColumnName(i), field)
		}
	}
	if header == nil {
		return c.VM.NewArray(items...)
	}
	return c.Object(items...)
}

func (c *jobCode) emit(call goja.FunctionCall) goja.Value {
	if c.task == nil {
		panic(c.VM.NewTypeError("this emit works only inside map; reduce has its own, as its third parameter"))
	}
	key, value := c.keyOf(call.Argument(0)), call.Argument(1)
	if number := call.Argument(0); goja.IsNumber(number) && math.Abs(number.ToFloat()) > mr.MaxExact {
		panic(c.VM.NewTypeError("the key %s is too large to be exact, so different keys may have become one; keep it as text", key))
	}
	folds := c.fold != nil && isFinite(value)
	if !folds {
		c.encodeEmitted(value)
	}
	var err error
	c.mapWatch.Pause()
	if folds {
		err = c.fold(key, value.ToFloat())
	} else {
		err = c.task.Emit(key, c.encoded)
	}
	c.mapWatch.Resume()
	if err != nil {
		c.Throw(err)
	}
	return goja.Undefined()
}

func (c *jobCode) keyOf(key goja.Value) string {
	if !goja.IsString(key) && !isFinite(key) && !goja.IsBigInt(key) {
		c.Argument("emit", "the key", key).Refuse("a string")
	}
	return key.String()
}

func (c *jobCode) encodeEmitted(value goja.Value) {
	c.encoded = c.encode(c.encoded[:0], value)
	if c.fold != nil {
		if err := c.builtin.Check(c.encoded); err != nil {
			c.Throw(kernel.NewError("TypeError", "%v", err))
		}
	}
}
