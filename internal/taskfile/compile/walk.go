package compile

import (
	"reflect"

	"github.com/dop251/goja/ast"
)

// visitor is called for each node, and calls descend to go on below it. Where the tree allows any
// expression or statement, what it returns takes the node's place.
type visitor func(node any, descend func()) any

// walk visits root and the nodes below it. The names of properties are no nodes. goja has no
// visitor of its own, so this goes by reflection.
func walk(root any, visit visitor) { visit.value(reflect.ValueOf(root)) }

func (visit visitor) value(v reflect.Value) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		pointer := v
		if v.Kind() == reflect.Interface {
			pointer = v.Elem()
		}
		if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
			return
		}
		node := pointer.Interface()
		switch node.(type) {
		case *ast.VariableDeclaration, *ast.NumberLiteral:
			return // the first only repeats nodes that stand elsewhere in the tree
		}
		if result := visit(node, func() { visit.value(pointer.Elem()) }); result != node {
			v.Set(reflect.ValueOf(result))
		}
	case reflect.Slice:
		for i := range v.Len() {
			visit.value(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			visit.value(v.Field(i))
		}
	}
}
