// Package script runs task files: esbuild strips their types, goja runs their generators, and the
// kernel gives them turns.
//
// [Compile] makes a [Program], which any number of goroutines may share. [Program.Start] makes a
// fresh [Runtime] and runs the top level in it; [Runtime.Run] then runs the tasks.
//
// The hocket module is put together from the files of this package: each adds its names with
// define, and declares them in types/.
package script

import (
	"bytes"
	"fmt"
	"path"
	"strings"

	"github.com/dop251/goja"
	"github.com/go-sourcemap/sourcemap"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// MaxSource bounds a task file together with what it imports, in bytes.
const MaxSource = 1 << 20

// CompileOptions are the choices that shape a program's code.
type CompileOptions struct {
	// Read gives an imported file, by a slash-separated path from the task file's folder. Without
	// it, only "hocket" can be imported.
	Read func(path string) ([]byte, error)
	// Unguarded leaves out the counting of steps, and the watchdog with it. It is for code that
	// runs for real, at full speed, and that its caller stops with [Runtime.Interrupt].
	Unguarded bool
}

// Program is a compiled task file.
type Program struct {
	options  CompileOptions
	main     *module
	modules  map[string]*module
	size     int
	sites    []site
	mentions map[string]bool // every identifier and property name, so that unused parts cost nothing
	uses     []string        // of the hocket module
	// paramNames holds the names that calls of param() spell out, which a task may reach late.
	paramNames map[string]bool
}

// module is one source file.
type module struct {
	path      string
	source    string
	imported  bool
	code      *goja.Program
	sourceMap *sourcemap.Consumer
	imports   map[string]*module // by the text of the import
}

// Problem is a mistake at a place in the source.
type Problem struct {
	Place   *kernel.Place
	Message string
}

// CompileError lists what keeps a file from running.
type CompileError struct{ Problems []Problem }

func (e *CompileError) Error() string {
	lines := make([]string, len(e.Problems))
	for i, problem := range e.Problems {
		lines[i] = problem.Place.String() + ": " + problem.Message
	}
	return strings.Join(lines, "\n")
}

// Compile prepares a task file, whose base name is name. Its error is a [*CompileError].
func Compile(name string, source []byte, options CompileOptions) (*Program, error) {
	p := &Program{options: options, modules: map[string]*module{}, mentions: map[string]bool{}, paramNames: map[string]bool{}}
	p.main = &module{path: name}
	if problems := p.load(p.main, source); len(problems) > 0 {
		return nil, &CompileError{problems[:min(len(problems), 10)]}
	}
	p.uses = p.usedDefinitions()
	return p, nil
}

// Name is the task file's base name.
func (p *Program) Name() string { return p.main.path }

// Source is the task file's text, with LF line ends and no byte-order mark.
func (p *Program) Source() string { return p.main.source }

// Files gives the text of the task file and of all it imports, by the paths that Read was asked for.
func (p *Program) Files() map[string]string {
	files := map[string]string{}
	for path, m := range p.modules {
		files[path] = m.source
	}
	return files
}

// Line gives the source line at place, or "".
func (p *Program) Line(place *kernel.Place) string {
	if place == nil || p.modules[place.File] == nil {
		return ""
	}
	number := 0
	for line := range strings.SplitSeq(p.modules[place.File].source, "\n") {
		if number++; number == place.Line {
			return line
		}
	}
	return ""
}

// Decode gives the text of a source file, with LF line ends and no byte-order mark.
func Decode(name string, source []byte) (string, *CompileError) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), source)
	if err != nil {
		place := &kernel.Place{File: name, Line: bytes.Count(text, []byte("\n")) + 1}
		return "", &CompileError{[]Problem{{place, "this line is not UTF-8; save the file as UTF-8"}}}
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), nil
}

func (p *Program) load(m *module, source []byte) []Problem {
	p.modules[m.path] = m
	if p.size += len(source); p.size > MaxSource {
		return m.problem(1, 0, "the program is larger than 1 MiB; generate its data in code, or pass it as input")
	}
	var refusal *CompileError
	if m.source, refusal = Decode(m.path, source); refusal != nil {
		return refusal.Problems
	}
	code, problems := m.transform()
	if len(problems) > 0 {
		return problems
	}
	return p.compile(m, code)
}

// resolve loads the file that an import names, trying the endings that TypeScript allows.
func (p *Program) resolve(from *module, name string, place *kernel.Place) []Problem {
	refuse := func(cure string) []Problem {
		return []Problem{{place, fmt.Sprintf("cannot import %q: %s", name, cure)}}
	}
	if p.options.Read == nil {
		return refuse(`here a task file can import only "hocket"; paste the code in`)
	}
	if !strings.HasPrefix(name, "./") && !strings.HasPrefix(name, "../") {
		return refuse(`a task file can import "hocket" and files by a relative path, such as "./util.ts", but no packages or Node modules`)
	}
	base := path.Join(path.Dir(from.path), name)
	var firstErr error
	for _, file := range []string{base, base + ".ts", base + ".js", strings.TrimSuffix(base, ".js") + ".ts", base + "/index.ts", base + "/index.js"} {
		if known := p.modules[file]; known != nil {
			from.imports[name] = known
			return nil
		}
		source, err := p.options.Read(file)
		if err == nil {
			from.imports[name] = &module{path: file, imported: true}
			return p.load(from.imports[name], source)
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return refuse(firstErr.Error())
}

func (m *module) at(line, column int) *kernel.Place {
	return &kernel.Place{File: m.path, Line: line, Column: column, Imported: m.imported}
}

func (m *module) problem(line, column int, message string) []Problem {
	return []Problem{{m.at(line, column), message}}
}

// original maps a position in the generated code back to the source. It gives nil in code that
// esbuild added.
func (m *module) original(line, column int) *kernel.Place {
	if m.sourceMap == nil {
		return nil
	}
	if _, _, line, column, ok := m.sourceMap.Source(line, column-1); ok {
		return m.at(line, column+1)
	}
	return nil
}
