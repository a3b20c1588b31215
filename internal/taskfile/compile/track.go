package compile

import (
	"reflect"
	"strconv"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"
)

// tracker adds the calls of [TrackHooks] to a syntax tree.
type tracker struct {
	*resolver
	// foreign says that the code is not the realm's.
	foreign bool
	// identities has the constant that tells one execution of a block from another, by the block.
	identities map[any]unistring.String
	// temporaries are those of the function that the tracker is in, which only its body can use.
	temporaries []*ast.Binding
	inBody      bool
	thenables   map[any]bool // see [tracker.followsThen]
	setters     map[any]bool
	lastName    int
}

// track rewrites a script whose last statement is a function.
func track(tree *ast.Program, foreign bool) {
	last := tree.Body[len(tree.Body)-1].(*ast.ExpressionStatement)
	t := &tracker{
		resolver: resolve(last.Expression), foreign: foreign,
		identities: map[any]unistring.String{}, thenables: map[any]bool{}, setters: map[any]bool{},
	}
	for _, v := range t.variables {
		if v.shared() && t.identities[v.scope.owner] == "" {
			t.identities[v.scope.owner] = t.newName()
		}
	}
	at, parameters := last.Idx0(), new(ast.ParameterList)
	for _, name := range TrackHooks {
		parameters.List = append(parameters.List, &ast.Binding{Target: identifier(unistring.String(name), at)})
	}
	body := block(at, &ast.ReturnStatement{Return: at, Argument: t.expression(last.Expression)})
	last.Expression = &ast.FunctionLiteral{Function: at, ParameterList: parameters, Body: body}
}

func (t *tracker) newName() unistring.String {
	t.lastName++
	return unistring.String(own + "$" + strconv.Itoa(t.lastName))
}

func (t *tracker) expression(e ast.Expression) ast.Expression {
	visitor(t.visit).value(reflect.ValueOf(&e).Elem())
	return e
}

func (t *tracker) statement(s ast.Statement) ast.Statement {
	visitor(t.visit).value(reflect.ValueOf(&s).Elem())
	return s
}

func (t *tracker) visit(node any, descend func()) any {
	switch n := node.(type) {
	case *ast.Identifier:
		if v := t.variables[n]; v.shared() {
			return sequence(t.load(n), n)
		}
	case *ast.DotExpression, *ast.BracketExpression, *ast.PrivateDotExpression:
		return t.member(n.(ast.Expression), trackGet)
	case *ast.OptionalChain:
		return t.chain(n.Expression, undefined(n.Idx0()), func(e ast.Expression) ast.Expression { return e })
	case *ast.AssignExpression:
		return t.assignment(n)
	case *ast.UnaryExpression:
		return t.unary(n)
	case *ast.BinaryExpression:
		descend()
		if _, private := n.Left.(*ast.PrivateIdentifier); n.Operator == token.IN && !private {
			n.Left, n.Right = callOf(trackIn, n.Idx0(), n.Left, n.Right), callOf(trackHeld, n.Idx0())
		}
	case *ast.CallExpression:
		if chain, ok := n.Callee.(*ast.OptionalChain); ok { // (o?.m)() keeps its this
			n.Callee = chain.Expression
			return t.expression(&ast.OptionalChain{Expression: n})
		}
		descend()
		return t.call(n)
	case *ast.TemplateLiteral:
		descend()
		if n.Tag != nil {
			return callOf(trackResult, n.Idx0(), n)
		}
	case *ast.NewExpression:
		descend()
		n.Callee = callOf(trackNew, n.New, n.Callee, &ast.ArrayLiteral{LeftBracket: n.New, Value: n.ArgumentList})
		n.ArgumentList = []ast.Expression{&ast.SpreadElement{Expression: callOf(trackHeld, n.New)}}
		return callOf(trackBuilt, n.New, n)
	case *ast.AwaitExpression:
		descend()
		n.Argument = callOf(trackAwaited, n.Await, n.Argument)
	case *ast.ObjectLiteral:
		descend()
		for _, property := range n.Value {
			if spread, ok := property.(*ast.SpreadElement); ok {
				spread.Expression = callOf(trackScan, spread.Idx0(), spread.Expression)
			}
		}
		return callOf(trackFresh, n.Idx0(), n)
	case *ast.ArrayLiteral, *ast.RegExpLiteral:
		descend()
		return callOf(trackFresh, n.(ast.Expression).Idx0(), n.(ast.Expression))
	default:
		return t.structure(node, descend)
	}
	return node
}

