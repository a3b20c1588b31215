package module

import (
	"cmp"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

var execFunctions = functions{
	"exec": func(r *Run, c realm.Call) goja.Value {
		options := c.Argument(1, "options").Settings("simulate", "stdin", "timeout", "check", "cwd", "env")
		command := readCommand(c.Argument(0, "command"), options)
		simulated := readSimulated(options.Get("simulate"))
		check := options.Get("check").Or(true).Boolean()

		var processes kernel.Processes = simulated
		if real := r.Options.Real; real != nil {
			processes = offered(r, real.Processes, "processes")
		} else if !options.Get("simulate").Given() {
			r.Throw(kernel.NewError("Error", "exec of %s needs `simulate` here, since only `hocket run --real` starts processes; add { simulate: { ms: 100 } }", command.Label))
		}
		op := processes.Exec(command)
		if limit := options.Get("timeout"); limit.Given() {
			op = kernel.Timeout(limit.Duration(), kernel.Child{Body: op, Stem: "exec"})
		}
		return c.Operation(kernel.AndThen(op, func(_ *kernel.Task, exit any) *kernel.Op {
			return r.exited(command, exit.(kernel.Exit), check)
		}))
	},
}

func readCommand(a realm.Argument, options realm.Settings) kernel.Command {
	const wanted = `a program with its arguments, such as ["ls", "-l"], or a line for the shell`
	command := kernel.Command{Stdin: options.Get("stdin").Or("").Text(), Dir: systemText(options.Get("cwd").Or(""))}
	if _, isObject := a.Value.(*goja.Object); isObject {
		for _, word := range a.List() {
			command.Args = append(command.Args, systemText(word))
		}
	} else if goja.IsString(a.Value) {
		command.Line = systemText(a)
	}
	words := strings.Fields(command.Line + strings.Join(command.Args, " "))
	if len(words) == 0 {
		a.Refuse(wanted)
	}
	command.Label = "`" + taskfile.Clip(strings.Join(words, " "), 100) + "`"
	command.Env = readEnvironment(options.Get("env"))
	return command
}

// systemText reads a string or a number that goes to the operating system.
func systemText(a realm.Argument) string {
	if goja.IsNumber(a.Value) {
		return a.Value.String()
	}
	if strings.Contains(a.Text(), "\x00") {
		a.Refuse("free of NUL characters")
	}
	return a.Text()
}

func readEnvironment(a realm.Argument) (env []string) {
	if !a.Given() {
		return nil
	}
	object, ok := a.Value.(*goja.Object)
	if !ok || object.ClassName() != "Object" {
		a.Refuse(`an object such as { LANG: "C" }`)
	}
	for _, name := range object.Keys() {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			a.Refuse("an object whose keys are names of variables")
		}
		env = append(env, name+"="+systemText(a.Runtime.Argument(a.Function, name, object.Get(name))))
	}
	return env
}

func readSimulated(a realm.Argument) kernel.Simulated {
	s := a.Settings("ms", "code", "stdout", "stderr")
	return kernel.Simulated{Takes: s.Get("ms").Or(0).Duration(), Exit: kernel.Exit{
		Code: s.Get("code").Or(0).Integer(0, 255), Stdout: s.Get("stdout").Or("").Text(), Stderr: s.Get("stderr").Or("").Text(),
	}}
}

// exited gives the result of exec, or its ExecFailed, which has the same properties.
func (r *Run) exited(command kernel.Command, exit kernel.Exit, check bool) *kernel.Op {
	result := r.Object("code", exit.Code, "stdout", exit.Stdout, "stderr", exit.Stderr)
	if exit.Code == 0 || !check {
		return kernel.Done(result, nil)
	}
	said := strings.TrimSpace(exit.Stderr)
	said = cmp.Or(taskfile.Clip(said[strings.LastIndexByte(said, '\n')+1:], 200), "it wrote no error")
	failure := kernel.NewError("ExecFailed", "%s exited with status %d: %s", command.Label, exit.Code, said)
	thrown, ok := r.ErrorValue(failure).(*goja.Object)
	if !ok {
		return kernel.Done(nil, failure)
	}
	for _, key := range result.Keys() {
		_ = thrown.DefineDataProperty(key, result.Get(key), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
	}
	return kernel.Done(nil, r.Raise(thrown))
}
