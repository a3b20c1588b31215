package compile

import (
	"io/fs"
	"maps"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
	"github.com/evanw/esbuild/pkg/api"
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
	trackResolver = own + "$resolver" // (function) gives a stand-in, for a thenable to call
	trackUnknown  = own + "$unknown"  // (value), in a turn that may touch anything
	trackBlind    = own + "$blind"    // (value), after which every turn may
)

// TrackHooks are the parameters of the function that tracked code gives. That function's result is
// what the same code gives when it is not tracked.
var TrackHooks = []string{
	trackScope, trackLoad, trackStore, trackGet, trackSet, trackDelete, trackIn, trackHeld, trackScan, trackGetAny,
	trackFresh, trackResult, trackNew, trackBuilt, trackAwaited, trackRest, trackStarted, trackResolver, trackUnknown, trackBlind,
}

// trackedLowerings is the syntax that esbuild spells out for tracked code, where a hook would end a short circuit.
var trackedLowerings = map[string]bool{"optional-chain": false, "logical-assignment": false}

func (p *Program) withLowerings(supported map[string]bool) map[string]bool {
	if p.Options.tracked {
		maps.Copy(supported, trackedLowerings)
	}
	return supported
}

// Tracked gives the same program with [TrackHooks], or nil if that passes a limit of the compiler.
// The first call compiles it, from the sources as they were read.
func (p *Program) Tracked() *Program { return p.tracked() }

// Tracks says whether this is the result of [Program.Tracked].
func (p *Program) Tracks() bool { return p.Options.tracked }

func (p *Program) compileTracked() *Program {
	files, options := p.Files(), p.Options
	options.Dir, options.tracked = "", true
	options.Read = func(path string) ([]byte, error) {
		text, known := files[path]
		if !known {
			return nil, fs.ErrNotExist
		}
		return []byte(text), nil
	}
	tracked, _ := Compile(p.name, []byte(p.Source()), options)
	return tracked
}

// TrackedScript compiles a function of the realm's own, in strict JavaScript, with [TrackHooks]. It panics
// on a mistake in that.
func TrackedScript(name, function string) *goja.Program {
	lowered := api.Transform(function, api.TransformOptions{Target: api.ES2022, Supported: trackedLowerings})
	tree, err := parser.ParseFile(nil, name, string(lowered.Code), 0, parser.WithDisableSourceMaps)
	if err != nil {
		panic(err)
	}
	track(tree, "", false)
	program, err := goja.CompileAST(tree, true)
	if err != nil {
		panic(err)
	}
	return program
}
