// Command build bundles the page. Run it from the project's root, after `npm ci` in web/.
//
// From bin/hocket.wasm and bin/wasm_exec.js it makes dist/, the static site. It also makes
// web/embedded/, the same page without the WebAssembly, for `hocket play`.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"

	"github.com/hocket-dev/hocket/examples"
	"github.com/hocket-dev/hocket/internal/playground/api"
	"github.com/hocket-dev/hocket/web/internal/bundle"
)

var quick = flag.Bool("quick", false, "save a minute or two, and leave the engine a quarter larger")

func main() {
	flag.Parse()
	if err := build(); err != nil {
		fmt.Fprintln(os.Stderr, "web/build:", err)
		os.Exit(1)
	}
}

func build() error {
	declarations, err := readAll("internal/taskfile/module/types/*.d.ts")
	if err != nil {
		return err
	}
	page, err := bundle.NewPage(bundle.Options{Sources: os.DirFS("web"), Packages: "web", Declarations: string(declarations)})
	if err != nil {
		return err
	}
	manual, err := page.Manual(os.DirFS("."))
	if err != nil {
		return err
	}
	engine, err := newEngine(page)
	if err != nil {
		return err
	}
	for folder, engine := range map[string]*bundle.Engine{"dist": engine, "web/embedded": nil} {
		site, err := page.Site(engine, manual)
		if err != nil {
			return err
		}
		if err := replace(folder, site); err != nil {
			return err
		}
	}
	return precompress("dist")
}

func newEngine(page *bundle.Page) (*bundle.Engine, error) {
	packed, err := packEngine()
	if err != nil {
		return nil, err
	}
	wasmExec, err := os.ReadFile("bin/wasm_exec.js")
	if err != nil {
		return nil, err
	}
	return page.NewEngine(packed, wasmExec, results())
}

// results runs each example as the page would. The engine gives the same bytes natively as in the browser.
func results() bundle.Files {
	files := bundle.Files{}
	for _, example := range examples.All() {
		body, _ := json.Marshal(api.Program{File: example.File, Source: example.Source}) // it holds only text
		response := httptest.NewRecorder()
		api.Handler().ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/api/run", bytes.NewReader(body)))
		// Signs of life depend on this machine's speed, and would change the files' names from build to build.
		files[example.Name] = emptyLines.ReplaceAll(response.Body.Bytes(), nil)
	}
	return files
}

var emptyLines = regexp.MustCompile(`(?m)^\n`)

func readAll(pattern string) ([]byte, error) {
	names, err := filepath.Glob(pattern)
	var all []byte
	for _, name := range names {
		content, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		all = append(all, content...)
	}
	return all, err
}

func replace(folder string, site fs.FS) error {
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	return os.CopyFS(folder, site)
}
