package compile

import (
	"fmt"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

// checkCells refuses a test of a cell that was meant for its value, where no method of the cell would
// get to see it: a strict comparison with a literal, or a condition. It knows the cells that are
// top-level variables, whose names the bundler gives to nothing else.
func (w *rewriter) checkCells(top *ast.BlockStatement) {
	cells := topLevelCells(top)
	if len(cells) == 0 {
		return
	}
	var tested []ast.Expression
	walk(top, func(node any, descend func()) any {
		if assignment, ok := node.(*ast.AssignExpression); ok {
			delete(cells, variableOf(assignment.Left))
		}
		tested = append(tested, testedBy(node)...)
		w.depth++
		if w.depth <= maxSyntaxDepth {
			descend()
		}
		w.depth--
		return node
	})
	for _, e := range tested {
		if name := variableOf(e); cells[name] {
			w.refuse(e.Idx0(), fmt.Sprintf("%s is a shared cell and not its value, so this test always gives the same; "+
				"write `%[1]s.peek()`, or `yield* %[1]s.get()`", name))
		}
	}
}

func topLevelCells(top *ast.BlockStatement) map[string]bool {
	cells := map[string]bool{}
	for _, statement := range top.List {
		var bindings []*ast.Binding
		switch s := statement.(type) {
		case *ast.VariableStatement:
			bindings = s.List
		case *ast.LexicalDeclaration:
			bindings = s.List
		}
		for _, binding := range bindings {
			if call, ok := binding.Initializer.(*ast.CallExpression); ok && hocketCallee(call) == "shared" {
				cells[variableOf(binding.Target)] = true
			}
		}
	}
	delete(cells, "")
	return cells
}

// testedBy gives the operands that node takes for true or false, or compares strictly with a literal.
func testedBy(node any) []ast.Expression {
	switch n := node.(type) {
	case *ast.IfStatement:
		return []ast.Expression{n.Test}
	case *ast.WhileStatement:
		return []ast.Expression{n.Test}
	case *ast.DoWhileStatement:
		return []ast.Expression{n.Test}
	case *ast.ConditionalExpression:
		return []ast.Expression{n.Test}
	case *ast.UnaryExpression:
		if n.Operator == token.NOT {
			return []ast.Expression{n.Operand}
		}
	case *ast.BinaryExpression:
		strict := n.Operator == token.STRICT_EQUAL || n.Operator == token.STRICT_NOT_EQUAL
		if n.Operator == token.LOGICAL_AND || n.Operator == token.LOGICAL_OR || strict && isLiteral(n.Right) {
			return []ast.Expression{n.Left}
		} else if strict && isLiteral(n.Left) {
			return []ast.Expression{n.Right}
		}
	}
	return nil
}

func isLiteral(e ast.Expression) bool {
	switch n := e.(type) {
	case *ast.NumberLiteral, *ast.StringLiteral, *ast.BooleanLiteral, *ast.NullLiteral:
		return true
	case *ast.UnaryExpression:
		return n.Operator == token.MINUS
	}
	return false
}

func variableOf(e ast.Expression) string {
	if variable, ok := e.(*ast.Identifier); ok {
		return variable.Name.String()
	}
	return ""
}
