package compile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"

	"github.com/hocket-dev/hocket/internal/taskfile"
)

// absentGlobals gives the cure for each global that people reach for and a task file lacks.
var absentGlobals = map[string]string{
	"setTimeout":            "write `yield* sleep(ms)` in a task",
	"setInterval":           "write a task that loops around `yield* sleep(ms)`",
	"setImmediate":          "a bare `yield` lets the other tasks run",
	"queueMicrotask":        "a bare `yield` lets the other tasks run",
	"requestAnimationFrame": "write `yield* sleep(ms)` in a task",
	"clearTimeout":          "use `yield* kill(task)` or `yield* timeout(ms, body)`",
	"clearInterval":         "use `yield* kill(task)`",
	"Promise":               "start a `function*` with spawn, all or race",
	"fetch":                 "simulate the request with `yield* sleep(ms)`, or run curl with exec",
	"process":               "take settings with param(), and print with console.log",
}

const notAsync = "tasks are generators, not async functions; write `function* () { yield* sleep(1) }`, with `yield*` in place of await"

// check reports the mistakes that show in the source alone.
func (w *rewriter) check(node any) {
	switch n := node.(type) {
	case *ast.FunctionLiteral:
		if n.Async {
			w.refuse(n.Function, notAsync)
		}
	case *ast.ArrowFunctionLiteral:
		if n.Async {
			w.refuse(n.Start, notAsync)
		}
	case *ast.DotExpression:
		w.checkName(n)
	case *ast.CallExpression:
		if callback, ok := forEachCallback(n).(*ast.FunctionLiteral); ok && callback.Generator {
			w.refuse(callback.Function, "forEach drops the generators that this function makes, so they never run; write `for (const item of items)` and yield inside it")
		}
		if name, ok := literalArgument(n, "param"); ok {
			w.program.ParamNames[name] = true
		}
		if name, ok := literalArgument(n, "require"); ok && name != "hocket" {
			w.problems = append(w.problems, w.program.resolve(w.module, name, w.place(n.ArgumentList[0].Idx0()))...)
		}
	}
}

var hocketImport = regexp.MustCompile(`^import_hocket\d*$`)

func (w *rewriter) checkName(n *ast.DotExpression) {
	object, ok := n.Left.(*ast.Identifier)
	if !ok {
		return
	}
	name := n.Identifier.Name.String()
	switch {
	case object.Name == unbound && absentGlobals[name] != "":
		w.refuse(object.Idx, fmt.Sprintf("a task file has no %s; %s", name, absentGlobals[name]))
	case object.Name == unbound:
		w.refuse(object.Idx, fmt.Sprintf("%s is not imported; add `import { %s } from \"hocket\"`", name, name))
	case !slices.Contains(w.program.Options.Exports, name) && name != "default" && hocketImport.MatchString(object.Name.String()) && !w.shadowsHocket():
		w.refuse(object.Idx, fmt.Sprintf("\"hocket\" exports no %s; %s", name, taskfile.Suggest(name, w.program.Options.Exports)))
	}
}

// shadowsHocket says whether the module imports a file of its own called hocket, for which esbuild
// makes the same variable name.
func (w *rewriter) shadowsHocket() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(w.module.Imports)), func(name string) bool { return strings.Contains(name, "hocket") })
}

// refuse keeps the first place of each mistake.
func (w *rewriter) refuse(at file.Idx, message string) {
	if !slices.ContainsFunc(w.problems, func(p taskfile.Problem) bool { return p.Message == message }) {
		w.problems = append(w.problems, taskfile.Problem{Place: w.place(at), Message: message})
	}
}

// memberOf gives m if e is object.m, and otherwise "".
func memberOf(e ast.Expression, object string) string {
	if dot, ok := e.(*ast.DotExpression); ok {
		if left, ok := dot.Left.(*ast.Identifier); ok && left.Name.String() == object {
			return dot.Identifier.Name.String()
		}
	}
	return ""
}

// literalArgument gives the string that a call of function begins with.
func literalArgument(call *ast.CallExpression, function string) (string, bool) {
	callee := call.Callee
	if sequence, ok := callee.(*ast.SequenceExpression); ok {
		callee = sequence.Sequence[len(sequence.Sequence)-1]
	}
	if dot, ok := callee.(*ast.DotExpression); ok && function != "require" {
		callee = &dot.Identifier
	}
	if name, ok := callee.(*ast.Identifier); ok && name.Name.String() == function && len(call.ArgumentList) > 0 {
		if text, ok := call.ArgumentList[0].(*ast.StringLiteral); ok {
			return text.Value.String(), true
		}
	}
	return "", false
}

func forEachCallback(call *ast.CallExpression) ast.Expression {
	if dot, ok := call.Callee.(*ast.DotExpression); ok && dot.Identifier.Name == "forEach" && len(call.ArgumentList) > 0 {
		return call.ArgumentList[0]
	}
	return nil
}

// start is where a call begins. esbuild writes the call of an import as (0, module.name)(…).
func start(call *ast.CallExpression) file.Idx {
	if sequence, ok := call.Callee.(*ast.SequenceExpression); ok {
		return sequence.Sequence[len(sequence.Sequence)-1].Idx0()
	}
	return call.Idx0()
}

var importedName = regexp.MustCompile(`\(0, import_\w+\.([\w$]+)\)|import_\w+\.`)

// callText words a call as the user wrote it, with long arguments left out.
func (w *rewriter) callText(call *ast.CallExpression) string {
	text := func(from, to file.Idx) string {
		part := w.code[min(int(from), int(to))-w.file.Base() : int(to)-w.file.Base()]
		if len(part) > 80 || strings.Contains(part, "\n") {
			return "…"
		}
		return importedName.ReplaceAllString(part, "$1")
	}
	callee := text(start(call), call.LeftParenthesis)
	if _, ok := call.Callee.(*ast.SequenceExpression); ok {
		callee = strings.TrimSuffix(callee, ")")
	}
	return callee + "(" + text(call.LeftParenthesis+1, call.RightParenthesis) + ")"
}
