package compile

import (
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"
)

// exposePrivateFields lets remote copy the instances of a class, whose private fields only its own code can reach:
//
//	static hocket$read(instance) { return { "#a": instance.#a } }
//	static hocket$write(instance, values) { instance.#a = values["#a"] }
func (w *rewriter) exposePrivateFields(class *ast.ClassLiteral) {
	at := class.RightBrace
	variable := func(name unistring.String) *ast.Identifier { return &ast.Identifier{Name: name, Idx: at} }
	text := func(value unistring.String) *ast.StringLiteral { return &ast.StringLiteral{Idx: at, Value: value} }
	values := &ast.ObjectLiteral{LeftBrace: at, RightBrace: at}
	var writes []ast.Statement
	for _, element := range class.Body {
		field, isField := element.(*ast.FieldDefinition)
		if !isField || field.Static {
			continue
		}
		name, isPrivate := field.Key.(*ast.PrivateIdentifier)
		if !isPrivate {
			continue
		}
		key, member := text("#"+name.Name), &ast.PrivateDotExpression{Left: variable("instance"), Identifier: *name}
		given := &ast.BracketExpression{Left: variable("values"), Member: key, LeftBracket: at, RightBracket: at}
		values.Value = append(values.Value, &ast.PropertyKeyed{Key: key, Kind: ast.PropertyKindValue, Value: member})
		writes = append(writes, &ast.ExpressionStatement{Expression: &ast.AssignExpression{Operator: token.ASSIGN, Left: member, Right: given}})
	}
	if len(writes) == 0 || !strings.Contains(w.code, own+"remote") {
		return
	}
	method := func(name unistring.String, body ...ast.Statement) ast.ClassElement {
		parameters := []*ast.Binding{{Target: variable("instance")}, {Target: variable("values")}}
		return &ast.MethodDefinition{Idx: at, Key: text(name), Kind: ast.PropertyKindMethod, Static: true, Body: &ast.FunctionLiteral{
			Function:      at,
			ParameterList: &ast.ParameterList{Opening: at, List: parameters, Closing: at},
			Body:          &ast.BlockStatement{LeftBrace: at, List: body, RightBrace: at},
		}}
	}
	class.Body = append(class.Body, method("hocket$read", &ast.ReturnStatement{Return: at, Argument: values}), method("hocket$write", writes...))
}
