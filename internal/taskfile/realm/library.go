package realm

import (
	"embed"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/dop251/goja"
	"github.com/evanw/esbuild/pkg/api"
)

// The part of the realm that is written in TypeScript. A file is compiled when the process first
// needs it, and runs in a runtime when that first does.
//
//go:embed lib
var libraryFiles embed.FS

// Builtins lists the modules of Node that a program can import. Each is the default export of a
// file in lib/node.
var Builtins = func() (names []string) {
	_ = fs.WalkDir(libraryFiles, "lib/node", func(file string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			names = append(names, strings.TrimSuffix(strings.TrimPrefix(file, "lib/node/"), ".ts"))
		}
		return nil
	})
	return names
}()

// libraryGlobals lists, by file, the exports that are globals. Any of them needs the event loop.
var libraryGlobals = map[string][]string{
	"timers":  {"setTimeout", "setInterval", "setImmediate", "clearTimeout", "clearInterval", "clearImmediate", "queueMicrotask"},
	"process": {"process"},
}

// hostFunction gives what those files import from "host" under name. lib/host.d.ts declares them.
func (r *Runtime) hostFunction(name string) func(Call) goja.Value {
	switch name {
	case "work":
		return r.loop.doWork
	case "starter":
		return r.loop.starter
	case "setCallback":
		return r.loop.setCallback
	case "nextTick":
		return r.loop.nextTick
	case "uncaught":
		return r.loop.uncaught
	}
	return nil
}

var compiledLibrary sync.Map

func compileLibrary(name string) *goja.Program {
	compiled, known := compiledLibrary.Load(name)
	if !known {
		compiled, _ = compiledLibrary.LoadOrStore(name, sync.OnceValue(func() *goja.Program {
			source, err := libraryFiles.ReadFile("lib/" + name + ".ts")
			result := api.Transform(string(source), api.TransformOptions{
				Loader: api.LoaderTS, Format: api.FormatCommonJS, Target: api.ES2022,
				Banner: "(function (require, module) {", Footer: "})",
			})
			if err != nil || len(result.Errors) > 0 {
				panic("lib/" + name + " does not compile")
			}
			return goja.MustCompile(builtInSource, string(result.Code), true)
		}))
	}
	return compiled.(func() *goja.Program)()
}

// Require gives the exports of a file of lib, by its path without the ending. Call it from inside
// JavaScript, or [Runtime.Try].
func (r *Runtime) Require(name string) *goja.Object {
	record := r.required[name]
	if record == nil {
		record = r.VM.NewObject()
		r.required[name] = record
		require := r.VM.ToValue(func(c goja.FunctionCall) goja.Value {
			if wanted := c.Argument(0).String(); wanted != "host" {
				return r.Require(path.Join(path.Dir(name), strings.TrimSuffix(wanted, ".ts")))
			}
			return r.VM.NewDynamicObject(&hostModule{r, map[string]goja.Value{}})
		})
		function, _ := goja.AssertFunction(r.Must(r.VM.RunProgram(compileLibrary(name))))
		r.Must(function(goja.Undefined(), require, record))
	}
	return record.Get("exports").(*goja.Object)
}

// CallLibrary calls an export of a file of lib. It throws what that throws.
func (r *Runtime) CallLibrary(file, name string, arguments ...goja.Value) goja.Value {
	return r.Must(r.Method(r.Require(file), name)(goja.Undefined(), arguments...))
}

// hostModule makes each function when it is first asked for. It can be imported only by name.
type hostModule struct {
	runtime *Runtime
	made    map[string]goja.Value
}

func (m *hostModule) Get(name string) goja.Value {
	if function := m.runtime.hostFunction(name); m.made[name] == nil && function != nil {
		m.made[name] = m.runtime.Function(name, function)
	}
	return m.made[name]
}

func (m *hostModule) Has(name string) bool        { return m.Get(name) != nil }
func (m *hostModule) Set(string, goja.Value) bool { return false }
func (m *hostModule) Delete(string) bool          { return false }
func (m *hostModule) Keys() []string              { return nil }

// mentions says whether the program might use a global.
func (r *Runtime) mentions(name string) bool {
	m := r.Program.Mentions
	return m[name] || m["globalThis"] || m["eval"] || m["Function"]
}

func (r *Runtime) needsLoop() bool {
	for _, names := range libraryGlobals {
		for _, name := range names {
			if r.Program.Mentions[name] {
				return true
			}
		}
	}
	return r.Program.Async || r.mentions("Promise")
}

// defineLibraryGlobals gives each a getter, which loads its file and then makes way for the value.
func (r *Runtime) defineLibraryGlobals() {
	global := r.VM.GlobalObject()
	for _, file := range libraryGlobalFiles {
		for _, name := range libraryGlobals[file] {
			if !r.mentions(name) {
				continue
			}
			define := func(value goja.Value) goja.Value {
				_ = global.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE)
				return value
			}
			get := r.VM.ToValue(func(goja.FunctionCall) goja.Value { return define(r.Require(file).Get(name)) })
			set := r.VM.ToValue(func(c goja.FunctionCall) goja.Value { return define(c.Argument(0)) })
			_ = global.DefineAccessorProperty(name, get, set, goja.FLAG_TRUE, goja.FLAG_FALSE)
		}
	}
}

var libraryGlobalFiles = slices.Sorted(maps.Keys(libraryGlobals))
