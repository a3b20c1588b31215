package realm

import (
	"io"
	"math"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// MaxOutput bounds what a simulated run prints, in bytes.
const MaxOutput = 32 << 20

type output struct {
	size int
	// Printed is kept in a simulated run, where it is the default outcome.
	Printed strings.Builder
	// Replaced says that the program has an outcome of its own.
	Replaced bool
}

var consoleClass = &Class[*Runtime]{Name: "Console", Methods: map[string]func(*Runtime, Call) goja.Value{
	"log": printOut, "info": printOut, "debug": printOut, "dir": printOut, "table": printOut,
	"error": printError, "warn": printError,
}}

func printOut(r *Runtime, c Call) goja.Value   { return r.print(c, r.Options.Stdout, "") }
func printError(r *Runtime, c Call) goja.Value { return r.print(c, r.Options.Stderr, "error") }

func (r *Runtime) print(c Call, to io.Writer, op string) goja.Value {
	for _, value := range c.arguments {
		if o := AsOperation(value); o != nil && o.listed {
			o.Blame()
		}
	}
	text, simulated := r.Format(c.arguments), r.Options.Real == nil && !r.Program.Options.Unguarded
	if r.Output.size += len(text) + 1; simulated && r.Output.size > MaxOutput {
		r.Fail(kernel.Limit, r.Here(), "the run has printed more than 32 MiB; print less, or give its loop an end")
	}
	if r.Failure() != nil {
		return nil
	}
	r.Kernel.Touch(kernel.Output)
	if r.Kernel.Tracing() {
		task, flow := r.Running()
		r.Kernel.Emit(r.Here().Mark(trace.Event{Kind: trace.Print, Task: task.ID(), Flow: flow.ID(), Op: op, Text: text}))
	}
	text += "\n"
	if simulated && op == "" && !r.Output.Replaced {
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
	return nil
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
		switch value := values[0]; {
		case directive == 'c':
		case directive == 's' || goja.IsBigInt(value):
			text.WriteString(r.plain(value))
		case directive == 'i':
			text.WriteString(r.Value(math.Trunc(value.ToFloat())).String())
		case directive == 'd' || directive == 'f':
			text.WriteString(value.ToNumber().String())
		default:
			text.WriteString(r.Inspect(value, forPrinting))
		}
		values = values[1:]
	}
}
