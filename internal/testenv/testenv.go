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
	if err != nil {
		skip(t, program+" is not installed")
	}
	return path
}

// NeedPackages skips the test, as [Need] does, unless the npm packages of a folder are installed.
func NeedPackages(t testing.TB, folder string) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(folder, "node_modules", ".package-lock.json")); err != nil {
		skip(t, "the packages are not installed; run `npm ci` in "+folder)
	}
}

func skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("HOCKET_NO_SKIPS") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
