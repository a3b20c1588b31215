package module

import (
	"bytes"
	"math"
	"math/big"
	"reflect"
	"time"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

const (
	defaultQueryMillis = 1
	// maxDimensions is PostgreSQL's limit for an array.
	maxDimensions = 6
)

var queryFunctions = functions{"query": query, "execute": execute, "transaction": transact}

func query(r *Run, c realm.Call) goja.Value {
	simulate := c.Argument(2, "options").Settings("simulate").Get("simulate").Settings("ms", "rows")
	simulated := simulate.Get("rows").Or([]any{})
	if object, ok := simulated.Value.(*goja.Object); !ok || object.ClassName() != "Array" {
		simulated.Refuse("an array")
	}
	return r.statement(c, false, simulate, func(rows *taskfile.Rows) any {
		if rows == nil {
			return simulated.Value
		}
		return r.rows(rows)
	})
}

func execute(r *Run, c realm.Call) goja.Value {
	simulate := c.Argument(2, "options").Settings("simulate").Get("simulate").Settings("ms", "changes", "insertId")
	changes, id := simulate.Get("changes").Or(1).Integer(0, math.MaxInt), simulate.Get("insertId").Or(1).Value
	return r.statement(c, true, simulate, func(rows *taskfile.Rows) any {
		if rows == nil {
			return r.Object("changes", changes, "insertId", id)
		}
		return r.Object("changes", rows.Changes, "insertId", r.column(rows.InsertID))
	})
}

// statement makes the operation of a call with SQL and its arguments. result is given nil if no
// database has answered.
func (r *Run) statement(c realm.Call, execute bool, simulate realm.Settings, result func(*taskfile.Rows) any) goja.Value {
	statement := taskfile.Statement{Text: c.Argument(0, "sql").Text(), Execute: execute}
	if c.Argument(1, "args").Given() {
		for _, arg := range c.Argument(1, "args").List() {
			statement.Args = append(statement.Args, asBindable(arg, 0))
		}
	}
	db, takes := r.database(), simulate.Get("ms").Or(defaultQueryMillis).Duration()
	run := kernel.Lazy(func(t *kernel.Task) *kernel.Op {
		if tx, ok := t.Inherited.(*transaction); ok {
			return tx.perform(db.run(tx, statement, takes))
		}
		return db.run(nil, statement, takes)
	})
	return c.Operation(kernel.AndThen(run, func(_ *kernel.Task, answer any) *kernel.Op {
		if rows, ok := answer.(taskfile.Rows); ok {
			return kernel.Done(result(&rows), nil)
		}
		return kernel.Done(result(nil), nil)
	}))
}

// asBindable reads an argument of a statement. A simulated query checks them too, so that a load test
// finds the mistake before the server does.
func asBindable(a realm.Argument, depth int) any {
	object, isObject := a.Value.(*goja.Object)
	if !a.Given() {
		return nil
	}
	if isObject && object.ClassName() == "Array" && depth < maxDimensions {
		elements := []any{}
		for _, element := range a.List() {
			elements = append(elements, asBindable(element, depth+1))
		}
		return elements
	}
	if isObject && object.ClassName() == "Date" {
		if ms := object.ToFloat(); !math.IsNaN(ms) {
			return time.UnixMilli(int64(ms)).UTC()
		}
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
			} else if value.IsUint64() {
				return value.Uint64()
			}
			return value.String()
		case []byte:
			return bytes.Clone(value)
		case goja.ArrayBuffer:
			return bytes.Clone(value.Bytes())
		}
	}
	a.Refuse("a string, a number, a boolean, null, a Date, a Uint8Array, or an array of those")
	return nil
}

var bytesType, bufferType = reflect.TypeFor[[]byte](), reflect.TypeFor[goja.ArrayBuffer]()

// rows makes an object of each row, with a property for each column.
func (r *Run) rows(rows *taskfile.Rows) []any {
	objects := make([]any, len(rows.Values))
	pairs := make([]any, 2*len(rows.Columns))
	for i, row := range rows.Values {
		for column, value := range row {
			pairs[2*column], pairs[2*column+1] = rows.Columns[column], r.column(value)
		}
		objects[i] = r.Object(pairs...)
	}
	return objects
}

func (r *Run) column(value any) any {
	switch value := value.(type) {
	case nil:
		return goja.Null()
	case []byte:
		return r.bytes(value)
	}
	return value
}
