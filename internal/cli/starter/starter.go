// Package starter sets up a folder in which an editor completes and checks task files.
package starter

import (
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/module"
)

// The names of the files.
const (
	TaskFile = "tasks.ts"
	Types    = "hocket.d.ts"
	Config   = "tsconfig.json"
)

var (
	//go:embed files/tasks.ts
	tasks string
	//go:embed files/globals.d.ts
	globals string
	//go:embed files/node.d.ts
	nodeModules string
	//go:embed files/npm.d.ts
	npmPackage string
	//go:embed files/tsconfig.json
	config string
)

// File is one file of a new folder.
type File struct{ Name, Text string }

// Files gives a task file, the types of all that it can use, and the settings that join the two.
func Files() []File {
	types := strings.Join([]string{module.Declarations(), npmPackage, globals, nodeModules}, "\n")
	return []File{{TaskFile, tasks}, {Types, types}, {Config, config}}
}

// Outcome is what became of a file.
type Outcome int

const (
	Written Outcome = iota
	// Same means that the file was there already, with this text.
	Same
	// Different means that something else has the name, and was left alone.
	Different
)

// Create writes the file into folder, unless anything has its name: even a broken link.
func (f File) Create(folder string) (Outcome, error) {
	path := filepath.Join(folder, f.Name)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return f.compare(path), nil
	} else if err != nil {
		return 0, err
	}
	_, err = file.WriteString(f.Text)
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = os.Remove(path) // or the next attempt would keep half a file
	}
	return Written, err
}

// compare disregards the line ends and the byte-order mark that git or an editor may have added.
func (f File) compare(path string) Outcome {
	content, _ := os.ReadFile(path)
	if text, _ := taskfile.Decode(f.Name, content); text == f.Text {
		return Same
	}
	return Different
}
