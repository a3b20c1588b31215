package script

import (
	"cmp"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

func init() {
	define("exec", func(c call) goja.Value {
		r := c.runtime
		options := c.argument(1, "options").settings("simulate", "stdin", "timeout", "check", "cwd", "env")
		command := readCommand(c.argument(0, "command"), options)
		simulated := readSimulated(options.get("simulate"))
		check := options.get("check").or(true).boolean()

		processes, isReal := service[kernel.Processes](r)
		if !isReal && !options.get("simulate").given() {
			r.throw(kernel.NewError("Error", "exec of %s needs `simulate` here, since only `hocket run --real` starts processes; add { simulate: { ms: 100 } }", command.Label))
		} else if !isReal {
			processes = simulated
		}
		op := processes.Exec(command)
		if limit := options.get("timeout"); limit.given() {
			op = kernel.Timeout(limit.duration(), kernel.Child{Body: op, Stem: "exec"})
		}
		return c.operation(kernel.AndThen(op, func(_ *kernel.Task, exit any) *kernel.Op {
			return r.exited(command, exit.(kernel.Exit), check)
		}))
	})
}

func readCommand(a argument, options settings) kernel.Command {
	const wanted = `a program with its arguments, such as ["ls", "-l"], or a line for the shell`
	command := kernel.Command{Stdin: options.get("stdin").or("").text(), Dir: systemText(options.get("cwd").or(""))}
	if _, isObject := a.value.(*goja.Object); isObject {
		for _, word := range a.list() {
			command.Args = append(command.Args, systemText(word))
		}
	} else if goja.IsString(a.value) {
		command.Line = systemText(a)
	}
	words := strings.Fields(command.Line + strings.Join(command.Args, " "))
	if len(words) == 0 {
		a.refuse(wanted)
	}
	command.Label = "`" + clip(strings.Join(words, " "), 100) + "`"
	command.Env = readEnvironment(options.get("env"))
	return command
}

// systemText reads a string or a number that goes to the operating system.
func systemText(a argument) string {
	if goja.IsNumber(a.value) {
		return a.value.String()
	}
	if strings.Contains(a.text(), "\x00") {
		a.refuse("free of NUL characters")
	}
	return a.text()
}

func readEnvironment(a argument) (env []string) {
	if !a.given() {
		return nil
	}
	object, ok := a.value.(*goja.Object)
	if !ok || object.ClassName() != "Object" {
		a.refuse(`an object such as { LANG: "C" }`)
	}
	for _, name := range object.Keys() {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			a.refuse("an object whose keys are names of variables")
		}
		env = append(env, name+"="+systemText(settings{a, object}.get(name)))
	}
	return env
}

func readSimulated(a argument) kernel.Simulated {
	s := a.settings("ms", "code", "stdout", "stderr")
	return kernel.Simulated{Takes: s.get("ms").or(0).duration(), Exit: kernel.Exit{
		Code: s.get("code").or(0).integer(0, 255), Stdout: s.get("stdout").or("").text(), Stderr: s.get("stderr").or("").text(),
	}}
}

// exited gives the result of exec, or its ExecFailed, which has the same properties.
func (r *Runtime) exited(command kernel.Command, exit kernel.Exit, check bool) *kernel.Op {
	result := r.object("code", exit.Code, "stdout", exit.Stdout, "stderr", exit.Stderr)
	if exit.Code == 0 || !check {
		return kernel.Done(result, nil)
	}
	said := strings.TrimSpace(exit.Stderr)
	said = cmp.Or(clip(said[strings.LastIndexByte(said, '\n')+1:], 200), "it wrote no error")
	failure := kernel.NewError("ExecFailed", "%s exited with status %d: %s", command.Label, exit.Code, said)
	thrown, ok := r.errorValue(failure).(*goja.Object)
	if !ok {
		return kernel.Done(nil, failure)
	}
	for _, key := range result.Keys() {
		_ = thrown.DefineDataProperty(key, result.Get(key), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
	}
	return kernel.Done(nil, r.raise(thrown))
}
