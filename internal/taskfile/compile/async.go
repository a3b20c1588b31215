package compile

import (
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
)

// followsFlows says whether the calls of an async function at this place are traced.
func (w *rewriter) followsFlows(at file.Idx) bool {
	place := w.place(at)
	return !w.program.Options.Unguarded && place != nil && !InDependency(place)
}

// followFlow tells the realm where a call of an async function begins and ends:
//
//	begin(); try { body } catch (error) { threw(error); throw error } finally { end() }
func (w *rewriter) followFlow(body *ast.BlockStatement, begin ast.Expression) {
	at := body.RightBrace
	thrown, noSite := &ast.Identifier{Name: own + "$error", Idx: at}, &ast.NullLiteral{Idx: at}
	body.List = []ast.Statement{
		&ast.ExpressionStatement{Expression: begin},
		&ast.TryStatement{
			Try: at, Body: block(at, body.List...),
			Catch: &ast.CatchStatement{
				Catch: at, Parameter: thrown, Body: block(at, &ast.ThrowStatement{Throw: at, Argument: callOf(hookThrew, at, noSite, thrown)}),
			},
			Finally: block(at, &ast.ExpressionStatement{Expression: callOf(hookEnd, at)}),
		},
	}
}

func blockBody(n *ast.ArrowFunctionLiteral) *ast.BlockStatement {
	if body, ok := n.Body.(*ast.ExpressionBody); ok {
		result := &ast.ReturnStatement{Return: n.Start, Argument: body.Expression}
		n.Body = &ast.BlockStatement{LeftBrace: n.Start, RightBrace: n.Start, List: []ast.Statement{result}}
	}
	return n.Body.(*ast.BlockStatement)
}

// makesPromise says whether e is `new Promise(…)` or `Promise.withResolvers()`.
func makesPromise(e any) bool {
	switch n := e.(type) {
	case *ast.NewExpression:
		return nameOf(n.Callee) == "Promise"
	case *ast.CallExpression:
		return memberOf(n.Callee, "Promise") == "withResolvers"
	}
	return false
}

// finishLowering mends the generator that esbuild makes of an async one: `return x` has to await x,
// and the realm's helper does the whole of a `yield*`.
func (w *rewriter) finishLowering(node any) {
	switch n := node.(type) {
	case *ast.YieldExpression:
		n.Delegate = false
	case *ast.ReturnStatement:
		if n.Argument != nil {
			awaited := &ast.NewExpression{New: n.Return, Callee: callOf(hookLowered, n.Return, &ast.StringLiteral{Idx: n.Return, Value: "await"})}
			awaited.ArgumentList, awaited.LeftParenthesis, awaited.RightParenthesis = []ast.Expression{n.Argument}, n.Return, n.Return
			n.Argument = &ast.YieldExpression{Yield: n.Return, Argument: awaited}
		}
	}
}

// resetForAwait clears the variables of a lowered `for await`. esbuild leaves them as the loop's last
// run did, so that one which had failed would throw the same error at the end of every later run.
func (w *rewriter) resetForAwait(loop *ast.ForStatement) {
	variables, ok := loop.Initializer.(*ast.ForLoopInitializerVarDeclList)
	if !ok {
		return
	}
	if _, ok := w.callsHelper(variables.List[0].Initializer, helperForAwait); ok {
		for _, variable := range variables.List[1:] {
			variable.Initializer = &ast.NullLiteral{Idx: variable.Idx0()}
		}
	}
}
