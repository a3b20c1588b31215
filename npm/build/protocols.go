package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// A database's protocol brings its client library along. Each is a file of its own in the package,
// so that importing Hocket does not have to parse them.
const protocolServers = `^\./\w+/server\.ts$`

// unusedModules are what the libraries load for features that Hocket's own connections never use:
// Amazon's certificates, East Asian encodings, and other platforms.
const unusedModules = `^(aws-ssl-profiles|pg-native|pg-cloudflare|cardinal|\./dbcs-data)$`

func protocolFile(server string) string {
	return path.Base(path.Dir(filepath.ToSlash(server))) + ".cjs"
}

// protocolsApart leaves the protocols out of the main bundle.
var protocolsApart = api.Plugin{Name: "protocols apart", Setup: func(build api.PluginBuild) {
	build.OnResolve(api.OnResolveOptions{Filter: protocolServers}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		if args.Kind != api.ResolveJSDynamicImport {
			return api.OnResolveResult{}, nil
		}
		return api.OnResolveResult{Path: "./" + protocolFile(args.Path), External: true}, nil
	})
}}

var withoutUnused = api.Plugin{Name: "without unused modules", Setup: func(build api.PluginBuild) {
	build.OnResolve(api.OnResolveOptions{Filter: unusedModules}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		return api.OnResolveResult{Path: args.Path, Namespace: "unused"}, nil
	})
	build.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: "unused"}, func(api.OnLoadArgs) (api.OnLoadResult, error) {
		return api.OnLoadResult{Contents: new(string)}, nil
	})
}}

var packageFolder = regexp.MustCompile(`^.*node_modules/(@[^/]+/)?[^/]+`)

// addProtocols bundles each protocol, and gathers the licences of the libraries in them.
func addProtocols(files map[string]string) error {
	servers, err := filepath.Glob("npm/src/protocols/*/server.ts")
	if err != nil {
		return err
	}
	libraries := map[string]bool{}
	for _, server := range servers {
		result := api.Build(api.BuildOptions{
			EntryPoints: []string{server}, Plugins: []api.Plugin{withoutUnused}, Metafile: true,
			MinifyWhitespace: true, MinifySyntax: true, LineLimit: 200,
			Bundle: true, Platform: api.PlatformNode, Format: api.FormatCommonJS, LogLevel: api.LogLevelWarning,
			Engines: []api.Engine{{Name: api.EngineNode, Version: "20"}},
		})
		if len(result.Errors) > 0 {
			return errors.New("the protocols do not bundle; their libraries come from `npm ci --prefix npm`")
		}
		files[protocolFile(server)] = string(result.OutputFiles[0].Contents)
		var meta struct{ Inputs map[string]any }
		if err := json.Unmarshal([]byte(result.Metafile), &meta); err != nil {
			return err
		}
		for input := range meta.Inputs {
			if folder := packageFolder.FindString(input); folder != "" {
				libraries[folder] = true
			}
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(libraries)) {
		text, err := licenceIn(folder)
		if err != nil {
			return err
		}
		_, name, _ := strings.Cut(folder, "node_modules/")
		files["THIRD-PARTY-LICENSES.txt"] += fmt.Sprintf("== %s ==\n\n%s\n", name, text)
	}
	return nil
}

var licenceSection = regexp.MustCompile(`(?is)\n#+ *licen[cs]e\s+(.*)`)

// licenceIn gives a package's licence, which a few keep at the end of their README.
func licenceIn(folder string) ([]byte, error) {
	names, err := filepath.Glob(filepath.Join(folder, "[Ll][Ii][Cc][Ee][Nn]*"))
	if err != nil {
		return nil, err
	}
	if len(names) > 0 {
		return os.ReadFile(names[0])
	}
	readme, err := os.ReadFile(filepath.Join(folder, "README.md"))
	if err != nil {
		return nil, err
	}
	section := licenceSection.FindSubmatch(readme)
	if section == nil {
		return nil, fmt.Errorf("%s has no licence", folder)
	}
	return section[1], nil
}
