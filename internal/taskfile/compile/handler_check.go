package compile

import (
	"github.com/dop251/goja/ast"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// sharingMakers are the functions whose results tasks share.
var sharingMakers = map[string]bool{
	"shared": true, "mutex": true, "semaphore": true, "condition": true, "channel": true, "pool": true, "resources": true,
}

// CheckHandler refuses, before any request, a handle that names a top-level cell, lock, channel or
// pool, itself or through the file's functions. A use that the source hides fails when it happens.
func (p *Program) CheckHandler() *kernel.Failure { return p.sharedInHandler }

func (w *rewriter) checkHandler(top *ast.BlockStatement) *kernel.Failure {
	// esbuild renames a local variable that shadows a top-level one, so names are enough.
	functions, kinds := topLevelNames(top)
	var failure *kernel.Failure
	var follow func(name string)
	follow = func(name string) {
		function := functions[name]
		delete(functions, name)
		walk(function, func(node any, descend func()) any {
			variable, ok := node.(*ast.Identifier)
			if !ok {
				descend()
				return node
			}
			name := variable.Name.String()
			if kinds[name] != "" && failure == nil {
				place := w.place(variable.Idx)
				failure = &kernel.Failure{Kind: taskfile.Usage, Message: taskfile.NotShared(kinds[name], name), Place: place}
			}
			follow(name)
			return node
		})
	}
	follow("handle")
	return failure
}

// topLevelNames finds a module's functions, and what made each of its shared objects.
func topLevelNames(body *ast.BlockStatement) (functions map[string]ast.Expression, kinds map[string]string) {
	functions, kinds = map[string]ast.Expression{}, map[string]string{}
	for _, statement := range body.List {
		var bindings []*ast.Binding
		switch s := statement.(type) {
		case *ast.FunctionDeclaration:
			functions[s.Function.Name.Name.String()] = s.Function
		case *ast.LexicalDeclaration:
			bindings = s.List
		case *ast.VariableStatement:
			bindings = s.List
		}
		for _, binding := range bindings {
			variable, ok := binding.Target.(*ast.Identifier)
			if !ok {
				continue
			}
			switch value := binding.Initializer.(type) {
			case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral:
				functions[variable.Name.String()] = value
			case *ast.CallExpression:
				if name := hocketCallee(value); sharingMakers[name] {
					kinds[variable.Name.String()] = name
				}
			}
		}
	}
	return functions, kinds
}
