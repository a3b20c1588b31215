package realm

import (
	cryptorand "crypto/rand"
	"maps"
	"slices"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// hostFunctions are what the files of lib import from "host". lib/host.d.ts declares them.
var hostFunctions map[string]func(*Runtime, Call) goja.Value

// nativeFunctions are those of them that the page's engine lacks. Files that it does not build add them.
var nativeFunctions = map[string]func(*Runtime, Call) goja.Value{}

// The functions can load a file of lib, so the table cannot be the variable's initial value.
func init() {
	ofLoop := func(method func(*loop, Call) goja.Value) func(*Runtime, Call) goja.Value {
		return func(r *Runtime, c Call) goja.Value { return method(r.loop, c) }
	}
	hostFunctions = map[string]func(*Runtime, Call) goja.Value{
		"work":        ofLoop((*loop).doWork),
		"starter":     ofLoop((*loop).starter),
		"setCallback": ofLoop((*loop).setCallback),
		"nextTick":    ofLoop((*loop).nextTick),
		"uncaught":    ofLoop((*loop).uncaught),
		"caller":      ofLoop((*loop).caller),
		"callCount":   func(r *Runtime, _ Call) goja.Value { return r.Value(r.loop.callCount) },
		"handsOut":    func(r *Runtime, _ Call) goja.Value { return r.Value(r.Kernel.HandsOut()) },
		"isAwaited":   (*Runtime).isAwaited,

		"checkBegins":    (*Runtime).checkBegins,
		"checkFailed":    (*Runtime).checkFailed,
		"excuseCheck":    func(r *Runtime, c Call) goja.Value { r.failedCheck(c.arguments[0]).Excuse(); return nil },
		"abandonCheck":   func(r *Runtime, c Call) goja.Value { r.failedCheck(c.arguments[0]).Abandon(); return nil },
		"libraryCallers": (*Runtime).libraryCallers,
		"consoleAssert":  (*Runtime).consoleAssert,

		"inspect":     (*Runtime).inspectWith,
		"format":      func(r *Runtime, c Call) goja.Value { return r.Value(r.Format(c.arguments)) },
		"widthOf":     func(r *Runtime, c Call) goja.Value { return r.Value(widthOf(c.arguments[0].String())) },
		"write":       (*Runtime).write,
		"indent":      (*Runtime).indent,
		"exit":        (*Runtime).exit,
		"judges":      func(r *Runtime, _ Call) goja.Value { return r.Value(r.judges()) },
		"mistake":     (*Runtime).mistakeHere,
		"environment": (*Runtime).environment,
		"fillRandom":  (*Runtime).fillRandom,
		"isProxy":     func(r *Runtime, c Call) goja.Value { return r.Value(c.arguments[0].ExportType() == proxyType) },

		"checkLength":  func(r *Runtime, c Call) goja.Value { r.checkLength(c.arguments[0].ToFloat()); return nil },
		"checkItems":   func(r *Runtime, c Call) goja.Value { r.checkItems(c.arguments[0].ToFloat()); return nil },
		"checkPattern": func(r *Runtime, c Call) goja.Value { r.checkPattern(c.arguments[0]); return nil },
		"parseDate":    (*Runtime).parseDate,
		"collator":     (*Runtime).collator,

		"encodeText":     (*Runtime).encodeText,
		"decodeText":     (*Runtime).decodeText,
		"parseURL":       (*Runtime).parseURL,
		"parseQuery":     (*Runtime).parseQuery,
		"checkHeader":    (*Runtime).checkHeader,
		"parseMultipart": (*Runtime).parseMultipart,
		"plainHeaders":   (*Runtime).plainHeaders,
		"deliver":        (*Runtime).deliver,
		"clientOf":       (*Runtime).clientOf,
		"checkFetch":     (*Runtime).checkFetch,
		"exchange":       (*Runtime).exchange,

		"digest":    (*Runtime).digest,
		"hmac":      (*Runtime).hmac,
		"sameBytes": (*Runtime).sameBytes,
	}
}

// hostModule makes a function when a file imports it, which it can do only by name.
func (r *Runtime) hostModule() goja.Value {
	return r.VM.NewDynamicObject(lookUp(func(name string) goja.Value {
		function := hostFunctions[name]
		if function == nil {
			function = nativeFunctions[name]
		}
		if function == nil {
			function = (*Runtime).notOnThePage
		}
		return r.Function(name, func(c Call) goja.Value { return function(r, c) })
	}))
}

func (r *Runtime) notOnThePage(Call) goja.Value {
	r.Throw(kernel.NewError("NotSupportedError", "the page has no compression, RSA or ECDSA; run the file with the hocket command"))
	return nil
}

func (r *Runtime) mistakeHere(c Call) goja.Value {
	r.Mistake(r.Here(), c.arguments[0].String())
	return nil
}

// environment gives a fresh object with the variables that the run was given.
func (r *Runtime) environment(Call) goja.Value {
	var pairs []any
	for _, name := range slices.Sorted(maps.Keys(r.Options.Env)) {
		pairs = append(pairs, name, r.Options.Env[name])
	}
	return r.Object(pairs...)
}

func (r *Runtime) fillRandom(c Call) goja.Value {
	r.randomBytes(c.arguments[0].Export().([]byte))
	return nil
}

// randomBytes is secure in a real run, and follows the seed in any other.
func (r *Runtime) randomBytes(data []byte) {
	if r.Options.Real != nil {
		_, _ = cryptorand.Read(data) // it never fails
		return
	}
	for i := range data {
		data[i] = byte(r.Uniform() * 256)
	}
}
