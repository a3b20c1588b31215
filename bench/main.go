// Command bench measures Hocket against its peers, and prints each figure beside its target.
//
// A peer is measured in the same run as Hocket, since absolute figures wander from one run to the
// next. Start it with `./build.sh bench [SUITE...]`, which first builds bin/hocket and dist/.
package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

var suites = map[string]func(*report) error{}

// register adds a suite. Each suite has its own file.
func register(name string, suite func(*report) error) { suites[name] = suite }

// inRepo returns the absolute path of a file of the project, such as "bin/hocket".
func inRepo(path string) string {
	root, err := filepath.Abs("..")
	if err != nil {
		panic(err)
	}
	return filepath.Join(root, path)
}

func main() {
	known := slices.Sorted(maps.Keys(suites))
	names := os.Args[1:]
	if len(names) == 0 {
		names = known
	}
	for _, name := range names {
		if suites[name] == nil {
			fmt.Fprintf(os.Stderr, "bench: no suite %q; there are %v\n", name, known)
			os.Exit(2)
		}
	}
	var r report
	broken := false
	for _, name := range names {
		fmt.Printf("\n%s\n", name)
		if err := suites[name](&r); err != nil {
			fmt.Printf("  could not run: %v\n", err)
			broken = true
		}
	}
	fmt.Printf("\n%d targets met, %d missed\n", r.met, r.missed)
	if broken {
		os.Exit(1)
	}
}
