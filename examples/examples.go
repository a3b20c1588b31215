// Package examples is the gallery. Each file is an example, a page of documentation and a test.
//
// A file is GROUP/NAME.ts. Its opening comment is the title, a line with only "//", and then what
// to notice. A group's order.txt lists its files in the order of the gallery.
package examples

import (
	"embed"
	"io/fs"
	"path"
	"slices"
	"strings"
)

//go:embed */*.ts */order.txt database/*.mjs database/*.trace
var files embed.FS

var groups = []string{"async", "basics", "races", "processor", "challenges", "pools", "real", "mapreduce"}

// Example is one program of the gallery.
type Example struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Group  string `json:"group"`
	Title  string `json:"title"`
	About  string `json:"about"`
	Source string `json:"source"`
}

// All returns the gallery, in order.
func All() []Example {
	var all []Example
	for _, group := range groups {
		order, _ := files.ReadFile(group + "/order.txt")
		names := strings.Fields(string(order))
		paths, _ := fs.Glob(files, group+"/*.ts")
		for _, file := range paths {
			if name := strings.TrimSuffix(path.Base(file), ".ts"); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		for _, name := range names {
			all = append(all, read(group, name, ".ts"))
		}
	}
	return all
}

// Recorded returns the races on real databases, which only the npm package can run. The traces are by
// name: NAME for each race, and NAME-fixed for its fix.
func Recorded() (races []Example, traces map[string]string) {
	order, _ := files.ReadFile("database/order.txt")
	traces = map[string]string{}
	for name := range strings.FieldsSeq(string(order)) {
		races = append(races, read("database", name, ".mjs"))
		for _, recording := range []string{name, name + "-fixed"} {
			trace, _ := files.ReadFile("database/" + recording + ".trace") // the page's tests open each
			traces[recording] = string(trace)
		}
	}
	return races, traces
}

func read(group, name, ending string) Example {
	source, err := files.ReadFile(group + "/" + name + ending)
	if err != nil {
		panic(err)
	}
	var comment []string
	for line := range strings.Lines(string(source)) {
		text, ok := strings.CutPrefix(line, "//")
		if !ok {
			break
		}
		comment = append(comment, strings.TrimSpace(text))
	}
	about := strings.TrimSpace(strings.Join(comment[1:], " "))
	return Example{Name: name, File: name + ending, Group: group, Title: comment[0], About: about, Source: string(source)}
}
