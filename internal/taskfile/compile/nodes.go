package compile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"
)

func isHook(name *ast.Identifier) bool { return strings.HasPrefix(name.Name.String(), own+"$") }

func isFunction(e ast.Expression) bool {
	switch e.(type) {
	case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral:
		return true
	}
	return false
}

func isSuper(e ast.Expression) bool {
	_, ok := e.(*ast.SuperExpression)
	return ok
}

func identifier(name unistring.String, at file.Idx) *ast.Identifier {
	return &ast.Identifier{Name: name, Idx: at}
}

func text(value unistring.String, at file.Idx) ast.Expression {
	return &ast.StringLiteral{Idx: at, Value: value}
}

func number(value int, at file.Idx) ast.Expression {
	return &ast.NumberLiteral{Idx: at, Literal: strconv.Itoa(value), Value: int64(value)}
}

func sequence(steps ...ast.Expression) ast.Expression {
	return &ast.SequenceExpression{Sequence: steps}
}

func assign(target, value ast.Expression) ast.Expression {
	return &ast.AssignExpression{Operator: token.ASSIGN, Left: target, Right: value}
}

func declaration(kind token.Token, target ast.BindingTarget, value ast.Expression) ast.Statement {
	return &ast.LexicalDeclaration{Idx: target.Idx0(), Token: kind, List: []*ast.Binding{{Target: target, Initializer: value}}}
}

func block(at file.Idx, statements ...ast.Statement) *ast.BlockStatement {
	return &ast.BlockStatement{LeftBrace: at, RightBrace: at, List: statements}
}

func prepend(body *ast.BlockStatement, statements ...ast.Statement) {
	body.List = slices.Concat(statements, body.List)
}

func undefined(at file.Idx) ast.Expression {
	return &ast.UnaryExpression{Operator: token.VOID, Idx: at, Operand: number(0, at)}
}
