package compile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/parser"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

const maxSyntaxDepth = 500

// The hooks that rewritten code calls. The first argument of each is the index of its site.
const (
	hookStep      = "$hocket$step"
	hookYield     = "$hocket$yield"
	hookDelegate  = "$hocket$delegate"
	hookDelegated = "$hocket$delegated"
	hookDropped   = "$hocket$dropped"
	hookReturned  = "$hocket$returned"
	hookSize      = "$hocket$size"
	scratch       = "$hocket$scratch"
)

var hookNames = []string{hookStep, hookYield, hookDelegate, hookDelegated, hookDropped, hookReturned, hookSize}

// Site is a place in the source that calls a hook.
type Site struct {
	Place *kernel.Place
	Loop  bool
	Call  string // the text of a call whose result is dropped
}

// rewriter adds calls of the hooks to a module's syntax tree, and collects its mistakes.
type rewriter struct {
	program *Program
	module  *File
	file    *file.File
	code    string
	depth   int
	// The innermost function is plain, or a generator; at the top level, neither.
	inPlain, inGenerator bool
	problems             []taskfile.Problem
}

func (p *Program) compile(m *File, code string) []taskfile.Problem {
	tree, err := parser.ParseFile(nil, m.path, code, 0, parser.WithDisableSourceMaps)
	if list, ok := errors.AsType[parser.ErrorList](err); ok {
		return []taskfile.Problem{{Place: m.nearest(list[0].File.Position(list[0].Offset)), Message: list[0].Message}}
	}
	m.Imports = map[string]*File{}
	w := &rewriter{program: p, module: m, file: tree.File, code: code}
	walk(tree.Body[0].(*ast.ExpressionStatement).Expression.(*ast.FunctionLiteral).Body, w.visit)
	if len(w.problems) > 0 {
		return w.problems
	}
	m.Code, err = goja.CompileAST(tree, true)
	if syntax, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok && syntax.File != nil {
		return []taskfile.Problem{{Place: m.nearest(syntax.File.Position(syntax.Offset)), Message: syntax.Message}}
	} else if err != nil {
		return m.problem(1, 0, err.Error())
	}
	return nil
}

func (m *File) nearest(position file.Position) *kernel.Place {
	if place := m.original(position.Line, position.Column); place != nil {
		return place
	}
	return m.at(1, 0)
}

func (w *rewriter) visit(node any, descend func()) any {
	inPlain, inGenerator := w.inPlain, w.inGenerator
	switch n := node.(type) {
	case *ast.Identifier:
		w.program.Mentions[n.Name.String()] = true
	case *ast.DotExpression:
		w.program.Mentions[n.Identifier.Name.String()] = true
	case *ast.PropertyShort:
		w.program.Mentions[n.Name.Name.String()] = true
	case *ast.UnaryExpression:
		if n.Operator == token.TYPEOF && memberOf(n.Operand, unbound) != "" {
			n.Operand = &ast.Identifier{Name: unbound, Idx: n.Idx}
		}
	case *ast.FunctionLiteral:
		w.inPlain, w.inGenerator = !n.Generator, n.Generator
	case *ast.ArrowFunctionLiteral:
		w.inPlain, w.inGenerator = true, false
	}
	if w.depth++; w.depth <= maxSyntaxDepth {
		w.check(node)
		descend()
		w.rewrite(node)
	} else if len(w.problems) == 0 {
		w.problems = w.module.problem(1, 0, fmt.Sprintf("an expression or a chain of statements nests more than %d deep; split it", maxSyntaxDepth))
	}
	w.depth--
	w.inPlain, w.inGenerator = inPlain, inGenerator
	if yield, ok := node.(*ast.YieldExpression); ok {
		return w.rewriteYield(yield)
	}
	return node
}

func (w *rewriter) rewrite(node any) {
	if len(w.problems) > 0 {
		return
	}
	switch n := node.(type) {
	case *ast.ForStatement:
		n.Body = w.guardLoop(n.For, n.Body)
	case *ast.ForInStatement:
		n.Body = w.guardLoop(n.For, n.Body)
	case *ast.ForOfStatement:
		n.Body = w.guardLoop(n.For, n.Body)
	case *ast.WhileStatement:
		n.Body = w.guardLoop(n.While, n.Body)
	case *ast.DoWhileStatement:
		n.Body = w.guardLoop(n.Do, n.Body)
	case *ast.FunctionLiteral:
		w.guardBlock(n.Body)
	case *ast.ArrowFunctionLiteral:
		w.guardArrow(n)
	case *ast.ExpressionStatement:
		n.Expression = w.watchDropped(n.Expression)
	case *ast.ReturnStatement:
		if call, ok := n.Argument.(*ast.CallExpression); ok && w.inGenerator {
			n.Argument = w.hook(hookReturned, start(call), Site{Call: w.callText(call)}, call)
		}
	case *ast.CallExpression:
		if arrow, ok := forEachCallback(n).(*ast.ArrowFunctionLiteral); ok {
			if body, ok := arrow.Body.(*ast.ExpressionBody); ok {
				body.Expression = w.watchDropped(body.Expression)
			}
		}
	case *ast.NewExpression:
		if name, ok := n.Callee.(*ast.Identifier); ok && len(n.ArgumentList) == 1 && allocates(name.Name.String()) {
			n.ArgumentList[0] = w.hook(hookSize, n.New, Site{}, n.ArgumentList[0])
		}
	}
}

func allocates(constructor string) bool {
	return constructor == "ArrayBuffer" || constructor != "Array" && strings.HasSuffix(constructor, "Array")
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
	if w.program.Options.Unguarded {
		return body
	}
	guard := &ast.ExpressionStatement{Expression: w.hook(hookStep, at, Site{Loop: true})}
	return &ast.BlockStatement{LeftBrace: at, RightBrace: at, List: []ast.Statement{guard, body}}
}

func (w *rewriter) guardBlock(body *ast.BlockStatement) {
	if !w.program.Options.Unguarded {
		guard := &ast.ExpressionStatement{Expression: w.hook(hookStep, body.LeftBrace, Site{})}
		body.List = append([]ast.Statement{guard}, body.List...)
	}
}

func (w *rewriter) guardArrow(n *ast.ArrowFunctionLiteral) {
	if block, ok := n.Body.(*ast.BlockStatement); ok {
		w.guardBlock(block)
	} else if body := n.Body.(*ast.ExpressionBody); !w.program.Options.Unguarded {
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
		if !w.inPlain || !w.program.Options.Unguarded {
			return w.hook(hookDropped, start(n), Site{Call: w.callText(n)}, n)
		}
	}
	return e
}

// These methods give nothing, or what the program means to throw away.
var harmlessToDrop = map[string]bool{"log": true, "push": true, "pop": true, "shift": true}

// hook makes the call name(site, arguments...).
func (w *rewriter) hook(name unistring.String, at file.Idx, s Site, arguments ...ast.Expression) ast.Expression {
	s.Place = w.place(at)
	w.program.Sites = append(w.program.Sites, s)
	index := len(w.program.Sites) - 1
	number := &ast.NumberLiteral{Idx: at, Literal: strconv.Itoa(index), Value: int64(index)}
	return &ast.CallExpression{
		Callee: &ast.Identifier{Name: name, Idx: at}, LeftParenthesis: at, RightParenthesis: at,
		ArgumentList: append([]ast.Expression{number}, arguments...),
	}
}

func (w *rewriter) place(at file.Idx) *kernel.Place {
	return w.module.nearest(w.file.Position(int(at) - w.file.Base()))
}
