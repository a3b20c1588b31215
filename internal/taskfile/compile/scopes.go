package compile

import (
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"
)

// variable is a declared name.
type variable struct {
	scope *scope
	// captured says that an inner function uses it, and varies that its value can differ between two turns.
	captured, varies bool
	// inParameters says that a list of parameters uses it, which cannot see into its function's body.
	inParameters bool
	// counter says that the head of a for loop declares it, so that each round has a copy.
	counter bool
	lexical bool
}

// shared says whether two turns can race for the variable.
func (v *variable) shared() bool { return v != nil && v.captured && v.varies }

// scope is a block, or the head of a function, a loop or a catch.
type scope struct {
	outer    *scope
	function *functionScope
	// owner is the node whose every execution makes these variables anew: a block, or an arrow function.
	owner     any
	variables map[unistring.String]*variable
	// pauses is the count of the function's when the scope began.
	pauses int
}

// functionScope is what the resolver knows of the function that it is in.
type functionScope struct {
	top *scope
	// pauses counts the awaits and yields so far, and loops those that the resolver is inside.
	pauses, loops int
	inParameters  bool
}

// use is a name where it is read, assigned or declared.
type use struct {
	name                             *ast.Identifier
	scope                            *scope
	assigns, inParameters, inForHead bool
}

// resolver finds what each name refers to. The code is strict, so that is known before it runs.
type resolver struct {
	scope     *scope
	uses      []use
	inForHead *scope

	// variables has each name that is used or declared, with nil for a global.
	variables map[*ast.Identifier]*variable
	// pausing has the nodes that hold an await or a yield of their own function.
	pausing map[any]bool
}

// resolve also spells out each shorthand property, whose name is no node of its own.
func resolve(root ast.Expression) *resolver {
	r := &resolver{scope: &scope{function: new(functionScope)}, variables: map[*ast.Identifier]*variable{}, pausing: map[any]bool{}}
	walk(root, r.visit)
	for _, u := range r.uses {
		v := u.scope.find(u.name.Name)
		r.variables[u.name] = v
		if v == nil || strings.HasPrefix(u.name.Name.String(), own+"$") {
			continue
		}
		sameFunction := v.scope.function == u.scope.function
		v.captured = v.captured || !sameFunction
		v.inParameters = v.inParameters || u.inParameters && v.scope == v.scope.function.top
		// The head of a loop changes its counter before anything can have captured that round's copy.
		v.varies = v.varies || u.assigns && (!v.counter || !u.inForHead || !sameFunction) || u.inForHead && v.counter && !sameFunction
	}
	return r
}

func (s *scope) find(name unistring.String) *variable {
	for ; s != nil; s = s.outer {
		if v := s.variables[name]; v != nil {
			return v
		}
	}
	return nil
}

func (r *resolver) walk(node any) { walk(node, r.visit) }

func (r *resolver) visit(node any, descend func()) any {
	outer, function := r.scope, r.scope.function
	pauses := function.pauses
	switch n := node.(type) {
	case *ast.Identifier:
		r.use(n, false)
	case *ast.PropertyShort:
		spelled := spellOut(n)
		r.walk(spelled)
		return spelled
	case *ast.BranchStatement, *ast.MetaProperty:
	case *ast.LabelledStatement:
		r.walk(n.Statement)
	case *ast.AwaitExpression, *ast.YieldExpression:
		descend()
		function.pauses++
	case *ast.FunctionDeclaration:
		r.declare(n.Function.Name, r.scope)
		descend()
	case *ast.ClassDeclaration:
		descend()
		r.declare(n.Class.Name, r.scope)
	case *ast.FunctionLiteral:
		r.enterFunction(n.Body, n.ParameterList)
		r.walk(n.Body)
	case *ast.ArrowFunctionLiteral:
		r.enterFunction(n, n.ParameterList)
		r.walk(n.Body)
	case *ast.ClassStaticBlock:
		r.enterFunction(n.Block, new(ast.ParameterList))
		r.walk(n.Block)
	case *ast.FieldDefinition:
		r.walk(n.Key)
		r.enterFunction(nil, new(ast.ParameterList))
		r.walk(n.Initializer)
	case *ast.BlockStatement:
		r.enter(n)
		descend()
	case *ast.SwitchStatement:
		r.walk(n.Discriminant)
		r.enter(outer.owner)
		r.walk(n.Body)
	case *ast.CatchStatement:
		r.enter(outer.owner)
		r.declareAll(n.Parameter, r.scope)
		r.walk(n.Body)
	case *ast.WhileStatement, *ast.DoWhileStatement, *ast.ForInStatement, *ast.ForOfStatement, *ast.ForStatement:
		function.loops++
		r.loop(node, descend)
		function.loops--
	case *ast.LexicalDeclaration:
		r.declareList(n.List, r.scope)
	case *ast.VariableStatement:
		r.declareList(n.List, function.top)
	case *ast.ForLoopInitializerVarDeclList:
		r.declareList(n.List, function.top)
	case *ast.AssignExpression:
		r.assignAll(n.Left)
		r.walk(n.Right)
	case *ast.UnaryExpression:
		if n.Operator == token.INCREMENT || n.Operator == token.DECREMENT {
			r.assignAll(n.Operand)
		} else {
			descend()
		}
	default:
		descend()
	}
	r.scope = outer
	if function.pauses > pauses {
		r.pausing[node] = true
	}
	return node
}