// structure is the part of visit for functions, classes and statements.
func (t *tracker) structure(node any, descend func()) any {
	switch n := node.(type) {
	case *ast.BranchStatement, *ast.MetaProperty:
	case *ast.LabelledStatement:
		n.Statement = t.statement(n.Statement)
	case *ast.PropertyKeyed:
		t.setters[n.Value] = n.Kind == ast.PropertyKindSet
		t.definition(&n.Key, &n.Computed, n.Kind, n.Value, descend)
	case *ast.MethodDefinition:
		t.setters[n.Body] = n.Kind == ast.PropertyKindSet
		t.definition(&n.Key, &n.Computed, n.Kind, n.Body, descend)
	case *ast.FunctionLiteral:
		t.function(n, n.ParameterList, func() *ast.BlockStatement { return n.Body })
	case *ast.ArrowFunctionLiteral:
		t.function(n, n.ParameterList, func() *ast.BlockStatement { return blockBody(n) })
	case *ast.ClassLiteral:
		n.SuperClass = t.expression(n.SuperClass)
		walk(n.Body, t.visit)
	case *ast.FieldDefinition:
		t.definition(&n.Key, &n.Computed, ast.PropertyKindValue, n.Initializer, func() { t.field(n) })
	case *ast.ClassDeclaration:
		descend()
		if name := n.Class.Name; t.variables[name].shared() {
			return declaration(token.LET, identifier(name.Name, name.Idx), t.store(name, n.Class))
		}
	case *ast.BlockStatement:
		descend()
		nameDeclared(n)
		t.identify(n, n)
	case *ast.Binding:
		t.binding(n)
	case *ast.CatchStatement:
		t.pattern(n.Parameter, false)
		t.statement(n.Body)
	case *ast.ForOfStatement:
		n.Source = t.expression(n.Source)
		n.Body = t.eachOf(n.Into, t.statement(n.Body))
	case *ast.ForInStatement:
		t.forIn(n)
	default:
		descend()
	}
	return node
}

func (t *tracker) field(n *ast.FieldDefinition) {
	n.Key = t.expression(n.Key)
	inBody := t.inBody
	t.inBody = false
	n.Initializer = t.expression(n.Initializer)
	t.inBody = inBody
}

// nameDeclared tells of the functions that a block makes as it begins.
func nameDeclared(body *ast.BlockStatement) {
	var notes []ast.Statement
	for _, statement := range body.List {
		if declared, ok := statement.(*ast.FunctionDeclaration); ok {
			name := declared.Function.Name
			notes = append(notes, &ast.ExpressionStatement{Expression: callOf(trackFresh, name.Idx, identifier(name.Name, name.Idx))})
		}
	}
	prepend(body, notes...)
}

// identify begins a block with the identity of the shared variables that owner declares, if it has any.
func (t *tracker) identify(body *ast.BlockStatement, owner any) {
	if name := t.identities[owner]; name != "" {
		prepend(body, declaration(token.CONST, identifier(name, body.LeftBrace), callOf(trackScope, body.LeftBrace)))
	}
}

// identity gives the scope and the name of a variable. Scope 0 stands for all that cannot be told apart.
func (t *tracker) identity(name *ast.Identifier) []ast.Expression {
	if v := t.variables[name]; !v.inParameters && v.scope.owner != nil {
		return []ast.Expression{identifier(t.identities[v.scope.owner], name.Idx), text(name.Name, name.Idx)}
	}
	return []ast.Expression{number(0, name.Idx), text(name.Name, name.Idx)}
}

func (t *tracker) load(name *ast.Identifier) ast.Expression {
	return callOf(trackLoad, name.Idx, t.identity(name)...)
}

// store gives value, after noting that it goes into a variable.
func (t *tracker) store(name *ast.Identifier, value ast.Expression) ast.Expression {
	v := t.variables[name]
	switch {
	case v == nil && !isHook(name):
		return callOf(trackUnknown, name.Idx, keepName(name, value)) // reads of globals have no hook
	case v.shared():
		return callOf(trackStore, name.Idx, append([]ast.Expression{keepName(name, value)}, t.identity(name)...)...)
	}
	return value
}

// keepName gives an anonymous function the name that it would get from its variable.
func keepName(name *ast.Identifier, value ast.Expression) ast.Expression {
	switch value.(type) {
	case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral, *ast.ClassLiteral:
		property := &ast.PropertyKeyed{Key: text(name.Name, name.Idx), Kind: ast.PropertyKindValue, Value: value}
		return &ast.DotExpression{Left: &ast.ObjectLiteral{LeftBrace: name.Idx, Value: []ast.Property{property}}, Identifier: *name}
	}
	return value
}

func (t *tracker) call(n *ast.CallExpression) ast.Expression {
	at := n.LeftParenthesis
	switch callee := n.Callee.(type) {
	case *ast.SuperExpression:
		// The class may extend a built-in one, which reads the arguments.
		noted := callOf(trackNew, at, &ast.NullLiteral{Idx: at}, &ast.ArrayLiteral{LeftBracket: at, Value: n.ArgumentList})
		n.ArgumentList = []ast.Expression{&ast.SpreadElement{Expression: sequence(noted, callOf(trackHeld, at))}}
		return n
	case *ast.Identifier:
		if isHook(callee) {
			return n
		}
	}
	for i, argument := range n.ArgumentList {
		if isFunction(argument) {
			n.ArgumentList[i] = callOf(trackFresh, at, argument)
		}
	}
	return callOf(trackResult, at, n)
}

// forIn also lists the keys after each round that pauses, since the loop passes over deleted ones.
func (t *tracker) forIn(n *ast.ForInStatement) {
	pauses := t.pausing[n.Body]
	n.Source = callOf(trackScan, n.For, t.expression(n.Source))
	n.Body = t.eachOf(n.Into, t.statement(n.Body))
	if pauses {
		object := t.temporary(n.For)
		n.Source = assign(object, n.Source)
		again := &ast.ExpressionStatement{Expression: callOf(trackScan, n.For, object)}
		n.Body = &ast.TryStatement{Try: n.For, Body: block(n.For, n.Body), Finally: block(n.For, again)}
	}
}
