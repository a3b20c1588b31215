package realm

import (
	"slices"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// MaxJSONDepth keeps JSON's recursion within the stack of WebAssembly.
const MaxJSONDepth = 200

// ErrTooDeep is the error of JSON that is beyond [MaxJSONDepth].
var ErrTooDeep = kernel.NewError("RangeError", "JSON may nest at most %d deep; flatten the value", MaxJSONDepth)

func (r *Runtime) guardJSON(json *goja.Object) {
	r.wrap(json, "parse", checked(func(r *Runtime, c goja.FunctionCall) {
		if _, isSymbol := c.Argument(0).(*goja.Symbol); !isSymbol && compile.TooDeep(c.Argument(0).String(), MaxJSONDepth) > 0 {
			r.Throw(ErrTooDeep)
		}
	}))
	var walk jsonWalk
	replacer := r.VM.ToValue(func(c goja.FunctionCall) goja.Value { return walk.visit(r, c) })
	r.wrap(json, "stringify", func(r *Runtime, original native, c goja.FunctionCall) goja.Value {
		defer func(outer jsonWalk) { walk = outer }(walk) // toJSON may call stringify
		walk = jsonWalk{}
		if given, ok := c.Argument(1).(*goja.Object); ok && given.ClassName() == "Array" {
			walk.keys = r.listedKeys(given)
		} else {
			walk.replacer, _ = goja.AssertFunction(c.Argument(1))
		}
		return original(goja.FunctionCall{Arguments: []goja.Value{c.Argument(0), replacer, c.Argument(2)}})
	})
}

// jsonWalk follows one call of stringify as its replacer, so that nothing is read twice.
type jsonWalk struct {
	// replacer and keys are the two forms of the program's own.
	replacer goja.Callable
	keys     []string
	// path has the objects that are being written, and originals what they stand for if there are keys.
	path, originals []*goja.Object
	values          int
}

func (w *jsonWalk) visit(r *Runtime, c goja.FunctionCall) goja.Value {
	value := c.Arguments[1]
	if w.replacer != nil {
		value = r.Must(w.replacer(c.This, c.Arguments...))
	}
	w.values++
	r.checkItems(float64(w.values))
	object, ok := value.(*goja.Object)
	if !ok {
		return value
	}
	r.memory.scan(object)
	for len(w.path) > 0 && w.path[len(w.path)-1] != c.This {
		w.path = w.path[:len(w.path)-1]
	}
	if len(w.path) == MaxJSONDepth {
		r.Throw(ErrTooDeep)
	} else if object.ClassName() == "Array" {
		r.checkItems(lengthOf(object))
	}
	if w.keys != nil {
		w.originals = w.originals[:len(w.path)]
		if slices.Contains(w.originals, object) {
			r.Throw(kernel.NewError("TypeError", "Converting circular structure to JSON"))
		}
		w.originals = append(w.originals, object)
		if object.ClassName() == "Object" || object.ClassName() == "Error" {
			object = r.VM.NewDynamicObject(&withKeys{object.Get, w.keys})
		}
	}
	w.path = append(w.path, object)
	return object
}

func (r *Runtime) listedKeys(list *goja.Object) []string {
	r.checkItems(lengthOf(list))
	keys, seen := []string{}, map[string]bool{}
	r.VM.ForOf(list, func(key goja.Value) bool {
		if (goja.IsString(key) || goja.IsNumber(key)) && !seen[key.String()] {
			keys, seen[key.String()] = append(keys, key.String()), true
		}
		return true
	})
	return keys
}

// withKeys shows an object with only these properties.
type withKeys struct {
	lookUp
	keys []string
}

func (w withKeys) Keys() []string { return w.keys }
