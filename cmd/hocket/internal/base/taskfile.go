package base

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

// ParamFlag is --param, which every command with a task file takes.
type ParamFlag map[string]any

func AddParamFlag(command *cobra.Command) ParamFlag {
	params := ParamFlag{}
	command.Flags().Var(params, "param", "set a param() of the file; may be repeated")
	return params
}

func (p ParamFlag) Set(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if !ok || name == "" {
		return fmt.Errorf("write %q as name=value", text)
	}
	p[name] = taskfile.Text(value)
	return nil
}

func (ParamFlag) String() string { return "" }
func (ParamFlag) Type() string   { return "name=value" }

// OneTaskFile is the Args of a command that takes just that.
func OneTaskFile(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one task file, as in `%s tasks.ts`; `hocket examples` lists some", command.Name(), command.CommandPath())
	}
	return nil
}

func CompleteTaskFile(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"ts", "js", "mts", "mjs", "cts", "cjs"}, cobra.ShellCompDirectiveFilterFileExt
}

// LoadTaskFile compiles the file at path, and starts the watchdog. Its error is bad usage. The
// options' Read is set here.
func LoadTaskFile(path string, options compile.Options) (*session.Program, error) {
	realm.Watch(abortProcess)
	source, err := ReadSource(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	if _, _, err := trace.Read(bytes.NewReader(source)); err == nil {
		return nil, fmt.Errorf("%s is a trace, not a task file; open it with `hocket play %[1]s`", path)
	}
	options.Dir, options.Read = ImportsOf(path)
	program, err := session.Compile(filepath.Base(path), source, options)
	if err != nil {
		fmt.Fprintln(os.Stderr, SafeLines(err.Error()))
		return nil, Exit(ExitUsage, nil)
	}
	return program, nil
}

// ImportsOf gives the folder of the task file at path, and reads what that imports.
func ImportsOf(path string) (dir string, read func(name string) ([]byte, error)) {
	dir, _ = filepath.Abs(filepath.Dir(path))
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		dir = real
	}
	return dir, func(name string) ([]byte, error) { return ReadSource(filepath.Join(dir, name)) }
}

// ReadSource reads one byte more than is allowed, so that the compiler refuses a huge file quickly.
func ReadSource(path string) (source []byte, err error) {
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

// BeforeAbort saves what a command has buffered, when the watchdog has to end the process.
var BeforeAbort = make(chan func(), 1)

func abortProcess(failure *kernel.Failure) {
	select {
	case save := <-BeforeAbort:
		save()
	default:
	}
	fmt.Fprintln(os.Stderr, SafeLines(failure.Error()))
	os.Exit(ExitFailed)
}

// ReportFailure prints a failure with its source line, and returns the error that sets the status.
func ReportFailure(program *session.Program, failure *kernel.Failure) error {
	if failure.Kind == taskfile.Usage && failure.Place == nil {
		return errors.New(SafeLines(failure.Error()))
	}
	colours := console.Colours(os.Stderr)
	first, rest, _ := strings.Cut(SafeLines(failure.Error()), "\n")
	fmt.Fprintln(os.Stderr, colours.Red(first))
	if line := strings.TrimSpace(program.Line(failure.Place)); line != "" && !strings.Contains(first, line) {
		fmt.Fprintln(os.Stderr, colours.Dim(fmt.Sprintf("%5d | %s", failure.Place.Line, console.Fit(line, 110))))
	}
	if rest != "" {
		fmt.Fprintln(os.Stderr, rest)
	}
	switch failure.Kind {
	case taskfile.Usage:
		return Exit(ExitUsage, nil)
	case kernel.Interrupted:
		return Exit(ExitInterrupted, nil)
	}
	return Exit(ExitFailed, nil)
}

func ReportWarnings(warnings []taskfile.Problem) {
	for _, warning := range warnings {
		located := &kernel.Failure{Place: warning.Place, Message: "warning: " + warning.Message}
		fmt.Fprintln(os.Stderr, console.Colours(os.Stderr).Yellow(SafeLines(located.Error())))
	}
}

// SafeLines keeps a message's line breaks, and disarms any other control character in it.
func SafeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = console.Safe(line)
	}
	return strings.Join(lines, "\n")
}
