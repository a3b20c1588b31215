package script

import (
	"bytes"
	"math"
	"math/big"
	"reflect"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/simpool"
)

const (
	defaultConnections = 8
	defaultQueryMillis = 1
)

// Database is the service that makes query real. Without one, queries are simulated.
type Database interface {
	// Query runs one statement and gives [Rows]. Each of args is nil, a bool, an int64, a float64, a
	// string or a []byte.
	Query(statement string, args []any) *kernel.Op
}

// Rows is the result of a statement. Its values have the same types as the arguments.
type Rows struct {
	Columns []string
	Values  [][]any
}

// ownConnections serves the simulated queries that belong to no load test.
type ownConnections struct{ *simpool.Resources }

func init() { define("query", query) }

func query(c call) goja.Value {
	r, statement := c.runtime, c.argument(0, "sql").text()
	var args []any
	if c.argument(1, "args").given() {
		for _, arg := range c.argument(1, "args").list() {
			args = append(args, arg.bindable())
		}
	}
	simulate := c.argument(2, "options").settings("simulate").get("simulate").settings("ms", "rows")
	if database, ok := service[Database](r); ok {
		return c.operation(kernel.AndThen(database.Query(statement, args), func(_ *kernel.Task, rows any) *kernel.Op {
			return kernel.Done(r.rows(rows.(Rows)), nil)
		}))
	}
	hold, rows := kernel.Sleep(simulate.get("ms").or(defaultQueryMillis).duration()), simulate.get("rows").or([]any{})
	if object, ok := rows.value.(*goja.Object); !ok || object.ClassName() != "Array" {
		rows.refuse("an array")
	}
	return c.operation(kernel.Lazy(func(t *kernel.Task) *kernel.Op {
		held := r.connections(t).With(func(int) *kernel.Op { return hold })
		return kernel.AndThen(held, func(*kernel.Task, any) *kernel.Op { return kernel.Done(rows.value, nil) })
	}))
}

func (r *Runtime) connections(t *kernel.Task) *simpool.Resources {
	if connections := simpool.Connections(t); connections != nil {
		return connections
	}
	own := local[ownConnections](r)
	if own.Resources == nil {
		own.Resources = simpool.NewResources(r.kernel, "connections", defaultConnections, r.measurements())
	}
	return own.Resources
}

// bindable reads an argument of a statement. A simulated query checks them too, so that a load test
// finds the mistake before the server does.
func (a argument) bindable() any {
	object, isObject := a.value.(*goja.Object)
	if !a.given() {
		return nil
	}
	if isObject && object.ClassName() == "Date" {
		return a.runtime.must(a.runtime.method(object, "toISOString")(object)).String()
	}
	if !isObject || object.ExportType() == bytesType || object.ExportType() == bufferType {
		switch value := a.value.Export().(type) {
		case bool, int64:
			return value
		case string:
			if goja.IsString(a.value) {
				return value
			}
		case float64:
			if !math.IsNaN(value) {
				return value
			}
		case *big.Int:
			if value.IsInt64() {
				return value.Int64()
			}
			return value.String()
		case []byte:
			return bytes.Clone(value)
		case goja.ArrayBuffer:
			return bytes.Clone(value.Bytes())
		}
	}
	a.refuse("a string, a number, a boolean, null, a Date or a Uint8Array")
	return nil
}

var bytesType, bufferType = reflect.TypeFor[[]byte](), reflect.TypeFor[goja.ArrayBuffer]()

// rows makes an object of each row, with a property for each column.
func (r *Runtime) rows(rows Rows) []any {
	objects := make([]any, len(rows.Values))
	pairs := make([]any, 2*len(rows.Columns))
	for i, row := range rows.Values {
		for column, value := range row {
			switch v := value.(type) {
			case nil:
				value = goja.Null()
			case []byte:
				value, _ = r.vm.New(r.builtin("Uint8Array"), r.vm.ToValue(r.vm.NewArrayBuffer(v)))
			}
			pairs[2*column], pairs[2*column+1] = rows.Columns[column], value
		}
		objects[i] = r.object(pairs...)
	}
	return objects
}
