package play

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

func TestAMistakeOnDiskHidesNoImport(t *testing.T) {
	for _, mistake := range []string{"", "const = 1;", `import "./broken.ts";`} {
		files := fstest.MapFS{
			"main.ts": {Data: []byte("\uFEFF" + mistake + "\r\nimport {\r\n  a,\r\n} from './a.ts';\r\n" +
				"export * from \"./b.ts\"\r\n// import './secret.ts';\r\nconsole.log(a, './secret.ts');")},
			"a.ts":      {Data: []byte(`export { c as a } from "./c.ts";`)},
			"b.ts":      {Data: []byte("export const b = 1;")},
			"c.ts":      {Data: []byte("export const c = 1;")},
			"broken.ts": {Data: []byte("const = 1;")},
			"secret.ts": {Data: []byte("")},
		}
		dir, err := filepath.EvalSymlinks(t.TempDir())
		if err := cmp.Or(err, os.CopyFS(dir, files)); err != nil {
			t.Fatal(err)
		}
		imports, _ := Folder{dir, files.ReadFile}.Imports("main.ts")
		delete(imports, compile.LinksFile)
		delete(imports, "broken.ts")
		if got := slices.Sorted(maps.Keys(imports)); !slices.Equal(got, []string{"a.ts", "b.ts", "c.ts"}) {
			t.Errorf("with %q, the imports are %v", mistake, got)
		}
	}
}
