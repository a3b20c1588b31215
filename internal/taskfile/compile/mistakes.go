package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"

	"github.com/hocket-dev/hocket/internal/taskfile"
)

// check reports the mistakes that show in the source alone.
func (w *rewriter) check(node any) {
	switch n := node.(type) {
	case *ast.DotExpression:
		if name := memberOf(n, unbound); name != "" {
			w.refuse(n.Idx0(), fmt.Sprintf("%s is not imported; add `import { %s } from \"hocket\"`", name, name))
		}
	case *ast.CallExpression:
		if callback, ok := forEachCallback(n).(*ast.FunctionLiteral); ok && callback.Generator {
			w.refuse(callback.Function, "forEach drops the generators that this function makes, so they never run; write `for (const item of items)` and yield inside it")
		}
		if hocketCallee(n) == "param" && len(n.ArgumentList) > 0 {
			if name, ok := n.ArgumentList[0].(*ast.StringLiteral); ok {
				w.program.ParamNames[name.Value.String()] = true
			}
		}
	}
}

// refuse keeps the first place of each mistake in the user's own code.
func (w *rewriter) refuse(at file.Idx, message string) {
	if w.mayBlame(at) && !slices.ContainsFunc(w.problems, func(p taskfile.Problem) bool { return p.Message == message }) {
		w.problems = append(w.problems, taskfile.Problem{Place: w.place(at), Message: message})
	}
}

// hocketCallee gives the name of the function that is called, as the hocket module would export it.
func hocketCallee(call *ast.CallExpression) string {
	if dot, ok := call.Callee.(*ast.DotExpression); ok && dot.Identifier.Name == "param" {
		return "param" // of the module as a whole
	}
	if name, ok := strings.CutPrefix(nameOf(call.Callee), own); ok || name == "param" {
		return name
	}
	return ""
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

func forEachCallback(call *ast.CallExpression) ast.Expression {
	if dot, ok := call.Callee.(*ast.DotExpression); ok && dot.Identifier.Name == "forEach" && len(call.ArgumentList) > 0 {
		return call.ArgumentList[0]
	}
	return nil
}

// callText words a call as the user wrote it, with long arguments left out.
func (w *rewriter) callText(call *ast.CallExpression) string {
	text := func(from, to file.Idx) string {
		part := strings.ReplaceAll(w.code[min(int(from), int(to))-w.file.Base():int(to)-w.file.Base()], own, "")
		if len(part) > 80 || strings.Contains(part, "\n") {
			return "…"
		}
		return part
	}
	return text(call.Idx0(), call.LeftParenthesis) + "(" + text(call.LeftParenthesis+1, call.RightParenthesis) + ")"
}
