package module

import (
	"errors"
	"math"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// valueCodec converts between JavaScript values and the bytes that travel between stages.
type valueCodec struct {
	*Run
	parse, stringify goja.Callable
	checker          goja.Value
}

func (r *Run) newValueCodec() valueCodec {
	json := r.Builtin("JSON")
	c := valueCodec{Run: r, parse: r.Method(json, "parse"), stringify: r.Method(json, "stringify")}
	c.checker = r.VM.ToValue(c.checkPart)
	return c
}

func isFinite(value goja.Value) bool {
	return goja.IsNumber(value) && math.Abs(value.ToFloat()) <= math.MaxFloat64
}

// encode copies a value as JSON. It throws at what JSON would silently turn into null or {}.
func (c valueCodec) encode(out []byte, value goja.Value) []byte {
	switch {
	case goja.IsString(value):
		return mr.AppendString(out, value.String())
	case isFinite(value):
		return mr.AppendNumber(out, value.ToFloat())
	case goja.IsUndefined(value):
		return out
	}
	text, err := c.stringify(goja.Undefined(), value)
	_, threw := errors.AsType[*goja.Exception](err) // perhaps at a BigInt
	if threw {
		text, err = c.stringify(goja.Undefined(), value, c.checker)
	}
	if goja.IsUndefined(c.Must(text, err)) {
		c.refuseValue(value)
	}
	json := text.String()
	if threw {
		json = markedBigInt().ReplaceAllString(json, "$1")
	} else if strings.Contains(json, "null") || strings.Contains(json, "{}") {
		c.Must(c.stringify(goja.Undefined(), value, c.checker))
	}
	if strings.HasPrefix(json, `"`) { // as from a Date
		return mr.AppendString(out, c.Must(c.parse(goja.Undefined(), text)).String())
	}
	return append(out, json...)
}

// checkPart is a replacer for JSON.stringify, which calls it for a value and all that is in it.
func (c valueCodec) checkPart(call goja.FunctionCall) goja.Value {
	part := call.Argument(1)
	if goja.IsBigInt(part) {
		return c.VM.ToValue(bigMark() + part.String())
	}
	_, isObject := part.(*goja.Object)
	if goja.IsNumber(part) && !isFinite(part) ||
		isObject && !realm.Faithful(part) && c.Must(c.stringify(goja.Undefined(), part)).String() == "{}" {
		c.refuseValue(part)
	}
	return part
}

func (c valueCodec) refuseValue(value goja.Value) {
	panic(c.VM.NewTypeError("a value must be JSON, and %s is not; use a finite number, a string, an array or a plain object", c.Show(value)))
}

// decode is the reverse of encode. It may throw.
func (c valueCodec) decode(value []byte) goja.Value {
	if number, ok := mr.Number(value); ok && math.Abs(number) <= mr.MaxExact {
		return c.VM.ToValue(number)
	}
	text, isString := mr.Text(value)
	if isString {
		return c.VM.ToValue(string(text))
	} else if len(text) == 0 {
		return goja.Undefined()
	}
	// A large float is written as a whole number too, and must come back as a float.
	decoded, err := c.parseJSON(string(text), mr.LosesDigits)
	if err != nil {
		c.Throw(err)
	}
	return decoded
}

// valueSource is the iterable that combine and reduce get. It reads values as they are asked for,
// so a key may have more of them than fit in memory.
type valueSource struct {
	valueCodec
	iterable *goja.Object
	groups   shuffle.Groups
	started  bool
	read     int64
	watch    *mr.Watch
}

// What people reach for when they take the iterable for an array.
var arrayMembers = strings.Fields(`0 length size at concat every filter find flat flatMap forEach includes
	indexOf join map reduce slice some sort toSorted toJSON`)

func newValueSource(c valueCodec, watch *mr.Watch) *valueSource {
	s := &valueSource{valueCodec: c, watch: watch, iterable: c.VM.NewObject()}
	iterator := c.Object("next", s.next)
	_ = iterator.SetSymbol(goja.SymIterator, func(goja.FunctionCall) goja.Value { return iterator })
	_ = s.iterable.SetSymbol(goja.SymIterator, func(goja.FunctionCall) goja.Value {
		if s.started {
			panic(c.VM.NewTypeError("the values can be read only once; copy them first, as in `const all = [...values]`"))
		}
		s.started = true
		return iterator
	})
	for _, member := range arrayMembers {
		refuse := c.VM.ToValue(func(goja.FunctionCall) goja.Value {
			panic(c.VM.NewTypeError("the values are an iterable, not an array; loop with `for (const value of values)`, or copy them with `[...values]`"))
		})
		_ = s.iterable.DefineAccessorProperty(member, refuse, nil, goja.FLAG_FALSE, goja.FLAG_FALSE)
	}
	return s
}

// open points the iterable at the values of the current key.
func (s *valueSource) open(groups shuffle.Groups) goja.Value {
	s.groups, s.started, s.read = groups, false, 0
	s.watch.Read(0)
	return s.iterable
}

func (s *valueSource) next(goja.FunctionCall) goja.Value {
	s.watch.Pause()
	value, ok := s.groups.NextValue()
	s.watch.Resume()
	if ok {
		s.read++
		s.watch.Read(s.read)
		return s.Object("value", s.decode(value), "done", false)
	}
	return s.Object("value", nil, "done", true)
}
