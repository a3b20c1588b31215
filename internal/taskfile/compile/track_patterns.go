package compile

import (
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

// binding tracks a declaration.
func (t *tracker) binding(n *ast.Binding) {
	name, isName := n.Target.(*ast.Identifier)
	n.Initializer = t.expression(n.Initializer)
	switch {
	case !isName:
		n.Initializer = t.destructure(n.Target, n.Initializer)
	case isFunction(n.Initializer):
		n.Initializer = t.store(name, callOf(trackFresh, name.Idx, keepName(name, n.Initializer)))
	case n.Initializer != nil:
		n.Initializer = t.store(name, n.Initializer)
	case t.variables[name].shared() && t.variables[name].lexical:
		n.Initializer = t.store(name, undefined(name.Idx))
	}
}

// destructure gives the value of a pattern, with the hooks for what the pattern reads and writes.
func (t *tracker) destructure(pattern, value ast.Expression) ast.Expression {
	value = t.reading(pattern, value)
	for _, name := range t.pattern(pattern, true) {
		value = t.store(name, value)
	}
	return value
}

// reading gives the value of a pattern, with the hooks for the properties that its outer level reads.
func (t *tracker) reading(pattern, value ast.Expression) ast.Expression {
	at := pattern.Idx0()
	if t.pausing[pattern] {
		value = callOf(trackBlind, at, value) // parts of it happen in later turns
	}
	if object, ok := pattern.(*ast.ObjectPattern); ok {
		for _, property := range object.Properties {
			if keyed := property.(*ast.PropertyKeyed); !keyed.Computed {
				value = callOf(trackGet, keyed.Idx0(), value, keyed.Key)
			}
		}
		if object.Rest != nil {
			value = callOf(trackScan, at, value)
		}
	}
	return value
}

// pattern tracks the parts of a pattern, and lists the variables that it gives values. seen says that
// hooks have had its value. Otherwise each of its keys counts as read from every object.
func (t *tracker) pattern(pattern ast.Expression, seen bool) (names []*ast.Identifier) {
	part := func(target *ast.Expression) {
		if withDefault, ok := (*target).(*ast.AssignExpression); ok {
			withDefault.Right = t.expression(withDefault.Right)
			target = &withDefault.Left
		}
		if object, _ := parts(*target); object != nil {
			*target = t.member(*target, trackSet)
		}
		names = append(names, t.pattern(*target, false)...)
	}
	switch n := pattern.(type) {
	case *ast.Identifier:
		names = append(names, n)
	case *ast.ArrayPattern:
		for i := range n.Elements {
			part(&n.Elements[i])
		}
		part(&n.Rest)
	case *ast.ObjectPattern:
		for _, property := range n.Properties {
			keyed := property.(*ast.PropertyKeyed)
			if keyed.Computed || !seen {
				keyed.Key, keyed.Computed = callOf(trackGetAny, keyed.Idx0(), t.expression(keyed.Key)), true
			}
			part(&keyed.Value)
		}
		part(&n.Rest)
		if n.Rest != nil && !seen {
			n.Properties = append(n.Properties, effect(callOf(trackUnknown, n.LeftBrace)))
		}
	}
	return names
}

// effect makes a property of a pattern that only evaluates e.
func effect(e ast.Expression) ast.Property {
	at := e.Idx0()
	nothing := &ast.AssignExpression{Operator: token.ASSIGN, Left: &ast.ObjectPattern{LeftBrace: at}, Right: number(0, at)}
	return &ast.PropertyKeyed{Key: sequence(e, text(own, at)), Kind: ast.PropertyKindValue, Value: nothing, Computed: true}
}

// eachOf tracks what the head of a for-in or a for-of gives values, and gives the loop's body.
func (t *tracker) eachOf(into ast.ForInto, body ast.Statement) ast.Statement {
	var names []*ast.Identifier
	at := body.Idx0()
	switch n := into.(type) {
	case *ast.ForDeclaration:
		if pattern, ok := n.Target.(*ast.ObjectPattern); ok {
			item := identifier(t.newName(), at)
			n.Target = item
			kind := map[bool]token.Token{true: token.CONST, false: token.LET}[n.IsConst]
			return block(at, declaration(kind, pattern, t.destructure(pattern, item)), body)
		}
		t.pattern(n.Target, false)
	case *ast.ForIntoVar:
		names = t.pattern(n.Binding.Target, false)
	case *ast.ForIntoExpression:
		if object, _ := parts(n.Expression); object != nil {
			n.Expression = t.member(n.Expression, trackSet)
		}
		names = t.pattern(n.Expression, false)
	}
	for _, name := range names {
		body = block(at, &ast.ExpressionStatement{Expression: t.store(name, number(0, at))}, body)
	}
	return body
}

// function tracks a function of any kind. body gives its block, which an arrow gets only if it needs one.
func (t *tracker) function(node any, parameters *ast.ParameterList, body func() *ast.BlockStatement) {
	outer, inBody := t.temporaries, t.inBody
	t.temporaries, t.inBody = nil, false
	literal, _ := node.(*ast.FunctionLiteral)
	opening := t.parameters(parameters, literal)
	if t.thenables[node] {
		opening = append(opening, t.followResolvers(parameters)...)
	}
	t.inBody = true
	if arrow, ok := node.(*ast.ArrowFunctionLiteral); ok {
		walk(arrow.Body, t.visit)
	} else {
		t.obey(literal.Body)
		t.statement(literal.Body)
	}
	if len(t.temporaries) > 0 {
		opening = append(opening, &ast.LexicalDeclaration{Idx: parameters.Opening, Token: token.LET, List: t.temporaries})
	}
	if len(opening) > 0 || t.identities[node] != "" {
		prepend(body(), opening...)
		t.identify(body(), node)
	}
	t.temporaries, t.inBody = outer, inBody
}

// obey tells the hooks of a directive such as "use memo", for as long as a function of the realm's own runs.
func (t *tracker) obey(body *ast.BlockStatement) {
	if t.foreign || len(body.List) == 0 {
		return
	}
	first, ok := body.List[0].(*ast.ExpressionStatement)
	if !ok || !isLiteral(first.Expression) {
		return
	}
	at := first.Idx0()
	first.Expression = callOf(trackEnter, at, first.Expression)
	leave := block(at, &ast.ExpressionStatement{Expression: callOf(trackLeave, at)})
	body.List = []ast.Statement{first, &ast.TryStatement{Try: at, Body: block(at, body.List[1:]...), Finally: leave}}
}

// parameters tracks a list of them, and gives the statements that the body has to begin with.
//
// No hook can get at the value of a pattern there. So the patterns move into a last parameter that
// matches nothing, and whose defaults therefore always run: (p, ...{ none: { a } = get(p, "a") }).
func (t *tracker) parameters(list *ast.ParameterList, literal *ast.FunctionLiteral) (opening []ast.Statement) {
	at, generator := list.Opening, literal != nil && literal.Generator
	var late []ast.Property
	bind := func(target, value ast.Expression) {
		late = append(late, &ast.PropertyKeyed{Key: text(own, at), Kind: ast.PropertyKindValue, Value: assign(target, value)})
	}
	open := func(e ast.Expression) { opening = append(opening, &ast.ExpressionStatement{Expression: e}) }
	canMove := (list.Rest == nil || generator) && !t.setters[literal]
	for i, parameter := range list.List {
		parameter.Initializer = t.expression(parameter.Initializer)
		pattern, isObject := parameter.Target.(*ast.ObjectPattern)
		if isObject && canMove && !slices.ContainsFunc(list.List[i+1:], mayUseEarlier) {
			parameter.Target = identifier(t.newName(), at)
			bind(pattern, t.reading(pattern, parameter.Target))
			t.pattern(pattern, true)
		} else {
			t.pattern(parameter.Target, false)
		}
	}
	t.pattern(list.Rest, false)
	if name, ok := list.Rest.(*ast.Identifier); ok && !generator {
		open(callOf(trackFresh, at, name))
	}
	if generator {
		if list.Rest != nil {
			bind(list.Rest, callOf(trackRest, at, identifier("arguments", at), number(len(list.List), at)))
		}
		made := identifier(t.newName(), at)
		bind(made, callOf(trackScope, at))
		open(callOf(trackStarted, at, made))
	}
	if len(late) > 0 {
		list.Rest = &ast.ObjectPattern{LeftBrace: at, RightBrace: at, Properties: late}
	}
	return opening
}

// mayUseEarlier says whether a parameter has code that could use an earlier one.
func mayUseEarlier(parameter *ast.Binding) bool {
	found := false
	var names visitor = func(node any, descend func()) any {
		if assignment, ok := node.(*ast.AssignExpression); ok && !isLiteral(assignment.Right) {
			found = true
		}
		if keyed, ok := node.(*ast.PropertyKeyed); ok && keyed.Computed {
			found = true
		}
		descend()
		return node
	}
	walk(parameter.Target, names)
	walk(parameter.Initializer, func(node any, descend func()) any {
		_, isName := node.(*ast.Identifier)
		found = found || isName
		descend()
		return node
	})
	return found
}
