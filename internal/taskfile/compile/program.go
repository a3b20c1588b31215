// Package compile turns a task file into a [Program], which any number of goroutines may share.
// esbuild strips the types and bundles the imports, and a rewrite of the syntax tree adds the hooks
// that the realm answers.
package compile

import (
	"maps"
	"strings"
	"sync"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// MaxSource bounds a task file together with what it imports, in bytes.
const MaxSource = 32 << 20

// Options are the choices that shape a program's code.
type Options struct {
	// Read gives an imported file, by a slash-separated path from the task file's folder. Without
	// it, only "hocket" and the Builtins can be imported. It is called by one goroutine at a time.
	Read func(path string) ([]byte, error)
	// Dir is that folder on disk, as an absolute path free of links, in which esbuild looks for files
	// and packages. Without it, Read has to give what [Program.Files] of an earlier program held.
	Dir string
	// NotFound, without Dir, is the advice for an import that Read does not have.
	NotFound string
	// Unguarded leaves out the counting of steps, and the watchdog with it, and does not follow
	// calls of async functions. It is for code that runs for real, and that its caller stops.
	Unguarded bool
	// Exports are the names in the hocket module, and Builtins the modules of Node that there are.
	Exports, Builtins []string

	tracked bool
}

// Program is a compiled task file.
type Program struct {
	Options Options
	// Code gives a function, which takes the hooks in the order of [Hooks], and runs the top level.
	Code  *goja.Program
	Sites []Site
	// Mentions has every identifier, property name and hook of a [Site], so that unused parts cost nothing.
	Mentions map[string]bool
	// ParamNames holds the names that calls of param() spell out, which a task may reach late.
	ParamNames map[string]bool
	// Async says that the code needs the event loop, and Awaits that the top level is async.
	Async, Awaits bool

	name    string
	sources map[string]string // by path
	// given is what came with the sources, and linksText what goes with them, which few programs are asked for.
	given     links
	linksText func() string
	isModule  func() bool
	// mapped gives the path of a source by its name in the source map.
	mapped     map[string]string
	remembered sync.Map
	frames     sync.Map // from a goja.StackFrame to its *kernel.Place
	// sharedInHandler is the first top-level object that an exported handle uses.
	sharedInHandler *kernel.Failure
	// tracked compiles the result of [Program.Tracked], once.
	tracked func() *Program
}

// Compile prepares a task file, whose base name is name. Its error is a [*taskfile.CompileError].
func Compile(name string, source []byte, options Options) (*Program, error) {
	p := &Program{Options: options, name: name, sources: map[string]string{}, Mentions: map[string]bool{}, ParamNames: map[string]bool{}}
	bundled, problems := p.bundle(source)
	p.tracked = sync.OnceValue(func() *Program { return p.compileTracked(bundled) })
	if len(problems) == 0 {
		problems = p.rewrite(bundled)
	}
	if len(problems) > 0 {
		return nil, &taskfile.CompileError{Problems: problems[:min(len(problems), 10)]}
	}
	return p, nil
}

// Imports says whether the program may use this export of the hocket module.
func (p *Program) Imports(name string) bool { return p.Mentions[own+name] }

// IsScript says whether Node would load the task file as CommonJS, and so run its ticks before its
// promises. It is false for a program that has no ticks.
func (p *Program) IsScript() bool { return p.Mentions["nextTick"] && !p.isModule() }

// ImportsBuiltin says whether the program imports any module of Node.
func (p *Program) ImportsBuiltin() bool { return p.Mentions[hookBuiltin] }

// Remember gives what find gave when the program was first asked about key, so that a search works it out once.
func (p *Program) Remember(key any, find func() any) any {
	value, known := p.remembered.Load(key)
	if !known {
		value, _ = p.remembered.LoadOrStore(key, find())
	}
	return value
}

// Text gives one of the program's files, by the path that a place has.
func (p *Program) Text(path string) string { return p.sources[path] }

// OwnCodeHas says whether a file that is no dependency has this text.
func (p *Program) OwnCodeHas(text string) bool {
	for path, source := range p.sources {
		if !isDependency(path) && strings.Contains(source, text) {
			return true
		}
	}
	return false
}

// Name is the task file's base name.
func (p *Program) Name() string { return p.name }

// Source is the task file's text, with LF line ends and no byte-order mark.
func (p *Program) Source() string { return p.sources[p.name] }

// Files is all that it takes to compile the program again elsewhere: the text of the task file and
// of all it imports, by path, and under [LinksFile] where each import led.
func (p *Program) Files() map[string]string {
	files := maps.Clone(p.sources)
	if text := p.linksText(); text != "" {
		files[LinksFile] = text
	}
	return files
}

// Line gives the source line at place, or "".
func (p *Program) Line(place *kernel.Place) string {
	if place == nil {
		return ""
	}
	number := 0
	for line := range strings.SplitSeq(p.sources[place.File], "\n") {
		number++
		if number == place.Line {
			return line
		}
	}
	return ""
}

// Header is the first line of the program's trace.
func (p *Program) Header() trace.Header { return trace.Header{File: p.Name(), Source: p.Source()} }
