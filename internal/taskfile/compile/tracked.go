package compile

import (
	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
)

// The hooks by which tracked code tells what it touches. Each gives its first argument back, unless
// it says otherwise, and the access itself stays in the code. So errors and names are as they were.
const (
	trackScope    = own + "$scope"    // () gives the identity of a block's variables
	trackLoad     = own + "$load"     // (scope, name)
	trackStore    = own + "$store"    // (value, scope, name)
	trackGet      = own + "$get"      // (object, key), which holds the key
	trackSet      = own + "$set"      // (object, key), likewise
	trackDelete   = own + "$delete"   // (object, key), likewise
	trackIn       = own + "$in"       // (key, object), which holds the object
	trackHeld     = own + "$held"     // () gives what the last hook holds
	trackScan     = own + "$scan"     // (object), whose keys are listed
	trackGetAny   = own + "$getAny"   // (key), which is read from an object that no hook can see
	trackFresh    = own + "$fresh"    // (object), which has just been made
	trackResult   = own + "$result"   // (value), which a call gave
	trackNew      = own + "$new"      // (class, arguments), which holds the arguments
	trackBuilt    = own + "$built"    // (object), which new gave
	trackAwaited  = own + "$awaited"  // (value)
	trackRest     = own + "$rest"     // (arguments, from) gives a rest parameter
	trackStarted  = own + "$started"  // (scope), which a generator got when it was made
	trackResolver = own + "$resolver" // (function, scope) gives a stand-in, for a thenable to call
	trackDefines  = own + "$defines"  // (key), of a property that an object literal or a class has
	trackUnknown  = own + "$unknown"  // (value), in a turn that may touch anything
	trackBlind    = own + "$blind"    // (value), after which every turn may
	trackEnter    = own + "$enter"    // (directive), which a function of the realm's own begins with
	trackLeave    = own + "$leave"    // () at the end of that function
)

// TrackHooks are the parameters of the function that tracked code gives. That function's result is
// what the same code gives when it is not tracked.
var TrackHooks = []string{
	trackScope, trackLoad, trackStore, trackGet, trackSet, trackDelete, trackIn, trackHeld, trackScan, trackGetAny,
	trackFresh, trackResult, trackNew, trackBuilt, trackAwaited, trackRest, trackStarted, trackResolver, trackDefines,
	trackUnknown, trackBlind, trackEnter, trackLeave,
}

// Tracked gives the same program with [TrackHooks], or nil if that passes a limit of the compiler.
// The first call compiles it.
func (p *Program) Tracked() *Program { return p.tracked() }

// Tracks says whether this is the result of [Program.Tracked].
func (p *Program) Tracks() bool { return p.Options.tracked }

func (p *Program) compileTracked(bundled bundle) *Program {
	tracked := &Program{
		Options: p.Options, Mentions: map[string]bool{}, ParamNames: map[string]bool{},
		name: p.name, sources: p.sources, given: p.given, linksText: p.linksText, isModule: p.isModule,
	}
	tracked.Options.tracked = true
	if problems := tracked.rewrite(bundled); len(problems) > 0 {
		return nil
	}
	return tracked
}

// TrackedScript compiles a function of the realm's own, in strict JavaScript, with [TrackHooks]. It panics
// on a mistake in that.
func TrackedScript(name, function string) *goja.Program {
	tree, err := parser.ParseFile(nil, name, function, 0, parser.WithDisableSourceMaps)
	if err != nil {
		panic(err)
	}
	track(tree, false)
	program, err := goja.CompileAST(tree, true)
	if err != nil {
		panic(err)
	}
	return program
}
