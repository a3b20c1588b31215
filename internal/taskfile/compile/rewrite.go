package compile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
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

// The hooks that rewritten code calls. The first argument of these is the index of a site.
const (
	hookStep      = own + "$step"
	hookYield     = own + "$yield"
	hookDelegate  = own + "$delegate"
	hookDelegated = own + "$delegated"
	hookDropped   = own + "$dropped"
	hookReturned  = own + "$returned"
	hookBegin     = own + "$begin"
	hookAwait     = own + "$await"
	hookMade      = own + "$made"
	hookThrew     = own + "$threw" // its site is null where an error only passes
)

// These have no site.
const (
	hookImport   = own + "$import"   // gives an export of the hocket module
	hookExported = own + "$exported" // takes the task file's exports
	hookBuiltin  = own + "$builtin"  // gives a module of Node
	hookLowered  = own + "$lowered"  // gives a helper of async generators
	hookEnd      = own + "$end"
)

// Hooks are the parameters of a program's function. Those on the last line serve async code.
var Hooks = []string{
	hookStep, hookYield, hookDelegate, hookDelegated, hookDropped, hookReturned, hookImport, hookExported,
	unbound, "module", "exports",
	hookBuiltin, hookLowered, hookBegin, hookAwait, hookMade, hookThrew, hookEnd,
}

// needLoop lists the names that make a program async, whatever its syntax.
var needLoop = []string{hookBuiltin, own + "remote", own + "mockFetch", own + "taskSignal"}

// Site is a place in the source that calls a hook.
type Site struct {
	Place *kernel.Place
	Loop  bool
	Call  string // the text of a call whose result is dropped
	Name  string // of an async function
	// Async says that the code around it can await.
	Async bool
	// Tasks says that its file imports "hocket", so that a generator there is meant for a task.
	Tasks bool
}

// functionKind is what the innermost function is.
type functionKind uint8

const (
	topLevel functionKind = iota
	plainFunction
	generatorFunction
	asyncFunction
	followedFunction // an async one, whose calls are traced
	loweredFunction  // the generator that esbuild makes of an async one
)

// rewriter adds calls of the hooks to a bundle's syntax tree, and collects its mistakes.
type rewriter struct {
	program  *Program
	file     *file.File
	code     string
	depth    int
	inside   functionKind
	problems []taskfile.Problem

	helpers  map[string]unistring.String // the variable of each of esbuild's helpers
	replaced map[string]*ast.Binding
	lexical  map[*ast.Binding]bool
	lowered  map[any]bool
	names    map[any]string           // what a function is called by where it stands
	declared map[unistring.String]int // the first site of a declared function
	lines    map[string][]string      // by file
	tasks    map[string]bool          // by file, as Site.Tasks
}

func (p *Program) rewrite(b bundle) []taskfile.Problem {
	sourceMap := p.readSourceMap(b.sourceMap)
	tree, err := parser.ParseFile(nil, BundleName, b.code, 0, parser.WithDisableSourceMaps)
	if list, ok := errors.AsType[parser.ErrorList](err); ok {
		list[0].File.SetSourceMap(sourceMap)
		return p.problemAt(list[0].File.Position(list[0].Offset), list[0].Message)
	}
	tree.File.SetSourceMap(sourceMap)
	w := &rewriter{
		program: p, file: tree.File, code: b.code, helpers: map[string]unistring.String{}, lexical: map[*ast.Binding]bool{},
		replaced: map[string]*ast.Binding{}, lowered: map[any]bool{}, names: map[any]string{}, declared: map[unistring.String]int{},
		lines: map[string][]string{}, tasks: map[string]bool{},
	}
	for path, source := range p.sources {
		w.tasks[path] = strings.Contains(source, `"hocket"`) || strings.Contains(source, `'hocket'`)
	}
	top := tree.Body[0].(*ast.ExpressionStatement).Expression.(*ast.FunctionLiteral)
	w.restoreTopLevel(top)
	w.checkCells(top.Body)
	walk(top.Body, w.visit)
	if len(w.problems) > 0 {
		return w.problems
	}
	if w.replaced[helperAsyncGenerator] != nil || w.replaced[helperForAwait] != nil {
		p.Async = true
		w.replaceHelpers()
	}
	p.sharedInHandler = w.checkHandler(top.Body)
	top.Async = p.Awaits
	if p.Options.tracked {
		track(tree, true)
	}
	p.Code, err = goja.CompileAST(tree, true)
	if syntax, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok && syntax.File != nil {
		return p.problemAt(syntax.File.Position(syntax.Offset), syntax.Message)
	} else if err != nil {
		return p.problem(p.name, 1, err.Error())
	}
	return nil
}

func (p *Program) problemAt(position file.Position, message string) []taskfile.Problem {
	return []taskfile.Problem{{Place: cmp.Or(p.original(position), p.at(p.name, 1, 0)), Message: message}}
}

