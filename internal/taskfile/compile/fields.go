package compile

import (
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/unistring"
)

// exposePrivateFields lets remote copy the instances of a class, whose private fields only its own code can reach:
//
//	static hocket$read(instance) { return { "#a": instance.#a } }
//	static hocket$write(instance, values) { instance.#a = values["#a"] }
func (w *rewriter) exposePrivateFields(class *ast.ClassLiteral) {
	at := class.RightBrace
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
		key := text("#"+name.Name, at)
		member := func() ast.Expression {
			return &ast.PrivateDotExpression{Left: identifier("instance", at), Identifier: *name}
		}
		given := &ast.BracketExpression{Left: identifier("values", at), Member: key, LeftBracket: at, RightBracket: at}
		values.Value = append(values.Value, &ast.PropertyKeyed{Key: key, Kind: ast.PropertyKindValue, Value: member()})
		writes = append(writes, &ast.ExpressionStatement{Expression: assign(member(), given)})
	}
	if len(writes) == 0 || !strings.Contains(w.code, own+"remote") {
		return
	}
	method := func(name unistring.String, body ...ast.Statement) ast.ClassElement {
		parameters := []*ast.Binding{{Target: identifier("instance", at)}, {Target: identifier("values", at)}}
		return &ast.MethodDefinition{Idx: at, Key: text(name, at), Kind: ast.PropertyKindMethod, Static: true, Body: &ast.FunctionLiteral{
			Function:      at,
			ParameterList: &ast.ParameterList{Opening: at, List: parameters, Closing: at},
			Body:          block(at, body...),
		}}
	}
	class.Body = append(class.Body, method("hocket$read", &ast.ReturnStatement{Return: at, Argument: values}), method("hocket$write", writes...))
}
