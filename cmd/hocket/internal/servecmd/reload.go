package servecmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/system/proc"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

const (
	watchInterval = 200 * time.Millisecond
	// topLevelTime is how long the top level of a reloaded file may run.
	topLevelTime = 10 * time.Second
)

// compileServed compiles the task file at path from the files that read gives, by their paths from its folder.
func compileServed(path, dir string, read func(name string) ([]byte, error)) (*session.Program, error) {
	source, err := read(filepath.Base(path))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return session.Compile(filepath.Base(path), source, compile.Options{Unguarded: true, Dir: dir, Read: read})
}

func compileFromDisk(path string) (*session.Program, error) {
	dir, read := base.ImportsOf(path)
	return compileServed(path, dir, read)
}

// firstProgram is what the last process served, if there was one. So a crash neither brings in an
// edit, nor fails on a file that is half written.
func (o *serveOptions) firstProgram(path string) (*session.Program, error) {
	kept := o.child.Inherited(keptSources)
	if kept == nil {
		return compileFromDisk(path)
	}
	defer kept.Close()
	var files map[string]string
	if err := json.NewDecoder(io.NewSectionReader(kept, 0, math.MaxInt64)).Decode(&files); err != nil {
		return nil, err
	}
	return compileServed(path, "", func(name string) ([]byte, error) {
		if text, ok := files[name]; ok {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	})
}

func (o *serveOptions) keepSources(program *session.Program) error {
	file, err := proc.AnonymousFile()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := json.NewEncoder(file).Encode(program.Files()); err != nil {
		return err
	}
	return o.child.Leave(keptSources, file)
}

// reloadForever loads the file again when it is asked to, and under --watch when it has changed.
func (o *serveOptions) reloadForever(path string, program *session.Program) {
	var ticks <-chan time.Time
	if o.watch {
		ticks = time.Tick(watchInterval)
	}
	var seen, failed, complaint string
	for {
		select {
		case <-o.reloads:
			complaint = ""
		case <-ticks:
			// An edit must hold still for a moment, since an editor may write a file in parts.
			before := seen
			seen = editsOf(path, program)
			if seen == "" {
				failed, complaint = "", ""
			}
			if seen == "" || seen != before || seen == failed {
				continue
			}
		}
		loaded, err := o.reload(path)
		switch {
		case err == nil:
			program, complaint = loaded, ""
			fmt.Fprintf(os.Stderr, "Reloaded %s.\n", console.Safe(path))
		case err.Error() != complaint:
			complaint = err.Error()
			serveWarning(fmt.Errorf("%w\nNot reloaded: the earlier version goes on serving", err))
		}
		if errors.Is(err, errTopLevelStuck) {
			o.renew(errors.New("that top level cannot be stopped"))
			return
		}
		// The cure for a compile error may lie in a file that is not watched yet, so that is tried again.
		if _, uncompiled := errors.AsType[*taskfile.CompileError](err); !uncompiled {
			failed = seen
		}
		seen = ""
	}
}

var errTopLevelStuck = fmt.Errorf("the top level of the file still runs after %v", topLevelTime)

func (o *serveOptions) reload(path string) (*session.Program, error) {
	program, err := compileFromDisk(path)
	if err != nil {
		return nil, err
	}
	loaded := make(chan error, 1)
	go func() { loaded <- o.app.Load(program) }()
	select {
	case err = <-loaded:
	case <-time.After(topLevelTime):
		err = errTopLevelStuck
	}
	if err != nil {
		return nil, err
	}
	if err := o.keepSources(program); err != nil {
		serveWarning(fmt.Errorf("after a crash, the earlier version would be served: %w", err))
	}
	return program, nil
}

// editsOf gives the text of those files that differ from the program's, or "". Packages are not looked at.
func editsOf(path string, program *session.Program) string {
	edits := map[string]string{}
	for name, text := range program.Files() {
		if strings.Contains(name, "node_modules/") || name == compile.LinksFile {
			continue
		}
		_, read := base.ImportsOf(path)
		source, _ := read(name) // a file that is gone counts as empty
		if now, _ := taskfile.Decode(name, source); now != text {
			edits[name] = string(source)
		}
	}
	if len(edits) == 0 {
		return ""
	}
	return fmt.Sprint(edits)
}
