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

// pageSizes counts the first load: the files that index.html names, and the result of the first example.
func pageSizes(r *report) error {
	files, err := filepath.Glob(inRepo("dist/assets/*.*"))
	if err != nil {
		return err
	}
	results, _ := filepath.Glob(inRepo("dist/assets/results-*/lost-visit.bin")) // the pattern is valid
	index, err := os.ReadFile(inRepo("dist/index.html"))
	if err != nil {
		return err
	}
	var first, wasm float64
	for _, file := range slices.Concat(files, results, []string{inRepo("dist/index.html")}) {
		size, err := gzipSize(file)
		if err != nil {
			return err
		}
		switch name := filepath.Base(file); {
		case strings.HasPrefix(name, "engine-"):
			wasm += size
		case !slices.Contains(files, file) || bytes.Contains(index, []byte(name)):
			first += size
		}
	}
	r.atMost("the page's first load, without the engine, gzip", first/1e3, 250, "KB")
	r.atMost("the engine's file", wasm/1e6, 10, "MB")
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
		Plain, Brotli         struct{ First, Edit float64 }
		Million, LongestPause float64
		Schedules             [2]float64
		Reruns                []float64
		Bugs                  map[string]float64
	}
	if err := json.Unmarshal(output, &ms); err != nil {
		return err
	}
	r.atMost("first output in Chromium, over 10 Mbit/s from a host that sends Brotli", ms.Brotli.First/1000, 1.5, "s")
	r.atMost("an edit has run, from the start of that visit", ms.Brotli.Edit/1000, 6, "s")
	r.atMost("first output from a host that compresses nothing", ms.Plain.First/1000, 1.5, "s")
	r.note("an edit has run, from the start of that visit", ms.Plain.Edit/1000, "s")
	r.note("schedules in 10 s, on one core", ms.Schedules[0], "")
	r.atLeast("the same on two cores, against one", ms.Schedules[1]/ms.Schedules[0], 1.6, "×")
	r.atMost("rerun of the first example, from the click to the painted frame", median(ms.Reruns), 100, "ms")
	for _, name := range slices.Sorted(maps.Keys(ms.Bugs)) {
		r.atMost("finding and showing the bug of "+name, ms.Bugs[name]/1000, 5, "s")
	}
	r.note("a million turns, run and drawn", ms.Million/1000, "s")
	r.note("the page's longest pause meanwhile (0 if under 50 ms)", ms.LongestPause, "ms")
	return nil
}

// casesWithBugs lists the sample programs in which a search without flags must find a failure.
func casesWithBugs() ([]string, error) {
	folder := inRepo("cmd/hocket/testdata/cases")
	expected, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	if err != nil {
		return nil, err
	}
	var cases []struct {
		File, Command, Verdict string
		Flags                  []string
	}
	err = json.Unmarshal(expected, &cases)
	var files []string
	for _, c := range cases {
		if c.Command == "explore" && c.Verdict == "failure" && len(c.Flags) == 0 {
			files = append(files, filepath.Join(folder, c.File))
		}
	}
	return files, err
}
