// Package testenv finds the outside programs that tests and benchmarks need.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Debian keeps servers off an ordinary user's PATH.
var serverFolders = []string{"/usr/sbin", "/usr/lib/postgresql/*/bin"}

// Find returns the path of a program.
func Find(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err == nil {
		return path, nil
	}
	for _, folder := range serverFolders {
		if found, _ := filepath.Glob(filepath.Join(folder, program)); len(found) > 0 {
			return found[len(found)-1], nil
		}
	}
	return "", err
}

// Need returns the path of a program, or skips the test. `./build.sh test` names every skipped
// test, and CI allows none.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := Find(program)
	if err != nil && os.Getenv("HOCKET_NO_SKIPS") != "" {
		t.Fatalf("%s is not installed", program)
	} else if err != nil {
		t.Skipf("%s is not installed", program)
	}
	return path
}
