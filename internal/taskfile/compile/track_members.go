package compile

import (
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"
)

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
	if isSuper(*object) {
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
	chain, isChain := n.Operand.(*ast.OptionalChain)
	changes := n.Operator == token.INCREMENT || n.Operator == token.DECREMENT
	switch {
	case changes && isName:
		return sequence(t.store(name, number(0, n.Idx)), n)
	case changes && object != nil:
		n.Operand = t.member(n.Operand, trackSet)
	case n.Operator == token.DELETE && isChain:
		return t.chain(chain.Expression, &ast.BooleanLiteral{Idx: n.Idx, Value: true}, func(member ast.Expression) ast.Expression {
			return &ast.UnaryExpression{Operator: token.DELETE, Idx: n.Idx, Operand: member}
		})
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
	_, isDot := n.Left.(*ast.DotExpression)
	followed := isDot && nameOf(key) == "then" && n.Operator == token.ASSIGN && t.followsThen(n.Right)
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
	case followed && !isSuper(*object):
		*object = callOf(trackUnknown, n.Idx0(), t.expression(*object)) // the engine reads it with no hook
	case pauses || n.Operator == token.LOGICAL_AND || n.Operator == token.LOGICAL_OR || n.Operator == token.COALESCE:
		return t.withTemporaries(n.Idx0(), func() ast.Expression { return t.lateAssignment(n) })
	default:
		n.Left = t.member(n.Left, trackSet)
	}
	return n
}

// lateAssignment is for o[k] = await v and o[k] ||= v, which write in a later turn than they name o, or never:
//
//	(object = o, key = k, object[key] = (value = await v, set(object, key), value))
func (t *tracker) lateAssignment(n *ast.AssignExpression) ast.Expression {
	at := n.Idx0()
	object, key := parts(n.Left)
	if isSuper(*object) {
		n.Left = t.member(n.Left, trackSet)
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

// withTemporaries gives what build does. Outside a function's body, that gets a function of its own.
func (t *tracker) withTemporaries(at file.Idx, build func() ast.Expression) ast.Expression {
	if t.inBody {
		return build()
	}
	outer := t.temporaries
	t.temporaries, t.inBody = nil, true
	body := &ast.ExpressionBody{Expression: build()}
	arrow := &ast.ArrowFunctionLiteral{Start: at, End: at, ParameterList: &ast.ParameterList{Opening: at, List: t.temporaries}, Body: body}
	t.temporaries, t.inBody = outer, false
	return &ast.CallExpression{Callee: arrow, LeftParenthesis: at, RightParenthesis: at}
}

// chain spells out an optional chain, whose short circuit would not get past a hook:
//
//	a?.b.c  becomes  (base = a) == null ? otherwise : use(base.b.c)
func (t *tracker) chain(e, otherwise ast.Expression, use func(ast.Expression) ast.Expression) ast.Expression {
	place, call := firstOptional(&e)
	if place == nil {
		return t.expression(use(e))
	}
	at, start := e.Idx0(), (*place).(*ast.Optional).Expression
	return t.withTemporaries(at, func() ast.Expression {
		base := t.temporary(at)
		*place = base
		if object, _ := parts(start); object != nil && call != nil {
			var this ast.Expression = &ast.ThisExpression{Idx: at}
			if !isSuper(*object) {
				this = t.temporary(at)
				*object = assign(this, *object)
			}
			call.Callee = &ast.DotExpression{Left: base, Identifier: *identifier("call", at)}
			call.ArgumentList = append([]ast.Expression{this}, call.ArgumentList...)
		}
		missing := &ast.BinaryExpression{Operator: token.EQUAL, Left: assign(base, t.expression(start)), Right: &ast.NullLiteral{Idx: at}, Comparison: true}
		return &ast.ConditionalExpression{Test: missing, Consequent: otherwise, Alternate: t.chain(e, otherwise, use)}
	})
}

// firstOptional gives the place of what stands before the first ?. of a chain, and the call if that follows it.
func firstOptional(e *ast.Expression) (place *ast.Expression, call *ast.CallExpression) {
	var user *ast.CallExpression
	for e != nil {
		switch n := (*e).(type) {
		case *ast.Optional:
			place, call = e, user
			e, user = &n.Expression, nil
		case *ast.CallExpression:
			e, user = &n.Callee, n
		default:
			e, _ = parts(n)
			user = nil
		}
	}
	return place, call
}
