package bundle

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// Engine is the WebAssembly and the Web Worker that runs it. Its fields are for index.html.
type Engine struct {
	Wasm, Worker string
	Size         int
	files        Files
}

// NewEngine bundles the worker with wasmExec, the text of Go's wasm_exec.js.
func (p *Page) NewEngine(wasm, wasmExec []byte) (*Engine, error) {
	c := p.compiler
	c.generated = map[string]string{"#go": string(wasmExec), "#worker": `import "#go"; import "./src/engine/worker.ts"`}
	out, err := c.compile("#worker", "worker", nil)
	if err != nil {
		return nil, err
	}
	engine := &Engine{Wasm: hashedName("hocket", ".wasm", wasm), Worker: out.files.find("worker", ".js"), Size: len(wasm), files: out.files}
	engine.files[engine.Wasm] = wasm
	return engine, nil
}

func hashedName(name, extension string, content []byte) string {
	sum := sha256.Sum256(content)
	return fmt.Sprintf("%s/%s-%X%s", assets, name, sum[:5], extension)
}

// serviceWorker bundles the script that keeps files for offline use. It changes whenever one of
// them does, which is how a browser learns of a release.
func (p *Page) serviceWorker(files Files) ([]byte, error) {
	hash := sha256.New()
	var addresses []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		hash.Write([]byte(name))
		hash.Write(files[name])
		addresses = append(addresses, "./"+strings.TrimSuffix(name, "index.html"))
	}
	release, err := json.Marshal(map[string]any{"id": fmt.Sprintf("%x", hash.Sum(nil)[:8]), "files": addresses, "script": p.head.Script})
	if err != nil {
		return nil, err
	}
	out, err := p.compiler.compile("src/offline.ts", "offline", func(o *api.BuildOptions) {
		o.Define = map[string]string{"release": string(release)}
	})
	return out.files[out.files.find("offline", ".js")], err
}
