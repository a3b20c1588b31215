package realm

import (
	"cmp"
	"embed"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/dop251/goja"
	"github.com/evanw/esbuild/pkg/api"

	"github.com/hocket-dev/hocket/internal/sharedjs"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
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

// Shared is the path from lib to the files of [sharedjs].
const Shared = "../../../sharedjs/"

func readLibrary(name string) ([]byte, error) {
	shared, isShared := strings.CutPrefix(name, Shared)
	if isShared {
		return sharedjs.Files.ReadFile(shared + ".ts")
	}
	return libraryFiles.ReadFile("lib/" + name + ".ts")
}

var compiledLibrary sync.Map

type libraryFile struct {
	name    string
	tracked bool
}

func compileLibrary(name string, tracked bool) *goja.Program {
	compiled, known := compiledLibrary.Load(libraryFile{name, tracked})
	if !known {
		compiled, _ = compiledLibrary.LoadOrStore(libraryFile{name, tracked}, sync.OnceValue(func() *goja.Program {
			source, err := readLibrary(name)
			result := api.Transform(string(source), api.TransformOptions{
				Loader: api.LoaderTS, Format: api.FormatESModule, Target: api.ES2022,
			})
			if err != nil || len(result.Errors) > 0 {
				panic("lib/" + name + " does not compile")
			}
			if tracked {
				return compile.TrackedScript(builtInSource, asFunction(string(result.Code)))
			}
			return goja.MustCompile(builtInSource, asFunction(string(result.Code)), true)
		}))
	}
	return compiled.(func() *goja.Program)()
}

var (
	importStatement = regexp.MustCompile(`(?m)^import (?:\* as (\w+)|(\w+)|(\{[^}]*\})) from (".*");`)
	renamedExport   = regexp.MustCompile(`(\w+) as (\w+)`)
)

// asFunction turns a module, as esbuild prints it, into a function from require to the exports. They
// are plain properties, since the getters of esbuild's CommonJS would cost a runtime several times as
// much. So no file of lib may import itself, even by way of others.
func asFunction(module string) string {
	body, exports, _ := strings.Cut(module, "\nexport {")
	body = importStatement.ReplaceAllStringFunc(body, func(statement string) string {
		parts := importStatement.FindStringSubmatch(statement)
		names := cmp.Or(parts[1], strings.ReplaceAll(parts[3], " as ", ": "), "{ default: "+parts[2]+" }")
		return "const " + names + " = require(" + parts[4] + ");"
	})
	return "(function (require) {" + body + "\nreturn {" + renamedExport.ReplaceAllString(exports, "$2: $1") + "})"
}

// Require gives the exports of a file of lib, by its path without the ending. Call it from inside
// JavaScript, or [Runtime.Try].
func (r *Runtime) Require(name string) *goja.Object {
	if r.required[name] == nil {
		require := r.VM.ToValue(func(c goja.FunctionCall) goja.Value {
			if wanted := c.Argument(0).String(); wanted != "host" {
				return r.Require(path.Join(path.Dir(name), wanted))
			}
			return r.hostModule()
		})
		function := r.run(compileLibrary(name, r.Program.Tracks()))
		r.memory.quietly("lib/"+name, func() { r.required[name] = r.Must(function(goja.Undefined(), require)).(*goja.Object) })
	}
	return r.required[name]
}

// CallLibrary calls an export of a file of lib. It throws what that throws.
func (r *Runtime) CallLibrary(file, name string, arguments ...goja.Value) goja.Value {
	return r.Must(r.Method(r.Require(file), name)(goja.Undefined(), arguments...))
}
