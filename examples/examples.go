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

//go:embed */*.ts */order.txt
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
			all = append(all, read(group, name))
		}
	}
	return all
}

func read(group, name string) Example {
	source, err := files.ReadFile(group + "/" + name + ".ts")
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
	return Example{Name: name, File: name + ".ts", Group: group, Title: comment[0], About: about, Source: string(source)}
}
