package main

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

func init() { register("services", servicesSuite) }

// servicesSuite times searches on real PostgreSQL and Redis, against plain runs of the same tests.
func servicesSuite(r *report) error {
	run := func(program string, args ...string) ([]byte, error) {
		command := exec.Command(program, args...)
		command.Dir, command.Stderr = inRepo("npm/test/services"), os.Stderr
		return command.Output()
	}
	if _, err := run(inRepo("build.sh"), "npm"); err != nil {
		return err
	}
	if _, err := run("npm", "ci", "--silent", "--ignore-scripts"); err != nil {
		return err
	}
	packed, _ := filepath.Glob(inRepo("release/hocket-*.tgz"))
	if _, err := run("npm", "install", "--no-save", "--silent", "--ignore-scripts", packed[0]); err != nil {
		return err
	}
	output, err := run("node", "servers.mjs", "node", "measure.mjs")
	if err != nil {
		return err
	}
	var figures struct{ Cases, Costs, Three, Steady map[string]float64 }
	if err := json.Unmarshal(output, &figures); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(figures.Costs)) {
		r.atMost("a schedule against a plain run, "+name, figures.Costs[name], 2, "×")
	}
	r.atMost("the slowest of the cases", slices.Max(slices.Collect(maps.Values(figures.Cases)))/1000, 3, "s")
	for _, name := range slices.Sorted(maps.Keys(figures.Three)) {
		r.atMost("three requests of six statements, on "+name, figures.Three[name]/1000, 10, "s")
	}
	for _, name := range slices.Sorted(maps.Keys(figures.Steady)) {
		r.atLeast("of 50 searches under load, those with the same verdict, count and token, "+name, figures.Steady[name], 50, "")
	}
	return nil
}
