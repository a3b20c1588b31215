package script

import (
	"embed"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

//go:embed types/*.d.ts
var types embed.FS

// Declarations returns hocket.d.ts: the types and documentation of the whole module.
func Declarations() string {
	files, _ := fs.Glob(types, "types/*.d.ts")
	files = slices.DeleteFunc(files, func(file string) bool { return file == "types/hocket.d.ts" })
	var parts []string
	for _, file := range append([]string{"types/hocket.d.ts"}, files...) {
		part, _ := types.ReadFile(file)
		parts = append(parts, string(part))
	}
	return strings.Join(parts, "\n")
}

// definitions makes each export of the hocket module, for a runtime whose program mentions it.
var definitions = map[string]func(*Runtime) goja.Value{}

// define adds a function to the hocket module. A nil result is undefined.
func define(name string, function func(call) goja.Value) {
	definitions[name] = func(r *Runtime) goja.Value { return r.function(name, function) }
}

func (r *Runtime) function(name string, function func(call) goja.Value) goja.Value {
	return r.vm.ToValue(func(c goja.FunctionCall) goja.Value {
		if result := function(call{r, name, c.Arguments}); result != nil {
			return result
		}
		return goja.Undefined()
	})
}

func (r *Runtime) hocket() *goja.Object {
	if r.library == nil {
		r.library = r.vm.NewObject()
		for _, name := range r.program.uses {
			_ = r.library.Set(name, definitions[name](r))
		}
	}
	return r.library
}

// usedDefinitions lists the exports that the program can reach. esbuild passes a module that is
// imported whole through __toESM.
func (p *Program) usedDefinitions() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(definitions)), func(name string) bool {
		return !p.mentions[name] && !p.mentions["__toESM"] && !p.mentions["__reExport"]
	})
}

// class describes how a Go value looks to a task file.
type class[T any] struct {
	name    string
	fields  []field[T]
	methods map[string]func(T, call) goja.Value
}

type field[T any] struct {
	name string
	get  func(T) any
}

// instance is a Go value behind a JavaScript object. Its methods are made when first asked for.
type instance[T any] struct {
	runtime *Runtime
	class   *class[T]
	value   T
	bound   map[string]goja.Value
	// topLevel says that the top level made it, so that each runtime has a copy of its own.
	topLevel bool
}

func (c *class[T]) wrap(r *Runtime, value T) *goja.Object {
	return r.vm.NewDynamicObject(&instance[T]{runtime: r, class: c, value: value, topLevel: r.kernel.Current() == nil})
}

// unwrap gives the T behind value.
func unwrap[T any](value goja.Value) (found T, ok bool) {
	if object, isObject := value.(*goja.Object); isObject && object.ExportType() == reflect.TypeFor[*instance[T]]() {
		return object.Export().(*instance[T]).value, true
	}
	return found, false
}

func is[T any](value goja.Value) bool {
	_, ok := unwrap[T](value)
	return ok
}

// classed is any instance.
type classed interface{ className() string }

func (i *instance[T]) className() string { return i.class.name }

func (i *instance[T]) Get(key string) goja.Value {
	if method := i.bound[key]; method != nil {
		return method
	}
	if method := i.class.methods[key]; method != nil {
		if i.bound == nil {
			i.bound = map[string]goja.Value{}
		}
		i.bound[key] = i.runtime.function(key, func(c call) goja.Value {
			if r := i.runtime; i.topLevel && r.onTopLevelUse != nil && i.Has("name") {
				r.onTopLevelUse(i.class.name, i.Get("name").String())
			}
			return method(i.value, c)
		})
		return i.bound[key]
	}
	for _, f := range i.class.fields {
		if f.name == key {
			return i.runtime.value(f.get(i.value))
		}
	}
	return nil
}

func (i *instance[T]) Keys() []string {
	var keys []string
	for _, f := range i.class.fields {
		keys = append(keys, f.name)
	}
	return keys
}

func (i *instance[T]) Set(key string, _ goja.Value) bool {
	methods := strings.Join(slices.Sorted(maps.Keys(i.class.methods)), ", ")
	if methods != "" {
		methods = "; use its methods: " + methods
	}
	panic(i.runtime.vm.NewTypeError("cannot assign to %s of a %s%s", key, i.class.name, methods))
}

func (i *instance[T]) Has(key string) bool { return i.Get(key) != nil }
func (i *instance[T]) Delete(string) bool  { return false }

// value is an operation's result as JavaScript sees it.
func (r *Runtime) value(result any) goja.Value {
	switch v := result.(type) {
	case nil:
		return goja.Undefined()
	case goja.Value:
		return v
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = r.value(item)
		}
		return r.vm.NewArray(items...)
	case *kernel.Task:
		return taskClass.wrap(r, v)
	case kernel.Selected:
		return r.object("index", v.Index, "value", v.Value)
	case kernel.Listener:
		return listenerClass.wrap(r, v)
	case kernel.Conn:
		return socketClass.wrap(r, v)
	}
	return r.vm.ToValue(result)
}

// object makes a plain object from names and values in turn.
func (r *Runtime) object(pairs ...any) *goja.Object {
	object := r.vm.NewObject()
	for i := 0; i < len(pairs); i += 2 {
		_ = object.DefineDataProperty(pairs[i].(string), r.value(pairs[i+1]), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
	}
	return object
}
