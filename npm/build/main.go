// Command build lays out the npm package. Run it from the project's root, as `./build.sh npm` does:
//
//	go run ./npm/build VERSION FOLDER
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/hocket-dev/hocket/internal/taskfile/module"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: go run ./npm/build VERSION FOLDER")
		os.Exit(2)
	}
	if err := build(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "npm/build:", err)
		os.Exit(1)
	}
}

func build(version, folder string) error {
	files := map[string]string{}
	for name, source := range map[string]string{
		"package.json": "npm/package.json", "README.md": "npm/README.md", "LICENSE": "LICENSE", "hocket.d.cts": "npm/hocket.d.ts",
	} {
		text, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		files[name] = string(text)
	}
	if err := errors.Join(addManifest(files, version), addScripts(files), addLicences(files), addProtocols(files)); err != nil {
		return err
	}
	if err := buildEngine(filepath.Join(folder, "engine.wasm")); err != nil {
		return err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// buildEngine compiles it, and has snapshot.ts start it.
func buildEngine(file string) error {
	_ = os.Remove(file) // Go would take a started engine for up to date
	_, err := goForWASI("build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", file, "./npm/engine")
	if err != nil {
		return err
	}
	script := api.Build(api.BuildOptions{
		EntryPoints: []string{"npm/build/snapshot.ts"}, Bundle: true, Platform: api.PlatformNode, LogLevel: api.LogLevelWarning,
	})
	if len(script.Errors) > 0 {
		return errors.New("snapshot.ts does not bundle")
	}
	node := exec.Command("node", "-", file)
	node.Stdin, node.Stderr = bytes.NewReader(script.OutputFiles[0].Contents), os.Stderr
	return node.Run()
}

func goForWASI(args ...string) (string, error) {
	command := exec.Command("go", args...)
	command.Env, command.Stderr = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm"), os.Stderr
	output, err := command.Output()
	return string(output), err
}

var tagged = regexp.MustCompile(`^v\d+\.\d+\.\d+`)

// addManifest drops what only the checkout needs. A version that is no tag becomes a prerelease.
func addManifest(files map[string]string, version string) error {
	var manifest map[string]json.RawMessage // the order of conditions in "exports" matters
	if err := json.Unmarshal([]byte(files["package.json"]), &manifest); err != nil {
		return err
	}
	if !tagged.MatchString(version) {
		version = "v0.0.0-g" + version
	}
	manifest["version"], _ = json.Marshal(version[1:])
	delete(manifest, "scripts")
	delete(manifest, "devDependencies")
	text, err := json.MarshalIndent(manifest, "", "  ")
	files["package.json"] = string(text) + "\n"
	return err
}

var declared = regexp.MustCompile(`(?m)^export function (\w+)`)

// moduleView does not import the bundle, since Node would then scan all of it for exports, which takes 20 ms.
const moduleView = `import { createRequire } from "node:module";

export const { %s } = createRequire(import.meta.url)("./hocket.cjs");
`

// addScripts bundles for require, and gives import a view of the same module.
func addScripts(files map[string]string) error {
	var own []string
	for _, match := range declared.FindAllStringSubmatch(files["hocket.d.cts"], -1) {
		own = append(own, match[1])
	}
	entry, names := `export * from "./index.ts"; import { needsCommandLine } from "./text/mistakes.ts";`, slices.Clone(own)
	for _, name := range module.Names {
		if !slices.Contains(own, name) {
			names = append(names, name)
			entry += fmt.Sprintf("export const %s = needsCommandLine(%[1]q);", name)
			files["hocket.d.cts"] += fmt.Sprintf("\n/** @deprecated It needs the command line. */\nexport const %s: never;\n", name)
		}
	}
	result := api.Build(api.BuildOptions{
		Stdin:  &api.StdinOptions{Contents: entry, ResolveDir: "npm/src"},
		Bundle: true, Platform: api.PlatformNode, Format: api.FormatCommonJS, LogLevel: api.LogLevelWarning,
		Engines: []api.Engine{{Name: api.EngineNode, Version: "20"}},
		// Jest has import() only behind a flag.
		Plugins: []api.Plugin{protocolsApart}, Supported: map[string]bool{"dynamic-import": false},
	})
	if len(result.Errors) > 0 {
		return errors.New("the sources do not bundle")
	}
	files["hocket.cjs"] = string(result.OutputFiles[0].Contents)
	files["hocket.mjs"] = fmt.Sprintf(moduleView, strings.Join(names, ", "))
	files["hocket.d.mts"] = `export * from "./hocket.cjs";` + "\n"
	return nil
}

// addLicences gathers those of what is linked into the engine.
func addLicences(files map[string]string) error {
	const format = `{{if .Standard}}Go {{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Dir}}{{end}}`
	list, err := goForWASI("list", "-deps", "-f", format, "./npm/engine")
	if err != nil {
		return err
	}
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(list))) {
		name, folder, _ := strings.Cut(strings.TrimSpace(line), " ")
		text, err := os.ReadFile(filepath.Join(folder, "LICENSE"))
		if err != nil {
			return err
		}
		files["THIRD-PARTY-LICENSES.txt"] += fmt.Sprintf("== %s ==\n\n%s\n", name, text)
	}
	return nil
}
