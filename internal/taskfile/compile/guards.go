package compile

import (
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/token"
)

// guards says whether code at this place counts its steps. esbuild's helpers do not.
func (w *rewriter) guards(at file.Idx) bool {
	return !w.program.Options.Unguarded && w.place(at) != nil
}

// mayBlame says whether code at this place is the user's own, and so may be told of mistakes.
func (w *rewriter) mayBlame(at file.Idx) bool {
	place := w.place(at)
	return place != nil && !InDependency(place)
}

// ComputedCall is among the Mentions of a program that may call a method without spelling its name.
const ComputedCall = "[]()"

// callsByComputedName knows object[key](…), also by way of call, apply or bind, and eval.
func callsByComputedName(call *ast.CallExpression) bool {
	callee := call.Callee
	if dot, ok := callee.(*ast.DotExpression); ok && slices.Contains([]string{"call", "apply", "bind"}, nameOf(&dot.Identifier)) {
		callee = dot.Left
	}
	if member, ok := callee.(*ast.BracketExpression); ok {
		_, isNumber := member.Member.(*ast.NumberLiteral)
		return !isNumber && memberOf(member.Member, "Symbol") == ""
	}
	return nameOf(callee) == "eval"
}

// rewriteYield tells the runtime where each yield stands. It also turns `yield* x` into
//
//	(scratch = delegate(x)) ? yield scratch : yield* delegated()
//
// so that operations and a task's sub-generators go straight to the kernel's stack. Native
// delegation costs a Go call for every level on every turn, and overflows Go's stack.
func (w *rewriter) rewriteYield(n *ast.YieldExpression) ast.Expression {
	if !n.Delegate {
		if n.Argument == nil {
			n.Argument = w.hook(hookYield, n.Yield, Site{})
		} else {
			n.Argument = w.hook(hookYield, n.Yield, Site{}, n.Argument)
		}
		return n
	}
	variable := &ast.Identifier{Name: scratch, Idx: n.Yield}
	return &ast.ConditionalExpression{
		Test:       &ast.AssignExpression{Operator: token.ASSIGN, Left: variable, Right: w.hook(hookDelegate, n.Yield, Site{}, n.Argument)},
		Consequent: &ast.YieldExpression{Yield: n.Yield, Argument: variable},
		Alternate:  &ast.YieldExpression{Yield: n.Yield, Delegate: true, Argument: w.hook(hookDelegated, n.Yield, Site{})},
	}
}

func (w *rewriter) guardLoop(at file.Idx, body ast.Statement) ast.Statement {
	if !w.guards(at) {
		return body
	}
	guard := &ast.ExpressionStatement{Expression: w.hook(hookStep, at, Site{Loop: true})}
	return &ast.BlockStatement{LeftBrace: at, RightBrace: at, List: []ast.Statement{guard, body}}
}

func (w *rewriter) guardBlock(body *ast.BlockStatement) {
	if w.guards(body.LeftBrace) {
		guard := &ast.ExpressionStatement{Expression: w.hook(hookStep, body.LeftBrace, Site{})}
		body.List = append([]ast.Statement{guard}, body.List...)
	}
}

func (w *rewriter) guardArrow(n *ast.ArrowFunctionLiteral) {
	if block, ok := n.Body.(*ast.BlockStatement); ok {
		w.guardBlock(block)
	} else if body := n.Body.(*ast.ExpressionBody); w.guards(n.Start) {
		body.Expression = &ast.SequenceExpression{Sequence: []ast.Expression{w.hook(hookStep, n.Start, Site{}), body.Expression}}
	}
}

// watchDropped has the runtime look at the result of a call that nothing uses.
func (w *rewriter) watchDropped(e ast.Expression) ast.Expression {
	switch n := e.(type) {
	case *ast.SequenceExpression:
		last := len(n.Sequence) - 1
		n.Sequence[last] = w.watchDropped(n.Sequence[last])
	case *ast.BinaryExpression:
		if n.Operator == token.LOGICAL_AND || n.Operator == token.LOGICAL_OR || n.Operator == token.COALESCE {
			n.Right = w.watchDropped(n.Right)
		}
	case *ast.ConditionalExpression:
		n.Consequent, n.Alternate = w.watchDropped(n.Consequent), w.watchDropped(n.Alternate)
	case *ast.CallExpression:
		if dot, ok := n.Callee.(*ast.DotExpression); ok && harmlessToDrop[dot.Identifier.Name.String()] {
			return e
		}
		if _, isName := w.callsHelper(n, helperName); isName || strings.HasPrefix(nameOf(n.Callee), own+"$") || !w.mayBlame(n.Idx0()) {
			return e
		}
		if w.inside != plainFunction || !w.program.Options.Unguarded {
			return w.hook(hookDropped, n.Idx0(), Site{Call: w.callText(n)}, n)
		}
	}
	return e
}

// These methods give nothing, or what the program means to throw away.
var harmlessToDrop = map[string]bool{"log": true, "push": true, "pop": true, "shift": true}
