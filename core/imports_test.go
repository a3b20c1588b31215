package core

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const module = "github.com/hocket-dev/hocket/"

// eachImport visits the imports of this module's packages, from those named down.
func eachImport(t *testing.T, env []string, pattern string, visit func(from, to string)) {
	t.Helper()
	config := &packages.Config{Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps, Dir: "..", Env: append(os.Environ(), env...)}
	loaded, err := packages.Load(config, pattern)
	if err != nil || len(loaded) == 0 {
		t.Fatal("cannot load ", pattern, ": ", err)
	}
	for p := range packages.Postorder(loaded) {
		if from, ours := strings.CutPrefix(p.PkgPath, module); ours {
			for to := range p.Imports {
				visit(from, strings.TrimPrefix(to, module))
			}
		}
	}
}

func TestWhatRunsInTheBrowserTouchesNoProcessSocketOrFile(t *testing.T) {
	outside := regexp.MustCompile(`^(os|os/.*|net|syscall|database/sql|path/filepath|golang.org/x/sys/.*)$`)
	eachImport(t, []string{"GOOS=js", "GOARCH=wasm"}, "./wasm", func(from, to string) {
		if outside.MatchString(to) {
			t.Errorf("%s imports %s", from, to)
		}
	})
}

func TestOnlyTaskFilesKnowTheJavaScriptEngine(t *testing.T) {
	eachImport(t, nil, "./...", func(from, to string) {
		if strings.Contains(to, "dop251/goja") && !strings.HasPrefix(from, "internal/taskfile/") {
			t.Errorf("%s imports %s", from, to)
		}
	})
}

func TestTheLibraryNeedsOnlyTheEngines(t *testing.T) {
	engines := regexp.MustCompile(`^(core/|internal/engine/)`)
	eachImport(t, nil, "./core/...", func(from, to string) {
		if strings.HasPrefix(to, "internal/") && !engines.MatchString(to) {
			t.Errorf("%s imports %s", from, to)
		}
	})
}

func TestImportsPointOneWay(t *testing.T) {
	layers := []string{"core/", "engine", "sharedjs", "taskfile", "session"} // and then all that meets the outside
	layer := func(path string) int {
		for i, name := range layers {
			if strings.HasPrefix(strings.TrimPrefix(path, "internal/"), name) {
				return max(i, 1) // core and the engines use each other
			}
		}
		return len(layers)
	}
	eachImport(t, nil, "./...", func(from, to string) {
		if strings.HasPrefix(to, "internal/") && layer(to) > layer(from) {
			t.Errorf("%s imports %s", from, to)
		}
	})
}
