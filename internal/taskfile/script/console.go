package script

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
	// printed is kept in a simulated run, where it is the default outcome.
	printed strings.Builder
}

var consoleClass = &class[*Runtime]{name: "Console", methods: map[string]func(*Runtime, call) goja.Value{
	"log": printOut, "info": printOut, "debug": printOut, "dir": printOut, "table": printOut,
	"error": printError, "warn": printError,
}}

func printOut(r *Runtime, c call) goja.Value   { return r.print(c, r.options.Stdout, "") }
func printError(r *Runtime, c call) goja.Value { return r.print(c, r.options.Stderr, "error") }

func (r *Runtime) print(c call, to io.Writer, op string) goja.Value {
	for _, value := range c.arguments {
		if o := asOperation(value); o != nil && o.listed {
			o.blame()
		}
	}
	text, simulated := r.format(c.arguments), r.options.Host == nil && !r.program.options.Unguarded
	if r.output.size += len(text) + 1; simulated && r.output.size > MaxOutput {
		r.fail(kernel.Limit, r.here(), "the run has printed more than 32 MiB; print less, or give its loop an end")
	}
	if r.Failure() != nil {
		return nil
	}
	r.kernel.Touch(kernel.Output)
	if r.kernel.Tracing() {
		r.kernel.Emit(r.here().Mark(trace.Event{Kind: trace.Print, Task: r.kernel.Current().ID(), Op: op, Text: text}))
	}
	text += "\n"
	if simulated && op == "" && r.outcome == nil {
		r.output.printed.WriteString(text)
	}
	if to != nil {
		r.beat()
		_, err := io.WriteString(to, text)
		r.beat()
		if err != nil {
			r.fail(kernel.Interrupted, nil, "cannot print: "+err.Error())
		}
	}
	return nil
}

// format words the arguments of console.log, with Node's % directives.
func (r *Runtime) format(values []goja.Value) string {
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
	return r.inspect(value, forPrinting)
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
			text.WriteString(r.value(math.Trunc(value.ToFloat())).String())
		case directive == 'd' || directive == 'f':
			text.WriteString(value.ToNumber().String())
		default:
			text.WriteString(r.inspect(value, forPrinting))
		}
		values = values[1:]
	}
}
