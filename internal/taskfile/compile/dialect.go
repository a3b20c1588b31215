package compile

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// dialect is how tsconfig.json and package.json change the meaning of the sources.
type dialect struct {
	// TSConfig has the settings that hold for the task file, or else for the first TypeScript or JSX
	// file that it imports. Away from the disk, esbuild takes only one such file.
	TSConfig json.RawMessage `json:"tsconfig,omitempty"`
	// Modules lists the files under "type": "module" that import CommonJS. As in Node, their default
	// import is the whole of module.exports. It has such a task file too, if that uses nextTick.
	Modules []string `json:"modules,omitempty"`
}

// probe is code that each setting changes. esbuild does not tell what it has read in those files and
// the ones that they extend, but it can be asked to compile this in a source's place.
const probe = `import used from "used"; import { unused } from "unused";
class Probe { declared; @used method() {} }
used(Probe, <element />, <></>);`

var (
	jsxRuntime  = regexp.MustCompile(`require\("(.*)/jsx-(dev-)?runtime"\)`)
	jsxFactory  = regexp.MustCompile(`([\w$.]+)\("element", null\)`)
	jsxFragment = regexp.MustCompile(`\(([\w$.]+), null\)`)
)

// findDialect looks at the disk. importers are the files that import CommonJS.
func (p *Program) findDialect(importers []string) (d dialect) {
	files := append([]string{p.name}, slices.Sorted(maps.Keys(p.sources))...)
	configured := slices.IndexFunc(files, func(file string) bool {
		return !isDependency(file) && slices.Contains([]string{".ts", ".mts", ".cts", ".tsx", ".jsx"}, path.Ext(file))
	})
	probed := slices.Clone(importers)
	if configured >= 0 {
		probed = append(probed, files[configured])
	}
	for i, code := range p.compileProbes(probed) {
		if i == len(importers) {
			d.TSConfig = settingsIn(code)
		} else if strings.Contains(code, `require("used"), 1)`) {
			d.Modules = append(d.Modules, importers[i])
		}
	}
	slices.Sort(d.Modules)
	return d
}

// compileProbes gives the probe's code for each file, by its index.
func (p *Program) compileProbes(files []string) map[int]string {
	options := api.BuildOptions{
		AbsWorkingDir: p.Options.Dir, Outdir: p.Options.Dir, AllowOverwrite: true, // nothing is written
		Format: api.FormatCommonJS, LogLevel: api.LogLevelSilent,
		Plugins: []api.Plugin{{Name: "probe", Setup: func(build api.PluginBuild) {
			build.OnLoad(api.OnLoadOptions{Filter: ".*"}, func(api.OnLoadArgs) (api.OnLoadResult, error) {
				return api.OnLoadResult{Contents: new(probe), Loader: api.LoaderTSX}, nil
			})
		}}},
	}
	for i, file := range files {
		entry := api.EntryPoint{InputPath: path.Join(p.Options.Dir, file), OutputPath: strconv.Itoa(i)}
		options.EntryPointsAdvanced = append(options.EntryPointsAdvanced, entry)
	}
	compiled := map[int]string{}
	for _, output := range api.Build(options).OutputFiles {
		i, _ := strconv.Atoi(strings.TrimSuffix(path.Base(output.Path), ".js"))
		compiled[i] = string(output.Contents)
	}
	return compiled
}

// settingsIn gives a tsconfig.json under which the probe becomes this code, or nil if it takes none.
func settingsIn(code string) json.RawMessage {
	settings := map[string]any{}
	if !strings.Contains(code, "declared") {
		settings["useDefineForClassFields"] = false
	}
	if strings.Contains(code, "__decorateClass") {
		settings["experimentalDecorators"] = true
	}
	if strings.Contains(code, `require("unused")`) {
		settings["verbatimModuleSyntax"] = true
	}
	if found := jsxRuntime.FindStringSubmatch(code); found != nil {
		settings["jsx"], settings["jsxImportSource"] = "react-jsx"+strings.TrimSuffix(found[2], "-"), found[1]
	}
	for name, pattern := range map[string]*regexp.Regexp{"jsxFactory": jsxFactory, "jsxFragmentFactory": jsxFragment} {
		if found := pattern.FindStringSubmatch(code); found != nil && !strings.HasPrefix(found[1], "React.") {
			settings[name] = found[1]
		}
	}
	if len(settings) == 0 {
		return nil
	}
	text, _ := json.Marshal(map[string]any{"compilerOptions": settings})
	return text
}

// storedName is what esbuild calls a file away from the disk, where only the ending can tell it of a module.
func (d dialect) storedName(file string) string {
	if _, isModule := slices.BinarySearch(d.Modules, file); isModule {
		return path.Ext(file) + "/" + strings.TrimSuffix(file, path.Ext(file)) + ".mjs"
	}
	return file
}

// fileOf undoes storedName, with or without the namespace before it.
func (d dialect) fileOf(name string) string {
	name = strings.TrimPrefix(name, stored+":")
	ending, rest, _ := strings.Cut(name, "/")
	if file := strings.TrimSuffix(rest, ".mjs") + ending; d.storedName(file) == name {
		return file
	}
	return name
}

// isModuleIn gives esbuild's finding on the task file, which follows Node's rule: the file's ending, then the
// "type" of its package.json, then whether it imports, exports or awaits at the top level.
func (p *Program) isModuleIn(metafile string) bool {
	var meta struct {
		Inputs map[string]struct{ Format string }
	}
	_ = json.Unmarshal([]byte(metafile), &meta)
	name := p.name
	if p.Options.Dir == "" {
		name = stored + ":" + p.given.storedName(name)
	}
	ending := path.Ext(p.name)
	return ending == ".mjs" || ending == ".mts" || meta.Inputs[name].Format == "esm" && ending != ".cjs" && ending != ".cts"
}
