package compile

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"
)

// tracker adds the calls of [TrackHooks] to a syntax tree.
type tracker struct {
	*resolver
	// naming is esbuild's helper that names a function, and foreign says that the code is not the realm's.
	naming  unistring.String
	foreign bool
	// identities has the constant that tells one execution of a block from another, by the block.
	identities map[any]unistring.String
	// temporaries are those of the function that the tracker is in.
	temporaries []*ast.Binding
	thenables   map[any]bool // the functions that are called "then"
	setters     map[any]bool
	lastName    int
}

// track rewrites a script whose last statement is a function.
func track(tree *ast.Program, naming unistring.String, foreign bool) {
	last := tree.Body[len(tree.Body)-1].(*ast.ExpressionStatement)
	t := &tracker{
		resolver: resolve(last.Expression), naming: naming, foreign: foreign,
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
		t.thenables[n.Value], t.setters[n.Value] = nameOf(n.Key) == "then", n.Kind == ast.PropertyKindSet
		descend()
	case *ast.MethodDefinition:
		t.thenables[n.Body], t.setters[n.Body] = nameOf(n.Key) == "then", n.Kind == ast.PropertyKindSet
		descend()
	case *ast.FunctionLiteral:
		t.thenables[n] = t.thenables[n] || n.Name != nil && n.Name.Name == "then"
		t.function(n, n.ParameterList, func() *ast.BlockStatement { return n.Body })
	case *ast.ArrowFunctionLiteral:
		t.function(n, n.ParameterList, func() *ast.BlockStatement { return blockBody(n) })
	case *ast.ClassLiteral:
		n.SuperClass = t.expression(n.SuperClass)
		walk(n.Body, t.visit)
	case *ast.ClassDeclaration:
		descend()
		if name := n.Class.Name; t.variables[name].shared() {
			return declaration(token.LET, identifier(name.Name, name.Idx), t.store(name, n.Class))
		}
	case *ast.BlockStatement:
		descend()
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

// parts gives the place of a member's object, and its key. It gives nil for any other expression.
func parts(member ast.Expression) (object *ast.Expression, key ast.Expression) {
	switch n := member.(type) {
	case *ast.DotExpression:
		return &n.Left, text(n.Identifier.Name, n.Identifier.Idx)
	case *ast.PrivateDotExpression:
		return &n.Left, text("#"+n.Identifier.Name, n.Identifier.Idx)
	case *ast.BracketExpression:
		return &n.Left, n.Member
	}
	return nil, nil
}

// member turns o.p into hook(o, "p").p, and o[k] into hook(o, k)[held()].
func (t *tracker) member(member ast.Expression, hook unistring.String) ast.Expression {
	object, key := parts(member)
	at, held := key.Idx0(), callOf(trackHeld, key.Idx0())
	if _, ok := (*object).(*ast.SuperExpression); ok {
		noted := callOf(hook, at, &ast.ThisExpression{Idx: at}, t.expression(key))
		return &ast.BracketExpression{Left: *object, Member: sequence(noted, held), LeftBracket: at, RightBracket: at}
	}
	*object = callOf(hook, at, t.expression(*object), t.expression(key))
	if bracket, ok := member.(*ast.BracketExpression); ok {
		bracket.Member = held
	}
	return member
}

func (t *tracker) unary(n *ast.UnaryExpression) ast.Expression {
	object, _ := parts(n.Operand)
	name, isName := n.Operand.(*ast.Identifier)
	changes := n.Operator == token.INCREMENT || n.Operator == token.DECREMENT
	switch {
	case changes && isName:
		return sequence(t.store(name, number(0, n.Idx)), n)
	case changes && object != nil:
		n.Operand = t.member(n.Operand, trackSet)
	case n.Operator == token.DELETE && object != nil:
		n.Operand = t.member(n.Operand, trackDelete)
	default:
		n.Operand = t.expression(n.Operand)
	}
	return n
}

func (t *tracker) assignment(n *ast.AssignExpression) ast.Expression {
	object, key := parts(n.Left)
	pauses := t.pausing[n.Right]
	t.thenables[n.Right] = object != nil && nameOf(key) == "then"
	n.Right = t.expression(n.Right)
	name, isName := n.Left.(*ast.Identifier)
	switch {
	case isName:
		n.Right = t.store(name, n.Right)
		if n.Operator != token.ASSIGN && t.variables[name].shared() {
			return sequence(t.load(name), n)
		}
	case object == nil:
		n.Right = t.destructure(n.Left, n.Right)
	case pauses:
		return t.pausingAssignment(n)
	default:
		n.Left = t.member(n.Left, trackSet)
	}
	return n
}

// pausingAssignment is for o[k] = await v, whose write comes in a later turn than o and k:
//
//	(object = o, key = k, object[key] = (value = await v, set(object, key), value))
func (t *tracker) pausingAssignment(n *ast.AssignExpression) ast.Expression {
	at := n.Idx0()
	object, key := parts(n.Left)
	if _, ok := (*object).(*ast.SuperExpression); ok {
		return sequence(callOf(trackBlind, at), n)
	}
	o, k, value := t.temporary(at), t.temporary(at), t.temporary(at)
	steps := []ast.Expression{assign(o, t.expression(*object)), assign(k, t.expression(key))}
	if n.Operator != token.ASSIGN {
		steps = append(steps, callOf(trackGet, at, o, k))
	}
	*object = o
	if bracket, ok := n.Left.(*ast.BracketExpression); ok {
		bracket.Member = k
	}
	n.Right = sequence(assign(value, n.Right), callOf(trackSet, at, o, k), value)
	return sequence(append(steps, n)...)
}

func (t *tracker) temporary(at file.Idx) *ast.Identifier {
	name := t.newName()
	t.temporaries = append(t.temporaries, &ast.Binding{Target: identifier(name, at)})
	return identifier(name, at)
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
		if callee.Name == t.naming && isFunction(n.ArgumentList[0]) {
			n.ArgumentList[0] = callOf(trackFresh, at, n.ArgumentList[0])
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

func isHook(name *ast.Identifier) bool { return strings.HasPrefix(name.Name.String(), own+"$") }

func isFunction(e ast.Expression) bool {
	switch e.(type) {
	case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral:
		return true
	}
	return false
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
