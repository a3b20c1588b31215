// Package compile turns a task file into a [Program], which any number of goroutines may share.
// esbuild strips the types, and a rewrite of the syntax tree adds the hooks that the realm answers.
package compile

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dop251/goja"
	"github.com/go-sourcemap/sourcemap"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// MaxSource bounds a task file together with what it imports, in bytes.
const MaxSource = 1 << 20

// Options are the choices that shape a program's code.
type Options struct {
	// Read gives an imported file, by a slash-separated path from the task file's folder. Without
	// it, only "hocket" can be imported.
	Read func(path string) ([]byte, error)
	// Unguarded leaves out the counting of steps, and the watchdog with it. It is for code that
	// runs for real, at full speed, and that its caller stops with [Runtime.Interrupt].
	Unguarded bool
	// Exports are the names in the hocket module, in order.
	Exports []string
}

// Program is a compiled task file.
type Program struct {
	Options  Options
	Main     *File
	modules  map[string]*File
	size     int
	Sites    []Site
	Mentions map[string]bool // every identifier and property name, so that unused parts cost nothing
	Uses     []string        // of the hocket module
	// ParamNames holds the names that calls of param() spell out, which a task may reach late.
	ParamNames map[string]bool
}

// File is one source file.
type File struct {
	path      string
	source    string
	imported  bool
	Code      *goja.Program
	sourceMap *sourcemap.Consumer
	Imports   map[string]*File // by the text of the import
}

// Compile prepares a task file, whose base name is name. Its error is a [*CompileError].
func Compile(name string, source []byte, options Options) (*Program, error) {
	p := &Program{Options: options, modules: map[string]*File{}, Mentions: map[string]bool{}, ParamNames: map[string]bool{}}
	p.Main = &File{path: name}
	if problems := p.load(p.Main, source); len(problems) > 0 {
		return nil, &taskfile.CompileError{Problems: problems[:min(len(problems), 10)]}
	}
	// esbuild passes a module that is imported whole through __toESM.
	p.Uses = slices.DeleteFunc(slices.Clone(options.Exports), func(name string) bool {
		return !p.Mentions[name] && !p.Mentions["__toESM"] && !p.Mentions["__reExport"]
	})
	return p, nil
}

// Name is the task file's base name.
func (p *Program) Name() string { return p.Main.path }

// Source is the task file's text, with LF line ends and no byte-order mark.
func (p *Program) Source() string { return p.Main.source }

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

func (p *Program) load(m *File, source []byte) []taskfile.Problem {
	p.modules[m.path] = m
	if p.size += len(source); p.size > MaxSource {
		return m.problem(1, 0, "the program is larger than 1 MiB; generate its data in code, or pass it as input")
	}
	var refusal *taskfile.CompileError
	if m.source, refusal = taskfile.Decode(m.path, source); refusal != nil {
		return refusal.Problems
	}
	code, problems := p.transform(m)
	if len(problems) > 0 {
		return problems
	}
	return p.compile(m, code)
}

// resolve loads the file that an import names, trying the endings that TypeScript allows.
func (p *Program) resolve(from *File, name string, place *kernel.Place) []taskfile.Problem {
	refuse := func(cure string) []taskfile.Problem {
		return []taskfile.Problem{{Place: place, Message: fmt.Sprintf("cannot import %q: %s", name, cure)}}
	}
	if p.Options.Read == nil {
		return refuse(`here a task file can import only "hocket"; paste the code in`)
	}
	if !strings.HasPrefix(name, "./") && !strings.HasPrefix(name, "../") {
		return refuse(`a task file can import "hocket" and files by a relative path, such as "./util.ts", but no packages or Node modules`)
	}
	base := path.Join(path.Dir(from.path), name)
	var firstErr error
	for _, file := range []string{base, base + ".ts", base + ".js", strings.TrimSuffix(base, ".js") + ".ts", base + "/index.ts", base + "/index.js"} {
		if known := p.modules[file]; known != nil {
			from.Imports[name] = known
			return nil
		}
		source, err := p.Options.Read(file)
		if err == nil {
			from.Imports[name] = &File{path: file, imported: true}
			return p.load(from.Imports[name], source)
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return refuse(firstErr.Error())
}

func (m *File) at(line, column int) *kernel.Place {
	return &kernel.Place{File: m.path, Line: line, Column: column, Imported: m.imported}
}

func (m *File) problem(line, column int, message string) []taskfile.Problem {
	return []taskfile.Problem{{Place: m.at(line, column), Message: message}}
}

// original maps a position in the generated code back to the source. It gives nil in code that
// esbuild added.
func (m *File) original(line, column int) *kernel.Place {
	if m.sourceMap == nil {
		return nil
	}
	if _, _, line, column, ok := m.sourceMap.Source(line, column-1); ok {
		return m.at(line, column+1)
	}
	return nil
}

// Header is the first line of the program's trace.
func (p *Program) Header() trace.Header { return trace.Header{File: p.Name(), Source: p.Source()} }
