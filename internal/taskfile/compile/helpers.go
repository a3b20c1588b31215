package compile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"
)

// esbuild puts helpers at the top of a bundle. This file is all that relies on their names, which
// go.mod pins, and which the tests against Node would miss at once if they changed.
const (
	helperName           = "__name"
	helperAwait          = "__await"
	helperAsyncGenerator = "__asyncGenerator"
	helperYieldStar      = "__yieldStar"
	helperForAwait       = "__forAwait"
)

var declaresLexically = regexp.MustCompile(`^(export\s+)?(const|let|class)\s`)

// restoreTopLevel undoes what bundling does to the meaning of the top level.
func (w *rewriter) restoreTopLevel(top *ast.FunctionLiteral) {
	for i, statement := range top.Body.List {
		variables, ok := statement.(*ast.VariableStatement)
		if !ok || variables.List[0].Initializer == nil {
			continue
		}
		place := w.place(variables.Var)
		if place == nil {
			w.noteHelper(variables.List[0])
		} else if !InDependency(place) && declaresLexically.MatchString(w.textFrom(place)) {
			// As a var, it would be undefined before its declaration, and not an error.
			top.Body.List[i] = &ast.LexicalDeclaration{Idx: variables.Var, Token: token.LET, List: variables.List}
			w.lexical[variables.List[0]] = true
		}
	}
	top.DeclarationList = slices.DeleteFunc(top.DeclarationList, func(d *ast.VariableDeclaration) bool { return w.lexical[d.List[0]] })
}

// replaceHelpers puts the realm's async generators in place of esbuild's, which take other numbers
// of microtasks than the language says.
func (w *rewriter) replaceHelpers() {
	for name, binding := range w.replaced {
		text := &ast.StringLiteral{Idx: binding.Idx0(), Value: unistring.String(strings.TrimPrefix(name, "__"))}
		binding.Initializer = callOf(hookLowered, text.Idx, text)
	}
}

func (w *rewriter) noteHelper(binding *ast.Binding) {
	variable, ok := binding.Target.(*ast.Identifier)
	if !ok {
		return
	}
	switch name := strings.TrimRight(variable.Name.String(), "0123456789"); name {
	case helperAwait, helperAsyncGenerator, helperYieldStar, helperForAwait:
		binding.Initializer = &ast.NullLiteral{Idx: variable.Idx}
		w.replaced[name] = binding
		fallthrough
	case helperName:
		w.helpers[name] = variable.Name
	}
}

func (w *rewriter) callsHelper(e any, name string) (*ast.CallExpression, bool) {
	if call, ok := e.(*ast.CallExpression); ok {
		callee, ok := call.Callee.(*ast.Identifier)
		return call, ok && callee.Name == w.helpers[name]
	}
	return nil, false
}

// named reads __name(value, "name"), with which esbuild keeps a name that it may have changed.
func (w *rewriter) named(e any) (value ast.Expression, name string, ok bool) {
	if call, ok := w.callsHelper(e, helperName); ok {
		if text, ok := call.ArgumentList[1].(*ast.StringLiteral); ok {
			return call.ArgumentList[0], text.Value.String(), true
		}
	}
	return nil, "", false
}

// dropNaming takes out the calls of __name that change nothing. They are most, and would make each
// closure several times as dear.
func (w *rewriter) dropNaming(node any) {
	switch n := node.(type) {
	case *ast.Binding:
		n.Initializer = w.unnamed(n.Initializer, nameOf(n.Target))
	case *ast.AssignExpression:
		if n.Operator == token.ASSIGN {
			n.Right = w.unnamed(n.Right, nameOf(n.Left))
		}
	case *ast.PropertyKeyed:
		if !n.Computed {
			n.Value = w.unnamed(n.Value, nameOf(n.Key))
		}
	case *ast.FieldDefinition:
		n.Initializer = w.unnamed(n.Initializer, nameOf(n.Key))
	case *ast.MethodDefinition:
		w.names[n.Body] = nameOf(n.Key)
	case *ast.FunctionDeclaration:
		w.declared[n.Function.Name.Name] = len(w.program.Sites)
	case *ast.ExpressionStatement:
		if value, name, ok := w.named(n.Expression); ok && nameOf(value) == name {
			n.Expression = &ast.NullLiteral{Idx: n.Idx0()}
		} else if site, known := w.declared[unistring.String(nameOf(value))]; ok && known && site < len(w.program.Sites) {
			w.program.Sites[site].Name = name
		}
	case *ast.CallExpression:
		if value, name, ok := w.named(n); ok {
			w.names[value] = name
		}
	}
}

// unnamed gives e without its call of __name, if it gets the same name from where it stands.
func (w *rewriter) unnamed(e ast.Expression, given string) ast.Expression {
	if class, ok := e.(*ast.ClassLiteral); ok && class.Name == nil && len(class.Body) > 0 {
		if block, ok := class.Body[0].(*ast.ClassStaticBlock); ok && len(block.Block.List) == 1 {
			if statement, ok := block.Block.List[0].(*ast.ExpressionStatement); ok {
				if _, name, ok := w.named(statement.Expression); ok && name == given {
					class.Body = class.Body[1:]
				}
			}
		}
	}
	value, name, ok := w.named(e)
	if function, isFunction := value.(*ast.FunctionLiteral); isFunction && function.Name != nil {
		given = function.Name.Name.String()
	}
	if ok && name == given {
		e = value
	}
	if e != nil {
		w.names[e] = given
	}
	return e
}

func nameOf(node any) string {
	switch n := node.(type) {
	case *ast.Identifier:
		return n.Name.String()
	case *ast.StringLiteral:
		return n.Value.String()
	case *ast.PrivateIdentifier:
		return "#" + n.Name.String()
	}
	return ""
}
