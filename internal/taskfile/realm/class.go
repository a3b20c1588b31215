package realm

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Function offers a Go function to the program.
func (r *Runtime) Function(name string, function func(Call) goja.Value) goja.Value {
	return r.function("", 0, name, function)
}

// function is [Runtime.Function] for a method, of the instance with this key.
func (r *Runtime) function(class string, instance kernel.Key, name string, function func(Call) goja.Value) goja.Value {
	return r.VM.ToValue(func(c goja.FunctionCall) (result goja.Value) {
		if r.memory == nil {
			result = function(Call{r, name, c.Arguments})
		} else {
			result = r.memory.callGo(class, instance, function, Call{r, name, c.Arguments})
		}
		if result == nil {
			return goja.Undefined()
		}
		return result
	})
}

// Class describes how a Go value looks to a task file.
type Class[T any] struct {
	Name    string
	Fields  []Field[T]
	Methods map[string]func(T, Call) goja.Value
}

type Field[T any] struct {
	Name string
	Get  func(T) any
}

// instance is a Go value behind a JavaScript object. Its methods are made when first asked for.
type instance[T any] struct {
	runtime *Runtime
	class   *Class[T]
	value   T
	bound   map[string]goja.Value
	key     kernel.Key
	// topLevel says that the top level made it, so that each runtime has a copy of its own.
	topLevel bool
}

func (c *Class[T]) Wrap(r *Runtime, value T) *goja.Object {
	return r.VM.NewDynamicObject(&instance[T]{runtime: r, class: c, value: value, key: r.memory.newKey(), topLevel: r.Kernel.Current() == nil})
}

// Unwrap gives the T behind value.
func Unwrap[T any](value goja.Value) (found T, ok bool) {
	if object, isObject := value.(*goja.Object); isObject && object.ExportType() == reflect.TypeFor[*instance[T]]() {
		return object.Export().(*instance[T]).value, true
	}
	return found, false
}

func is[T any](value goja.Value) bool {
	_, ok := Unwrap[T](value)
	return ok
}

// classed is any instance.
type classed interface{ className() string }

func (i *instance[T]) className() string { return i.class.Name }

func (i *instance[T]) Get(key string) goja.Value {
	if method := i.bound[key]; method != nil {
		return method
	}
	if method := i.class.Methods[key]; method != nil {
		if i.bound == nil {
			i.bound = map[string]goja.Value{}
		}
		i.bound[key] = i.runtime.function(i.class.Name, i.key, key, func(c Call) goja.Value {
			if r := i.runtime; i.topLevel && r.OnTopLevelUse != nil && i.Has("name") {
				r.OnTopLevelUse(i.class.Name, i.Get("name").String())
			}
			return method(i.value, c)
		})
		return i.bound[key]
	}
	for _, f := range i.class.Fields {
		if f.Name == key {
			if key != "name" && key != "id" {
				i.runtime.memory.unknown() // it may change, as the load of a pool does
			}
			return i.runtime.Value(f.Get(i.value))
		}
	}
	return nil
}

func (i *instance[T]) Keys() []string {
	var keys []string
	for _, f := range i.class.Fields {
		keys = append(keys, f.Name)
	}
	return keys
}

func (i *instance[T]) Set(key string, _ goja.Value) bool {
	methods := strings.Join(slices.Sorted(maps.Keys(i.class.Methods)), ", ")
	if methods != "" {
		methods = "; use its methods: " + methods
	}
	panic(i.runtime.VM.NewTypeError("cannot assign to %s of a %s%s", key, i.class.Name, methods))
}

func (i *instance[T]) Has(key string) bool { return i.Get(key) != nil }
func (i *instance[T]) Delete(string) bool  { return false }

// Value is an operation's result as JavaScript sees it.
func (r *Runtime) Value(result any) goja.Value {
	switch v := result.(type) {
	case nil:
		return goja.Undefined()
	case goja.Value:
		return v
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = r.Value(item)
		}
		return r.memory.fresh(r.VM.NewArray(items...))
	case *kernel.Task:
		return taskClass.Wrap(r, v)
	case kernel.Selected:
		return r.Object("index", v.Index, "value", v.Value)
	}
	return r.VM.ToValue(result)
}

// Object makes a plain object from names and values in turn.
func (r *Runtime) Object(pairs ...any) *goja.Object {
	object := r.VM.NewObject()
	r.memory.fresh(object)
	for i := 0; i < len(pairs); i += 2 {
		_ = object.DefineDataProperty(pairs[i].(string), r.Value(pairs[i+1]), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
	}
	return object
}

var taskClass = &Class[*kernel.Task]{Name: "Task", Fields: []Field[*kernel.Task]{
	{Name: "id", Get: func(t *kernel.Task) any { return t.PublicID() }},
	{Name: "name", Get: func(t *kernel.Task) any { return t.Name() }},
}}
