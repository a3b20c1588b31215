package compile

import (
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

// The engine gives a method called "then" two functions of its own, of which only the first call does
// anything. No hook sees the later ones. So such a method has to swap both for stand-ins as it begins, and a
// "then" that is defined in any other way makes every turn conflict.

// definition tracks a property of an object literal or a class, by way of descend.
func (t *tracker) definition(key *ast.Expression, computed *bool, kind ast.PropertyKind, value ast.Expression, descend func()) {
	unseen := *computed || nameOf(*key) == "then" && (kind == ast.PropertyKindGet || !t.followsThen(value))
	descend()
	if unseen && t.foreign {
		*key, *computed = callOf(trackDefines, (*key).Idx0(), *key), true
	}
}

// followsThen says whether value is a function that can swap its arguments, and sees to it that it does.
func (t *tracker) followsThen(value ast.Expression) bool {
	var parameters *ast.ParameterList
	switch function := value.(type) {
	case *ast.FunctionLiteral:
		parameters = function.ParameterList
	case *ast.ArrowFunctionLiteral:
		parameters = function.ParameterList
	default:
		return false
	}
	isPattern := func(parameter *ast.Binding) bool { return nameOf(parameter.Target) == "" }
	plain := len(parameters.List) <= 2 && parameters.Rest == nil && !slices.ContainsFunc(parameters.List, isPattern)
	t.thenables[value] = t.foreign && plain && !mentions(value, "arguments")
	return t.thenables[value]
}

func mentions(node any, name string) (found bool) {
	walk(node, func(node any, descend func()) any {
		identifier, ok := node.(*ast.Identifier)
		found = found || ok && identifier.Name.String() == name
		descend()
		return node
	})
	return found
}

// followResolvers gives the statements that swap the arguments.
func (t *tracker) followResolvers(parameters *ast.ParameterList) []ast.Statement {
	at := parameters.Opening
	pair := identifier(t.newName(), at)
	statements := []ast.Statement{declaration(token.CONST, pair, callOf(trackScope, at))}
	for _, parameter := range parameters.List {
		name := parameter.Target.(*ast.Identifier)
		statements = append(statements, &ast.ExpressionStatement{Expression: assign(name, callOf(trackResolver, at, name, pair))})
	}
	return statements
}
