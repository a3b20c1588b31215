package bundle

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

var packagePath = regexp.MustCompile(`node_modules/(?:@[^/"]+/)?[^/"]+`)

// licenses collects the licence of each npm package that esbuild's metafile names.
func licenses(root, metafile string) ([]byte, error) {
	var all []byte
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(packagePath.FindAllString(metafile, -1)))) {
		files, _ := filepath.Glob(filepath.Join(root, folder, "LICENSE*"))
		if len(files) == 0 {
			return nil, fmt.Errorf("%s has no licence file", folder)
		}
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				return nil, err
			}
			all = fmt.Appendf(all, "== %s ==\n\n%s\n", folder[len("node_modules/"):], text)
		}
	}
	return all, nil
}
