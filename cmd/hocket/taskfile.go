package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// paramFlag is --param, which every command with a task file takes.
type paramFlag map[string]any

func addParamFlag(command *cobra.Command) paramFlag {
	params := paramFlag{}
	command.Flags().Var(params, "param", "set a param() of the file; may be repeated")
	return params
}

func (p paramFlag) Set(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if !ok || name == "" {
		return fmt.Errorf("write %q as name=value", text)
	}
	p[name] = taskfile.Text(value)
	return nil
}

func (paramFlag) String() string { return "" }
func (paramFlag) Type() string   { return "name=value" }

// oneTaskFile is the Args of a command that takes just that.
func oneTaskFile(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one task file, as in `%s tasks.ts`; `hocket examples` lists some", command.Name(), command.CommandPath())
	}
	return nil
}

func completeTaskFile(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"ts", "js", "mts", "mjs"}, cobra.ShellCompDirectiveFilterFileExt
}

// loadTaskFile compiles the file at path, and starts the watchdog. Its error is bad usage. The
// options' Read is set here.
func loadTaskFile(path string, options compile.Options) (*session.Program, error) {
	realm.Watch(abortProcess)
	source, err := readSource(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	if _, _, err := trace.Read(bytes.NewReader(source)); err == nil {
		return nil, fmt.Errorf("%s is a trace, not a task file; open it with `hocket play %[1]s`", path)
	}
	options.Dir, options.Read = importsOf(path)
	program, err := session.Compile(filepath.Base(path), source, options)
	if err != nil {
		fmt.Fprintln(os.Stderr, safeLines(err.Error()))
		return nil, exitError{status: exitUsage}
	}
	return program, nil
}

// importsOf gives the folder of the task file at path, and reads what that imports.
func importsOf(path string) (dir string, read func(name string) ([]byte, error)) {
	dir, _ = filepath.Abs(filepath.Dir(path))
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		dir = real
	}
	return dir, func(name string) ([]byte, error) { return readSource(filepath.Join(dir, name)) }
}

// readSource reads one byte more than is allowed, so that the compiler refuses a huge file quickly.
func readSource(path string) (source []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		source, err = io.ReadAll(io.LimitReader(file, compile.MaxSource+1))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	}
	return source, err
}

// beforeAbort saves what a command has buffered, when the watchdog has to end the process.
var beforeAbort = make(chan func(), 1)

func abortProcess(failure *kernel.Failure) {
	select {
	case save := <-beforeAbort:
		save()
	default:
	}
	fmt.Fprintln(os.Stderr, safeLines(failure.Error()))
	os.Exit(exitFailed)
}

// reportFailure prints a failure with its source line, and returns the error that sets the status.
func reportFailure(program *session.Program, failure *kernel.Failure) error {
	if failure.Kind == taskfile.Usage && failure.Place == nil {
		return errors.New(safeLines(failure.Error()))
	}
	colours := console.Colours(os.Stderr)
	first, rest, _ := strings.Cut(safeLines(failure.Error()), "\n")
	fmt.Fprintln(os.Stderr, colours.Red(first))
	if line := strings.TrimSpace(program.Line(failure.Place)); line != "" && !strings.Contains(first, line) {
		fmt.Fprintln(os.Stderr, colours.Dim(fmt.Sprintf("%5d | %s", failure.Place.Line, console.Fit(line, 110))))
	}
	if rest != "" {
		fmt.Fprintln(os.Stderr, rest)
	}
	switch failure.Kind {
	case taskfile.Usage:
		return exitError{status: exitUsage}
	case kernel.Interrupted:
		return exitError{status: exitInterrupted}
	}
	return exitError{status: exitFailed}
}

func reportWarnings(warnings []taskfile.Problem) {
	for _, warning := range warnings {
		located := &kernel.Failure{Place: warning.Place, Message: "warning: " + warning.Message}
		fmt.Fprintln(os.Stderr, console.Colours(os.Stderr).Yellow(safeLines(located.Error())))
	}
}

// safeLines keeps a message's line breaks, and disarms any other control character in it.
func safeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = console.Safe(line)
	}
	return strings.Join(lines, "\n")
}
