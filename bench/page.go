package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func init() { register("page", pageSuite) }

func pageSuite(r *report) error {
	if err := pageSizes(r); err != nil {
		return err
	}
	return pageTimes(r)
}

// pageSizes counts the files that index.html names, and then all that the playground can load: the
// charts and other views that come on demand too. The manual is not part of either.
func pageSizes(r *report) error {
	files, err := filepath.Glob(inRepo("dist/assets/*"))
	if err != nil {
		return err
	}
	index, err := os.ReadFile(inRepo("dist/index.html"))
	if err != nil {
		return err
	}
	var start, page, wasm float64
	for _, file := range append(files, inRepo("dist/index.html"), inRepo("dist/offline.js")) {
		size, err := gzipSize(file)
		if err != nil {
			return err
		}
		switch name := filepath.Base(file); {
		case filepath.Ext(name) == ".wasm":
			wasm += size
		case name == "index.html" || bytes.Contains(index, []byte(name)):
			start += size
			page += size
		case !strings.HasPrefix(name, "manual-"):
			page += size
		}
	}
	r.note("what the page loads at the start, without the wasm, gzip", start/1e3, "KB")
	r.atMost("the page without the wasm, with every view, gzip", page/1e3, 250, "KB")
	r.atMost("the wasm, gzip", wasm/1e6, 7.5, "MB")
	return nil
}

func gzipSize(file string) (float64, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return 0, err
	}
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // the level is valid
	_, _ = writer.Write(content)                                    // Close repeats any error
	err = writer.Close()
	return float64(packed.Len()), err
}

func pageTimes(r *report) error {
	bugs, err := casesWithBugs()
	if err != nil {
		return err
	}
	measure := exec.Command("node", append([]string{inRepo("web/test/measure.mjs")}, bugs...)...)
	measure.Stderr = os.Stderr
	output, err := measure.Output()
	if err != nil {
		return err
	}
	var ms struct {
		First, Million, LongestPause float64
		Reruns                       []float64
		Bugs                         map[string]float64
	}
	if err := json.Unmarshal(output, &ms); err != nil {
		return err
	}
	r.note("first result in Chromium, served on loopback", ms.First/1000, "s")
	r.atMost("rerun of the first example, from the click to the painted frame", median(ms.Reruns), 100, "ms")
	for _, name := range slices.Sorted(maps.Keys(ms.Bugs)) {
		r.atMost("finding and showing the bug of "+name, ms.Bugs[name]/1000, 5, "s")
	}
	r.note("a million turns, run and drawn", ms.Million/1000, "s")
	r.note("the page's longest pause meanwhile (0 if under 50 ms)", ms.LongestPause, "ms")
	return nil
}

// casesWithBugs lists the sample programs in which a search must find a failure.
func casesWithBugs() ([]string, error) {
	folder := inRepo("cmd/hocket/testdata/cases")
	expected, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	if err != nil {
		return nil, err
	}
	var cases []struct{ File, Command, Verdict string }
	err = json.Unmarshal(expected, &cases)
	var files []string
	for _, c := range cases {
		if c.Command == "explore" && c.Verdict == "failure" {
			files = append(files, filepath.Join(folder, c.File))
		}
	}
	return files, err
}
