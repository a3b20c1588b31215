// Package module is what a task file imports as "hocket", and what commands call of its exports.
// Each part lists its functions in a table, and declares them in types/.
package module

import (
	"embed"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

//go:embed types/*.d.ts
var types embed.FS

// Declarations returns hocket.d.ts: the types and documentation of the whole module.
func Declarations() string {
	files, _ := fs.Glob(types, "types/*.d.ts")
	files = slices.DeleteFunc(files, func(file string) bool { return file == "types/hocket.d.ts" })
	var parts []string
	for _, file := range append([]string{"types/hocket.d.ts"}, files...) {
		part, _ := types.ReadFile(file)
		parts = append(parts, string(part))
	}
	return strings.Join(parts, "\n")
}

// functions are exports of the module, by name. A nil result is undefined.
type functions map[string]func(*Run, realm.Call) goja.Value

var definitions = func() functions {
	all := functions{"param": declareParam, "loadTest": loadTest, "mapReduce": mapReduce}
	for _, part := range []functions{
		taskFunctions, sharingFunctions, checkFunctions, socketFunctions, execFunctions,
		poolFunctions, loadFunctions, processorFunctions, worldFunctions, asyncFunctions,
		queryFunctions, passwordFunctions,
	} {
		maps.Copy(all, part)
	}
	return all
}()

// Names lists the module's exports.
var Names = slices.Sorted(maps.Keys(definitions))

// Run is one run of a program: a runtime, and what the module keeps for it. It belongs to one
// goroutine at a time, and must be closed.
type Run struct {
	*realm.Runtime
	params   []taskfile.Param
	outcome  goja.Callable
	declared int             // tasks
	stems    map[string]bool // the functions' names that a declared task has taken as its own
	cpu      cpu
	sockets  kernel.Network
	db       database
	// handler is set while the run serves requests.
	handler *Handler
	// requests is the prototype of what handle is given.
	requests      *goja.Object
	outcomeAt     *kernel.Place
	cellPrototype *goja.Object
}

// Start makes a runtime and runs the program's top level. A failure there is the result of
// [Run.Finish], and Failure tells of it at once.
func Start(p *compile.Program, options taskfile.Options) *Run {
	r := newRun(p, options)
	r.start()
	return r
}

func newRun(p *compile.Program, options taskfile.Options) *Run {
	return &Run{Runtime: realm.New(p, options)}
}

func (r *Run) start() {
	if r.Options.EarlyTimers {
		r.Kernel.AllowEarlyTimers()
	}
	r.Load(func(name string) goja.Value {
		function := r.Function(name, func(c realm.Call) goja.Value { return definitions[name](r, c) })
		if name == "random" {
			_ = function.(*goja.Object).Set("exp", r.Function("random.exp", randomExp))
		}
		return function
	})
	if main := r.Main(); main != nil && r.Options.IgnoreTasks {
		r.Kernel.RunUntil(main) // only then are the exports there
	}
	r.checkParamNames()
}

// Close ends the run, and rolls back a transaction that it has left. In a real run, no call of
// [taskfile.Outside.Background] may be under way.
func (r *Run) Close() {
	r.Runtime.Close()
	if r.db != nil {
		r.db.close()
	}
}

// offered gives a part of the outside, and throws if the command has none.
func offered[T comparable](r *Run, part T, what string) T {
	if part == *new(T) {
		r.Throw(kernel.NewError("Error", "this command offers a task file no %s", what))
	}
	return part
}
