package realm

import (
	"io"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// MaxOutput bounds what a simulated run prints, in bytes.
const MaxOutput = 32 << 20

type output struct {
	size   int
	indent string // of console.group
	// Printed is kept in a simulated run, where it is the default outcome.
	Printed strings.Builder
	// Replaced says that the program has an outcome of its own.
	Replaced bool
}

// consoleMethod leaves the rarer ones to lib/console.ts.
func (r *Runtime) consoleMethod(name string) goja.Value {
	switch name {
	case "log", "info", "debug", "error", "warn":
		return r.Function(name, func(c Call) goja.Value { return r.print(c, name == "error" || name == "warn") })
	}
	return r.Require("console").Get("methods").(*goja.Object).Get(name)
}

func (r *Runtime) print(c Call, isError bool) goja.Value {
	for _, value := range c.arguments {
		if o := AsOperation(value); o != nil && o.listed {
			o.Blame()
		}
		if r.failedChecks != nil {
			r.failedCheck(value).Abandon()
		}
	}
	text := r.Format(c.arguments)
	if indent := r.Output.indent; indent != "" {
		text = indent + strings.ReplaceAll(text, "\n", "\n"+indent)
	}
	r.emit(text+"\n", isError)
	return nil
}

func (r *Runtime) write(c Call) goja.Value {
	r.emit(c.arguments[0].String(), c.arguments[1].ToBoolean())
	return nil
}

func (r *Runtime) indent(c Call) goja.Value {
	r.Output.indent = strings.Repeat(" ", max(len(r.Output.indent)+int(c.arguments[0].ToInteger()), 0))
	return nil
}

func (r *Runtime) emit(text string, isError bool) {
	to, op, simulated := r.Options.Stdout, "", r.Options.Real == nil && !r.Program.Options.Unguarded
	if isError {
		to, op = r.Options.Stderr, "error"
	}
	r.Output.size += len(text)
	if simulated && r.Output.size > MaxOutput {
		r.Fail(kernel.Limit, r.Here(), "the run has printed more than 32 MiB; print less, or give its loop an end")
	}
	if r.Failure() != nil {
		return
	}
	if !isError && !r.Output.Replaced {
		r.Kernel.Touch(kernel.Output)
	}
	if r.Kernel.Tracing() {
		task, flow := r.Running()
		line := strings.TrimSuffix(text, "\n")
		r.Kernel.Emit(r.Here().Mark(trace.Event{Kind: trace.Print, Task: task.ID(), Flow: flow.ID(), Op: op, Text: line}))
	}
	if simulated && !isError && !r.Output.Replaced {
		r.Output.Printed.WriteString(text)
	}
	if to != nil {
		r.beat()
		_, err := io.WriteString(to, text)
		r.beat()
		if err != nil {
			r.Fail(kernel.Interrupted, nil, "cannot print: "+err.Error())
		}
	}
}

// Format words the arguments of console.log, with Node's % directives.
func (r *Runtime) Format(values []goja.Value) string {
	var words []string
	if len(values) > 1 && goja.IsString(values[0]) {
		var first string
		first, values = r.substitute(values[0].String(), values[1:])
		words = append(words, first)
	}
	for _, value := range values {
		words = append(words, r.plain(value))
	}
	return strings.Join(words, " ")
}

// plain words a value, a string without quotes.
func (r *Runtime) plain(value goja.Value) string {
	if goja.IsString(value) {
		return value.String()
	}
	return r.Inspect(value, forPrinting)
}

func (r *Runtime) substitute(pattern string, values []goja.Value) (string, []goja.Value) {
	var text strings.Builder
	for {
		before, after, found := strings.Cut(pattern, "%")
		if !found || after == "" {
			return text.String() + pattern, values
		}
		text.WriteString(before)
		pattern = after[1:]
		directive := after[0]
		if len(values) == 0 || !strings.ContainsRune("sdifoOjc", rune(directive)) {
			text.WriteByte('%')
			if directive != '%' {
				pattern = after
			}
			continue
		}
		text.WriteString(r.directed(directive, values[0]))
		values = values[1:]
	}
}

// directed words a value as a directive such as %d says.
func (r *Runtime) directed(directive byte, value goja.Value) string {
	object, isObject := value.(*goja.Object)
	_, isSymbol := value.(*goja.Symbol)
	switch parsers := map[byte]string{'d': "Number", 'i': "parseInt", 'f': "parseFloat"}; {
	case directive == 'c':
		return ""
	case directive == 's' && isObject && hasOwnWords(object):
		return value.String()
	case directive == 's':
		return r.plain(value)
	case directive == 'j':
		return r.Must(r.Method(r.Builtin("JSON"), "stringify")(nil, value)).String()
	case parsers[directive] != "" && isSymbol:
		return "NaN"
	case parsers[directive] != "" && (!goja.IsBigInt(value) || directive == 'f'):
		value = r.Must(r.Method(r.engine, parsers[directive])(nil, value))
	}
	return r.Inspect(value, forPrinting)
}

// hasOwnWords says whether an object's toString is the program's, and not a built-in.
func hasOwnWords(object *goja.Object) bool {
	method, ok := object.Get("toString").(*goja.Object)
	return ok && object.ClassName() != "Date" && !strings.Contains(method.String(), "[native code]")
}
