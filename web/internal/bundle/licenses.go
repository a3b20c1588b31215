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
		text, err := os.ReadFile(filepath.Join(root, folder, "LICENSE"))
		if err != nil {
			return nil, err
		}
		all = fmt.Appendf(all, "== %s ==\n\n%s\n", folder[len("node_modules/"):], text)
	}
	return all, nil
}
