package realm

import (
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// runFile runs a program that imports nothing of the hocket module, and gives what it prints and how it ends.
func runFile(name, source string, options taskfile.Options) (printed, verdict, message string) {
	program, err := compile.Compile(name, []byte(source), compile.Options{Builtins: Builtins})
	if err != nil {
		return "", "compile", err.Error()
	}
	if _, observes := options.Chooser.(kernel.Observer); observes {
		program = program.Tracked()
	}
	var out strings.Builder
	options.Stdout = &out
	r := New(program, options)
	defer r.Close()
	r.Load(nil)
	_ = r.Kernel.Run() // the kernel keeps the failure
	result := taskfile.Result{Failure: r.Failure()}
	return out.String(), result.Verdict(), result.Message()
}

// runSource joins the printed lines by |.
func runSource(source string, options taskfile.Options) (printed, verdict, message string) {
	printed, verdict, message = runFile("t.ts", source, options)
	return strings.ReplaceAll(strings.TrimSuffix(printed, "\n"), "\n", "|"), verdict, message
}