func spellOut(short *ast.PropertyShort) *ast.PropertyKeyed {
	name := short.Name
	spelled := &ast.PropertyKeyed{
		Key: &ast.StringLiteral{Idx: name.Idx, Value: name.Name}, Kind: ast.PropertyKindValue, Value: &name, Computed: name.Name == "__proto__",
	}
	if short.Initializer != nil {
		spelled.Value = &ast.AssignExpression{Operator: token.ASSIGN, Left: &name, Right: short.Initializer}
	}
	return spelled
}

func (r *resolver) enter(owner any) {
	r.scope = &scope{outer: r.scope, function: r.scope.function, owner: owner, pauses: r.scope.function.pauses}
}

func (r *resolver) enterFunction(owner any, parameters *ast.ParameterList) {
	function := &functionScope{inParameters: true}
	r.scope = &scope{outer: r.scope, function: function, owner: owner}
	function.top = r.scope
	r.declareList(parameters.List, r.scope)
	r.declareAll(parameters.Rest, r.scope)
	function.inParameters = false
}

func (r *resolver) loop(node any, descend func()) {
	switch n := node.(type) {
	case *ast.ForStatement:
		r.enter(r.scope.owner)
		outerHead := r.inForHead
		r.inForHead = r.scope
		if lexical, ok := n.Initializer.(*ast.ForLoopInitializerLexicalDecl); ok {
			r.declareList(lexical.LexicalDeclaration.List, r.scope)
			for _, v := range r.scope.variables {
				v.counter = true
			}
		} else {
			r.walk(n.Initializer)
		}
		r.walk(n.Test)
		r.walk(n.Update)
		r.inForHead = outerHead
		r.walk(n.Body)
	case *ast.ForInStatement:
		r.eachOf(n.Into, n.Source, n.Body)
	case *ast.ForOfStatement:
		r.eachOf(n.Into, n.Source, n.Body)
	default:
		descend()
	}
}

func (r *resolver) eachOf(into ast.ForInto, source ast.Expression, body ast.Statement) {
	r.walk(source)
	r.enter(r.scope.owner)
	switch n := into.(type) {
	case *ast.ForDeclaration:
		r.declareAll(n.Target, r.scope)
	case *ast.ForIntoVar:
		r.declareAll(n.Binding.Target, r.scope.function.top)
	case *ast.ForIntoExpression:
		r.assignAll(n.Expression)
	}
	r.walk(body)
}

func (r *resolver) use(name *ast.Identifier, assigns bool) {
	u := use{name: name, scope: r.scope, assigns: assigns}
	u.inForHead = r.inForHead != nil && r.inForHead.variables[name.Name] != nil
	for s := r.scope; s != nil; s = s.outer {
		u.inParameters = u.inParameters || s.function.inParameters
	}
	r.uses = append(r.uses, u)
}

func (r *resolver) declare(name *ast.Identifier, in *scope) {
	function, v := in.function, in.variables[name.Name]
	again := v != nil
	if !again {
		v = &variable{scope: in, lexical: in != function.top}
		if in.variables == nil {
			in.variables = map[unistring.String]*variable{}
		}
		in.variables[name.Name] = v
	}
	// A closure can look at a variable before a later turn gives it its first value.
	v.varies = v.varies || again || function.pauses > in.pauses || in == function.top && function.loops > 0
	r.variables[name] = v
}

func (r *resolver) declareList(list []*ast.Binding, in *scope) {
	for _, binding := range list {
		r.walk(binding.Initializer)
		r.declareAll(binding.Target, in)
	}
}

func (r *resolver) declareAll(target ast.Expression, in *scope) {
	r.eachTarget(target, func(name *ast.Identifier) { r.declare(name, in) })
}

func (r *resolver) assignAll(target ast.Expression) {
	r.eachTarget(target, func(name *ast.Identifier) { r.use(name, true) })
}

// eachTarget calls bind for each name that a pattern gives a value, and walks the rest of it.
func (r *resolver) eachTarget(target ast.Expression, bind func(*ast.Identifier)) {
	pauses := r.scope.function.pauses
	switch n := target.(type) {
	case *ast.Identifier:
		bind(n)
	case *ast.AssignExpression:
		r.walk(n.Right)
		r.eachTarget(n.Left, bind)
	case *ast.ArrayPattern:
		for _, element := range n.Elements {
			r.eachTarget(element, bind)
		}
		r.eachTarget(n.Rest, bind)
	case *ast.ObjectPattern:
		for i, property := range n.Properties {
			if short, ok := property.(*ast.PropertyShort); ok {
				n.Properties[i] = spellOut(short)
			}
			keyed := n.Properties[i].(*ast.PropertyKeyed)
			r.walk(keyed.Key)
			r.eachTarget(keyed.Value, bind)
		}
		r.eachTarget(n.Rest, bind)
	default:
		r.walk(target)
	}
	if r.scope.function.pauses > pauses {
		r.pausing[target] = true
	}
}
