package bundle

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

const (
	assets = "assets"
	// own is the namespace of the page's sources, which are read from an fs.FS and not from disk.
	own = "page"
)

var loaders = map[string]api.Loader{".ts": api.LoaderTS, ".js": api.LoaderJS, ".css": api.LoaderCSS, ".svg": api.LoaderFile}

// compiler bundles the page's sources.
type compiler struct {
	sources fs.FS
	// packages is the folder that holds node_modules, or "".
	packages string
	// generated holds the text of modules such as "#collected".
	generated map[string]string
}

// output is the result of one bundling.
type output struct {
	files    Files
	metafile string
}

// compile bundles entry, a path in the sources or the name of a generated module. The names of the
// files start with assets/NAME-, and end with a hash of their contents.
func (c compiler) compile(entry, name string, adjust func(*api.BuildOptions)) (output, error) {
	root, err := filepath.Abs(c.packages)
	if err != nil {
		return output{}, err
	}
	options := api.BuildOptions{
		EntryPointsAdvanced: []api.EntryPoint{{InputPath: entry, OutputPath: name}},
		AbsWorkingDir:       root,
		Outdir:              assets,
		EntryNames:          "[name]-[hash]",
		ChunkNames:          "part-[hash]",
		Loader:              map[string]api.Loader{".wasm": api.LoaderFile},
		Bundle:              true,
		Format:              api.FormatIIFE,
		Target:              api.ES2023,
		Charset:             api.CharsetUTF8,
		MinifyWhitespace:    true,
		MinifyIdentifiers:   true,
		MinifySyntax:        true,
		Metafile:            true,
		Plugins:             []api.Plugin{{Name: own, Setup: func(build api.PluginBuild) { c.setUp(build, root) }}},
	}
	if adjust != nil {
		adjust(&options)
	}
	result := api.Build(options)
	if len(result.Errors) > 0 {
		return output{}, errors.New(strings.Join(api.FormatMessages(result.Errors, api.FormatMessagesOptions{}), ""))
	}
	files := Files{}
	for _, file := range result.OutputFiles {
		files[path.Join(assets, filepath.Base(file.Path))] = file.Contents
	}
	return output{files, result.Metafile}, nil
}

func (c compiler) setUp(build api.PluginBuild, root string) {
	build.OnResolve(api.OnResolveOptions{Filter: "."}, c.resolve)
	build.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: own}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		text, loader, err := c.load(args.Path)
		return api.OnLoadResult{Contents: &text, Loader: loader, ResolveDir: root}, err
	})
}

func (c compiler) resolve(args api.OnResolveArgs) (api.OnResolveResult, error) {
	_, generated := c.generated[args.Path]
	switch {
	case args.Kind == api.ResolveEntryPoint, generated:
		return api.OnResolveResult{Path: path.Clean(args.Path), Namespace: own}, nil
	case args.Namespace != own:
		return api.OnResolveResult{}, nil
	case strings.HasPrefix(args.Path, "."):
		return api.OnResolveResult{Path: path.Join(path.Dir(args.Importer), args.Path), Namespace: own}, nil
	case c.packages == "":
		return api.OnResolveResult{Path: absent + args.Path, Namespace: own}, nil
	}
	return api.OnResolveResult{}, nil
}

// absent marks an npm package in a build that has none. It throws when it is imported, so the page
// can do without whatever it loads by import().
const absent = "absent:"

func (c compiler) load(name string) (string, api.Loader, error) {
	if text, ok := c.generated[name]; ok {
		return text, api.LoaderJS, nil
	}
	if strings.HasPrefix(name, absent) && path.Ext(name) == ".css" {
		return "", api.LoaderEmpty, nil
	}
	if strings.HasPrefix(name, absent) {
		return `module.exports = {}; throw new Error("this build of Hocket has no npm packages; ./build.sh makes one that has")`, api.LoaderJS, nil
	}
	text, err := fs.ReadFile(c.sources, name)
	return string(text), loaders[path.Ext(name)], err
}
