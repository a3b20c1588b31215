package bundle

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

const (
	// packedExtension is that of files which the page unpacks itself, so that they are small on any host.
	// Some hosts would have the browser unpack a ".gz" first.
	packedExtension = ".bin"
	largestFile     = 10_000_000
)

// Engine is the WebAssembly and the Web Worker that runs it. Its fields are for index.html.
type Engine struct {
	// Wasm is compressed by Brotli, and has Size bytes.
	Wasm, Worker string
	Size         int
	// Results is the folder that has NAME.bin for each example: the answer to its run, compressed by gzip.
	Results string
	files   Files
}

// NewEngine bundles the worker with wasmExec, the text of Go's wasm_exec.js. packed is the compressed
// WebAssembly, and results are by the examples' names.
func (p *Page) NewEngine(packed, wasmExec []byte, results Files) (*Engine, error) {
	c := p.compiler
	c.generated = map[string]string{"#go": string(wasmExec), "#worker": `import "#go"; import "./src/engine/worker.ts"`}
	out, err := c.compile("#worker", "worker", nil)
	if err != nil {
		return nil, err
	}
	engine := &Engine{
		Wasm: hashedName("engine", Files{"": packed}) + packedExtension, Size: len(packed),
		Worker: out.files.find("worker", ".js"), Results: hashedName("results", results) + "/", files: out.files,
	}
	engine.files[engine.Wasm] = packed
	for name, result := range results {
		engine.files[engine.Results+name+packedExtension] = compress(result)
	}
	for name, content := range engine.files {
		if len(content) > largestFile {
			return nil, fmt.Errorf("%s has %d bytes, and static hosts warn against over 10 MB", name, len(content))
		}
	}
	return engine, nil
}

func compress(content []byte) []byte {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // the level is valid
	_, _ = writer.Write(content)                                    // a buffer takes anything
	_ = writer.Close()
	return packed.Bytes()
}

func hashedName(name string, files Files) string {
	return fmt.Sprintf("%s/%s-%X", assets, name, files.hash()[:5])
}

func (f Files) hash() []byte {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(f)) {
		hash.Write([]byte(name))
		hash.Write(f[name])
	}
	return hash.Sum(nil)
}

// serviceWorker bundles the script that keeps files for offline use. It changes whenever one of
// them does, which is how a browser learns of a release.
func (p *Page) serviceWorker(files Files, engine *Engine) ([]byte, error) {
	var addresses []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		// With the engine at hand, the examples' results are not needed.
		if !strings.HasPrefix(name, engine.Results) {
			addresses = append(addresses, "./"+strings.TrimSuffix(name, "index.html"))
		}
	}
	id := fmt.Sprintf("%x", files.hash()[:8])
	release, err := json.Marshal(map[string]any{"id": id, "files": addresses, "script": p.head.Script})
	if err != nil {
		return nil, err
	}
	out, err := p.compiler.compile("src/offline.ts", "offline", func(o *api.BuildOptions) {
		o.Define = map[string]string{"release": string(release)}
	})
	return out.files[out.files.find("offline", ".js")], err
}
