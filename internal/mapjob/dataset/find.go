// Package dataset is map/reduce on disk: it finds, decodes and splits the input files, and keeps
// the temporary file and the output folder.
package dataset

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// StdinName is what messages and map call standard input. As an argument, it is "-".
const StdinName = "stdin"

// File is one input.
type File struct {
	Name string
	// Size is -1 for a stream, which can be read only once.
	Size    int64
	IsStdin bool
}

// Find lists the files that arguments name, in order. A folder stands for all the files under it,
// and a pattern for its matches, both sorted by name. Those two leave out names that start with a
// dot or an underscore, so that the output of one job can be the input of the next. The search
// under a folder also leaves out the job's own output folder, if that is given.
func Find(arguments []string, output ...string) ([]File, error) {
	var f finder
	for _, name := range output {
		if info, err := os.Stat(name); err == nil {
			f.output = info
		}
	}
	var files []File
	for _, argument := range arguments {
		found, err := f.find(argument)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

type finder struct {
	// output is nil unless there is such a folder.
	output os.FileInfo
}

func (f finder) isOutput(folder string) bool {
	info, err := os.Stat(folder)
	return err == nil && f.output != nil && os.SameFile(info, f.output)
}

func (f finder) find(argument string) ([]File, error) {
	if argument == "-" {
		return []File{{Name: StdinName, Size: -1, IsStdin: true}}, nil
	}
	info, err := os.Stat(argument)
	switch {
	case errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(argument, "*?["):
		return f.findMatches(argument)
	case err != nil:
		return nil, fmt.Errorf("cannot read the input %s: %w", argument, errors.Unwrap(err))
	case info.IsDir():
		return f.findUnder(argument)
	case info.Mode().IsRegular():
		return []File{{Name: argument, Size: info.Size()}}, nil
	}
	return []File{{Name: argument, Size: -1}}, nil
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }

// findUnder follows links to files, but not to folders, where they could form a loop.
func (f finder) findUnder(folder string) (files []File, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if isHidden(entry.Name()) {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		if entry.IsDir() {
			if f.isOutput(path) {
				continue
			}
			under, err := f.findUnder(path)
			if err != nil {
				return nil, err
			}
			files = append(files, under...)
		} else if info, err := os.Stat(path); err != nil {
			return nil, err
		} else if info.Mode().IsRegular() {
			files = append(files, File{Name: path, Size: info.Size()})
		}
	}
	return files, nil
}

// findMatches expands a pattern, in which **/ stands for any depth of folders.
func (f finder) findMatches(pattern string) (files []File, err error) {
	top, ending, deep := strings.Cut(pattern, "**/")
	if deep {
		top = filepath.Clean(top)
	}
	matches, err := filepath.Glob(top)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	for _, match := range matches {
		if isHidden(filepath.Base(match)) && !isHidden(filepath.Base(top)) {
			continue
		}
		found, err := f.find(match)
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			if !deep || endsLike(file.Name, ending) {
				files = append(files, file)
			}
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	return files, nil
}

func endsLike(path, pattern string) bool {
	parts := strings.Split(path, "/")
	ending := parts[max(0, len(parts)-1-strings.Count(pattern, "/")):]
	matched, _ := filepath.Match(pattern, strings.Join(ending, "/"))
	return matched
}
