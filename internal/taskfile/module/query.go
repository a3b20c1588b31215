package module

import (
	"bytes"
	"math"
	"math/big"
	"reflect"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/simpool"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

const (
	defaultConnections = 8
	defaultQueryMillis = 1
)

func query(r *Run, c realm.Call) goja.Value {
	statement := c.Argument(0, "sql").Text()
	var args []any
	if c.Argument(1, "args").Given() {
		for _, arg := range c.Argument(1, "args").List() {
			args = append(args, asBindable(arg))
		}
	}
	simulate := c.Argument(2, "options").Settings("simulate").Get("simulate").Settings("ms", "rows")
	if real := r.Options.Real; real != nil && !real.SimulateQueries {
		database := offered(r, real.Database, "database")
		return c.Operation(kernel.AndThen(database.Query(statement, args), func(_ *kernel.Task, rows any) *kernel.Op {
			return kernel.Done(r.rows(rows.(taskfile.Rows)), nil)
		}))
	}
	hold, rows := kernel.Sleep(simulate.Get("ms").Or(defaultQueryMillis).Duration()), simulate.Get("rows").Or([]any{})
	if object, ok := rows.Value.(*goja.Object); !ok || object.ClassName() != "Array" {
		rows.Refuse("an array")
	}
	return c.Operation(kernel.Lazy(func(t *kernel.Task) *kernel.Op {
		held := r.connections(t).With(func(int) *kernel.Op { return hold })
		return kernel.AndThen(held, func(*kernel.Task, any) *kernel.Op { return kernel.Done(rows.Value, nil) })
	}))
}

func (r *Run) connections(t *kernel.Task) *simpool.Resources {
	if connections := simpool.Connections(t); connections != nil {
		return connections
	}
	if r.ownConnections == nil {
		r.ownConnections = simpool.NewResources(r.Kernel, "connections", defaultConnections, r.Options.Measurements)
	}
	return r.ownConnections
}

// asBindable reads an argument of a statement. A simulated query checks them too, so that a load test
// finds the mistake before the server does.
func asBindable(a realm.Argument) any {
	object, isObject := a.Value.(*goja.Object)
	if !a.Given() {
		return nil
	}
	if isObject && object.ClassName() == "Date" {
		return a.Runtime.Must(a.Runtime.Method(object, "toISOString")(object)).String()
	}
	if !isObject || object.ExportType() == bytesType || object.ExportType() == bufferType {
		switch value := a.Value.Export().(type) {
		case bool, int64:
			return value
		case string:
			if goja.IsString(a.Value) {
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
	a.Refuse("a string, a number, a boolean, null, a Date or a Uint8Array")
	return nil
}

var bytesType, bufferType = reflect.TypeFor[[]byte](), reflect.TypeFor[goja.ArrayBuffer]()

// rows makes an object of each row, with a property for each column.
func (r *Run) rows(rows taskfile.Rows) []any {
	objects := make([]any, len(rows.Values))
	pairs := make([]any, 2*len(rows.Columns))
	for i, row := range rows.Values {
		for column, value := range row {
			switch v := value.(type) {
			case nil:
				value = goja.Null()
			case []byte:
				value, _ = r.VM.New(r.Builtin("Uint8Array"), r.VM.ToValue(r.VM.NewArrayBuffer(v)))
			}
			pairs[2*column], pairs[2*column+1] = rows.Columns[column], value
		}
		objects[i] = r.Object(pairs...)
	}
	return objects
}