func (w *rewriter) visit(node any, descend func()) any {
	outer, begin := w.inside, ast.Expression(nil)
	switch n := node.(type) {
	case *ast.Identifier:
		w.program.Mentions[n.Name.String()] = true
		w.program.Async = w.program.Async || slices.Contains(needLoop, n.Name.String())
	case *ast.DotExpression:
		w.program.Mentions[n.Identifier.Name.String()] = true
	case *ast.BracketExpression:
		w.program.Mentions[nameOf(n.Member)] = true
	case *ast.PropertyKeyed:
		w.program.Mentions[nameOf(n.Key)] = true
	case *ast.ForStatement:
		w.resetForAwait(n)
	case *ast.PropertyShort:
		w.program.Mentions[n.Name.Name.String()] = true
	case *ast.UnaryExpression:
		if n.Operator == token.TYPEOF && memberOf(n.Operand, unbound) != "" {
			return node
		}
	case *ast.CallExpression:
		if callsByComputedName(n) {
			w.program.Mentions[ComputedCall] = true
		}
		if _, ok := w.callsHelper(n, helperAsyncGenerator); ok {
			w.lowered[n.ArgumentList[2]] = true
		}
	case *ast.YieldExpression:
		if call, ok := w.callsHelper(n.Argument, helperYieldStar); ok && w.inside != loweredFunction {
			n.Argument = call.ArgumentList[0] // esbuild adds it in plain generators too
		}
	case *ast.FunctionLiteral:
		if n.Name != nil && w.names[n] == "" {
			w.names[n] = n.Name.Name.String()
		}
		begin = w.enter(n, n.Body.LeftBrace, n.Async, n.Generator)
	case *ast.ArrowFunctionLiteral:
		begin = w.enter(n, n.Start, n.Async, false)
	}
	result := node
	w.depth++
	if w.depth <= maxSyntaxDepth {
		w.dropNaming(node)
		w.check(node)
		descend()
		if len(w.problems) == 0 {
			result = w.rewriteNode(node, begin)
		}
	} else if len(w.problems) == 0 {
		w.problems = w.program.problem(w.program.name, 1, fmt.Sprintf("an expression or a chain of statements nests more than %d deep; split it", maxSyntaxDepth))
	}
	w.depth, w.inside = w.depth-1, outer
	return result
}

// enter notes the kind of a function. For one whose calls are traced, it gives the hook that begins them.
func (w *rewriter) enter(function any, at file.Idx, async, generator bool) (begin ast.Expression) {
	w.program.Async = w.program.Async || async
	switch {
	case w.lowered[function]:
		w.inside = loweredFunction
	case generator:
		w.inside = generatorFunction
	case async && w.followsFlows(at):
		w.inside = followedFunction
		return w.hook(hookBegin, at, Site{Name: w.names[function]})
	case async:
		w.inside = asyncFunction
	default:
		w.inside = plainFunction
	}
	return nil
}

func (w *rewriter) rewriteNode(node any, begin ast.Expression) any {
	if w.inside == loweredFunction {
		w.finishLowering(node)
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
		if begin != nil {
			w.followFlow(n.Body, begin)
		}
		w.guardBlock(n.Body)
	case *ast.ArrowFunctionLiteral:
		if begin != nil {
			w.followFlow(blockBody(n), begin)
		}
		w.guardArrow(n)
	case *ast.YieldExpression:
		if w.inside != loweredFunction {
			return w.rewriteYield(n)
		}
	case *ast.AwaitExpression:
		if w.inside == topLevel {
			w.program.Async, w.program.Awaits = true, true
		}
		if w.inside == followedFunction || w.inside == topLevel && w.followsFlows(n.Await) {
			n.Argument = w.hook(hookAwait, n.Await, Site{}, n.Argument)
		}
	case *ast.ClassLiteral:
		w.exposePrivateFields(n)
	case *ast.ThrowStatement:
		if w.inside == followedFunction {
			n.Argument = w.hook(hookThrew, n.Throw, Site{}, n.Argument)
		}
	case *ast.ExpressionStatement:
		n.Expression = w.watchDropped(n.Expression)
	case *ast.ReturnStatement:
		if call, ok := n.Argument.(*ast.CallExpression); ok && w.inside == generatorFunction && w.mayBlame(call.Idx0()) {
			n.Argument = w.hook(hookReturned, call.Idx0(), Site{Call: w.callText(call)}, call)
		}
	case *ast.CallExpression:
		if arrow, ok := forEachCallback(n).(*ast.ArrowFunctionLiteral); ok {
			if body, ok := arrow.Body.(*ast.ExpressionBody); ok {
				body.Expression = w.watchDropped(body.Expression)
			}
		}
	}
	if makesPromise(node) && !w.program.Options.Unguarded {
		return w.hook(hookMade, node.(ast.Expression).Idx0(), Site{}, node.(ast.Expression))
	}
	return node
}

// hook makes the call name(site, arguments...).
func (w *rewriter) hook(name unistring.String, at file.Idx, s Site, arguments ...ast.Expression) ast.Expression {
	s.Place = cmp.Or(w.place(at), w.program.at(w.program.name, 1, 0))
	s.Async, s.Tasks = w.inside >= asyncFunction, w.tasks[s.Place.File]
	w.program.Sites = append(w.program.Sites, s)
	w.program.Mentions[name.String()] = true
	index := len(w.program.Sites) - 1
	number := &ast.NumberLiteral{Idx: at, Literal: strconv.Itoa(index), Value: int64(index)}
	return callOf(name, at, append([]ast.Expression{number}, arguments...)...)
}

func callOf(name unistring.String, at file.Idx, arguments ...ast.Expression) ast.Expression {
	return &ast.CallExpression{Callee: &ast.Identifier{Name: name, Idx: at}, LeftParenthesis: at, RightParenthesis: at, ArgumentList: arguments}
}

// place gives nil in code that the user did not write.
func (w *rewriter) place(at file.Idx) *kernel.Place {
	return w.program.original(w.file.Position(int(at) - w.file.Base()))
}

// textFrom gives the source from place to the end of its line.
func (w *rewriter) textFrom(place *kernel.Place) string {
	if w.lines[place.File] == nil {
		w.lines[place.File] = strings.Split(w.program.sources[place.File], "\n")
	}
	if lines := w.lines[place.File]; place.Line <= len(lines) {
		line := lines[place.Line-1]
		return line[min(place.Column-1, len(line)):]
	}
	return ""
}
