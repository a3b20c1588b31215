package compile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/hocket-dev/hocket/internal/taskfile"
)

// maxBrackets is checked before any parser runs, because parsers recurse, and WebAssembly has a
// small stack.
const maxBrackets = 100

// Every name that the compiler adds begins with own. An export of the hocket module is own+its name.
const (
	own = "$hocket$"
	// unbound marks the names of that module where nothing declares them. esbuild's Define replaces
	// a name only there, which saves a second analysis of scopes.
	unbound = own + "$unbound"
	scratch = own + "$scratch"
)

// The namespaces of esbuild's paths. A file on disk is in its own, "file".
const (
	stored  = "stored"
	virtual = "hocket"
)

// bundle is the whole program as one async function, in JavaScript that goja knows.
type bundle struct {
	code      string
	sourceMap []byte
}

// bundler answers esbuild, which calls it from several goroutines.
type bundler struct {
	*Program
	main []byte

	lock     sync.Mutex
	size     int
	problems []taskfile.Problem
	read     map[string][]byte
}

func (p *Program) bundle(source []byte) (bundle, []taskfile.Problem) {
	b := &bundler{Program: p, main: source, read: map[string][]byte{}}
	b.given = b.storedLinks()
	// The second keeps esbuild from putting in a value of its own.
	defined := map[string]string{"import.meta": "{}", "process.env.NODE_ENV": "process.env.NODE_ENV"}
	for _, name := range p.Options.Exports {
		defined[name] = unbound + "." + name
	}
	root := cmp.Or(p.Options.Dir, "/")
	result := api.Build(api.BuildOptions{
		Stdin:         &api.StdinOptions{Contents: fmt.Sprintf("import * as main from %q; %s(main);", "./"+p.name, hookExported), ResolveDir: p.Options.Dir},
		AbsWorkingDir: root, Outfile: path.Join(root, "bundle.js"),
		Bundle: true, Format: api.FormatESModule, Platform: api.PlatformBrowser, Target: api.ES2022,
		Supported: map[string]bool{
			"exponent-operator": false, // becomes Math.pow, which is then the same on every processor
			"for-await":         false,
			"async-generator":   false,
			"dynamic-import":    false,
			// The flags d and v become calls of RegExp, which the realm has taught them.
			"regexp-match-indices": false,
			"regexp-set-notation":  false,
		},
		KeepNames: true, Define: defined, Metafile: true, LegalComments: api.LegalCommentsNone,
		Sourcemap: api.SourceMapExternal, SourcesContent: api.SourcesContentExclude, TsconfigRaw: string(p.given.TSConfig),
		Banner:   map[string]string{"js": "(async function (" + strings.Join(Hooks, ", ") + ") {\"use strict\"; let " + scratch + ";"},
		Footer:   map[string]string{"js": "})"},
		LogLevel: api.LogLevelSilent,
		Plugins: []api.Plugin{{Name: "hocket", Setup: func(build api.PluginBuild) {
			build.OnResolve(api.OnResolveOptions{Filter: ".*"}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
				return b.resolve(build, args), nil
			})
			build.OnLoad(api.OnLoadOptions{Filter: ".*"}, b.load)
		}}},
	})
	if problems := b.describe(result); len(problems) > 0 {
		return bundle{}, problems
	}
	metafile := result.Metafile
	p.isModule = sync.OnceValue(func() bool { return p.isModuleIn(metafile) })
	if p.Options.Dir != "" {
		p.linksText = sync.OnceValue(func() string { return p.linksOnDisk(metafile).encode() })
	} else {
		p.linksText = p.given.encode
	}
	return bundle{code: string(result.OutputFiles[1].Contents), sourceMap: result.OutputFiles[0].Contents}, nil
}

// resolve leaves files on disk to esbuild, by giving no path.
func (b *bundler) resolve(build api.PluginBuild, args api.OnResolveArgs) api.OnResolveResult {
	builtin := strings.TrimPrefix(args.Path, "node:")
	switch {
	case args.Path == "hocket" || slices.Contains(b.Options.Builtins, builtin):
		return api.OnResolveResult{Path: builtin, Namespace: virtual}
	case args.Importer == "<stdin>" && b.Options.Dir == "":
		return api.OnResolveResult{Path: b.given.storedName(b.name), Namespace: stored}
	case args.Importer == "<stdin>":
		if len(build.Resolve(args.Path, api.ResolveOptions{ResolveDir: b.Options.Dir, Kind: args.Kind}).Errors) > 0 {
			return api.OnResolveResult{Path: path.Join(b.Options.Dir, b.name)} // a pipe, or not saved yet
		}
	case b.Options.Dir == "":
		return b.resolveStored(args)
	}
	return api.OnResolveResult{}
}

