package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// leastPacked is the size below which compressing saves no time.
const leastPacked = 10_000

// packEngine gives bin/hocket.wasm as the page downloads it. The result is kept in bin/ for the next build.
func packEngine() ([]byte, error) {
	module, err := os.ReadFile("bin/hocket.wasm")
	if err != nil {
		return nil, err
	}
	module, err = compact(module)
	if err != nil {
		return nil, err
	}
	kept := fmt.Sprintf("bin/engine-%.8x.br", sha256.Sum256(module))
	packed, err := os.ReadFile(kept)
	switch {
	case err == nil:
		return packed, nil
	case *quick:
		return brotli(module, 5)
	}
	fmt.Fprintln(os.Stderr, "Compressing the page's engine, which takes a minute or two. HOCKET_QUICK=1 leaves it larger.")
	packed, err = brotli(module, 11)
	if err != nil {
		return nil, err
	}
	older, _ := filepath.Glob("bin/engine-*") // the pattern is valid
	for _, file := range older {
		_ = os.Remove(file) // it only takes room
	}
	if err := os.WriteFile(kept+".part", packed, 0o644); err != nil {
		return nil, err
	}
	return packed, os.Rename(kept+".part", kept)
}

// precompress puts NAME.br beside each large script and style sheet, for hosts that send such a file in its place.
func precompress(folder string) error {
	for _, pattern := range []string{"*.js", "*.css", "*.wasm"} {
		files, _ := filepath.Glob(filepath.Join(folder, "assets", pattern)) // the patterns are valid
		for _, file := range files {
			content, err := os.ReadFile(file)
			if err != nil {
				return err
			}
			if len(content) < leastPacked {
				continue
			}
			packed, err := brotli(content, 11)
			if err != nil {
				return err
			}
			if err := os.WriteFile(file+".br", packed, 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

// brotli compresses by Node's library.
func brotli(content []byte, quality int) ([]byte, error) {
	const script = `const { createBrotliCompress, constants: c } = require("node:zlib");
const params = { [c.BROTLI_PARAM_QUALITY]: Number(process.argv[1]), [c.BROTLI_PARAM_LGWIN]: 24 };
process.stdin.pipe(createBrotliCompress({ params })).pipe(process.stdout);`
	node := exec.Command("node", "-e", script, fmt.Sprint(quality))
	node.Stdin, node.Stderr = bytes.NewReader(content), os.Stderr
	return node.Output()
}