var loaders = map[string]api.Loader{
	".js": api.LoaderJS, ".mjs": api.LoaderJS, ".cjs": api.LoaderJS, ".json": api.LoaderJSON, ".jsx": api.LoaderJSX, ".tsx": api.LoaderTSX,
}

func (b *bundler) load(args api.OnLoadArgs) (api.OnLoadResult, error) {
	if args.Namespace == virtual {
		return api.OnLoadResult{Contents: new(b.virtualModule(args.Path))}, nil
	}
	b.lock.Lock()
	defer b.lock.Unlock()
	file := b.given.fileOf(args.Path)
	result := api.OnLoadResult{Loader: cmp.Or(loaders[path.Ext(file)], api.LoaderTS)}
	if args.Namespace != stored {
		file, result.ResolveDir = relative(b.Options.Dir, args.Path), path.Dir(args.Path)
	}
	source, err := b.source(file)
	if errors.Is(err, fs.ErrNotExist) && args.Namespace != stored {
		return api.OnLoadResult{}, nil // a module that a package leaves out in browsers
	} else if err != nil {
		return result, fmt.Errorf("cannot read %s: %w", file, err)
	}
	text, problems := b.accept(file, source)
	b.problems, b.sources[file], result.Contents = append(b.problems, problems...), text, &text
	if result.Loader == api.LoaderTS && !isDependency(file) {
		result.Contents = new(text + b.useUnknownImports(text))
	}
	if args.Namespace != stored && isDependency(file) && len(problems) == 0 {
		result.Contents = nil // only esbuild knows if the package leaves this file out too
	}
	return result, nil
}

// source reads each file once. The caller holds the lock.
func (b *bundler) source(file string) (source []byte, err error) {
	source, known := b.read[file]
	if file == b.name {
		return b.main, nil
	} else if !known {
		source, err = b.Options.Read(file)
		if err == nil {
			b.read[file] = source
		}
	}
	return source, err
}

// accept gives the text of a file, unless it is beyond a limit.
func (b *bundler) accept(file string, source []byte) (string, []taskfile.Problem) {
	b.size += len(source)
	if b.size > MaxSource {
		return "", b.problem(file, 1, "the program is larger than 32 MiB; generate its data in code, or pass it as input")
	}
	if isDependency(file) {
		source = bytes.ToValidUTF8(source, []byte("\uFFFD")) // as Node reads it
	}
	text, refusal := taskfile.Decode(file, source)
	if refusal != nil {
		return "", refusal.Problems
	}
	limit := maxBrackets
	if isDependency(file) {
		limit *= 10 // brackets in a regular expression count too, and add up in a large file
	}
	if line := TooDeep(text, limit); line > 0 {
		return "", b.problem(file, line, fmt.Sprintf("brackets nest more than %d deep; flatten the code", limit))
	}
	return text, nil
}

// virtualModule is the source of "hocket" or of a built-in. esbuild drops the exports that are not used.
func (b *bundler) virtualModule(name string) string {
	if name != "hocket" {
		return fmt.Sprintf("module.exports = %s(%q);", hookBuiltin, name)
	}
	var source strings.Builder
	for _, export := range b.Options.Exports {
		fmt.Fprintf(&source, "const %[1]s%[2]s = /* @__PURE__ */ %[3]s(%[2]q); export { %[1]s%[2]s as %[2]s };\n", own, export, hookImport)
	}
	return source.String() + `import * as whole from "hocket"; export { whole as default };`
}

// relative is the way from one absolute path to another.
func relative(from, to string) string {
	up := ""
	for ; from != "/" && !strings.HasPrefix(to, from+"/"); from = path.Dir(from) {
		up += "../"
	}
	return up + strings.TrimPrefix(strings.TrimPrefix(to, from), "/")
}

func isDependency(file string) bool { return strings.Contains("/"+file, "/node_modules/") }
