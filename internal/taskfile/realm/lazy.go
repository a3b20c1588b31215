package realm

import (
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/core/trace"
)

// libraryGlobals gives the file of lib that exports each global.
var libraryGlobals = byName(map[string]string{
	"timers":      "setTimeout setInterval setImmediate clearTimeout clearInterval clearImmediate queueMicrotask",
	"process":     "process",
	"abort":       "AbortController AbortSignal EventTarget Event CustomEvent",
	"errors":      "DOMException",
	"text":        "TextEncoder TextDecoder atob btoa",
	"url":         "URL URLSearchParams",
	"clone":       "structuredClone",
	"crypto":      "crypto",
	"subtle":      "CryptoKey",
	"compression": "CompressionStream DecompressionStream",
	"intl":        "Intl",
	"weak":        "WeakRef FinalizationRegistry",
	"headers":     "Headers",
	"http":        "Request Response",
	"fetch":       "fetch",
	"blob":        "Blob File FormData",
	"streams":     "ReadableStream WritableStream TransformStream TextDecoderStream TextEncoderStream CountQueuingStrategy ByteLengthQueuingStrategy",
})

func byName(files map[string]string) map[string]string {
	all := map[string]string{}
	for file, names := range files {
		for name := range strings.FieldsSeq(names) {
			all[name] = file
		}
	}
	return all
}

// onLoop lists the files of lib that need the event loop.
var onLoop = map[string]bool{
	"timers": true, "process": true, "abort": true, "http": true, "fetch": true, "blob": true, "streams": true, "crypto": true,
	"compression": true,
}

// loopGlobals lists the names by which a program can reach a promise or a timer.
var loopGlobals = func() []string {
	names := []string{"Promise", "globalThis", "eval", "Function"}
	for name, file := range libraryGlobals {
		if onLoop[file] {
			names = append(names, name)
		}
	}
	return names
}()

func (r *Runtime) needsLoop() bool {
	return r.Program.Async || slices.ContainsFunc(loopGlobals, func(name string) bool { return r.Program.Mentions[name] })
}

// lookUp is an object whose properties are what the function gives. It gives nil for any other name.
type lookUp func(name string) goja.Value

func (f lookUp) Get(name string) goja.Value { return f(name) }
func (f lookUp) Has(name string) bool       { return f(name) != nil }
func (lookUp) Set(string, goja.Value) bool  { return false }
func (lookUp) Delete(string) bool           { return false }
func (lookUp) Keys() []string               { return nil }

// lazyObject makes each property when it is first read, so that a runtime pays only for what it uses.
func (r *Runtime) lazyObject(property lookUp) (object *goja.Object) {
	object = r.VM.CreateObject(r.VM.NewDynamicObject(lookUp(func(name string) goja.Value {
		var value goja.Value
		r.memory.quietly(name, func() { value = property(name) })
		if value != nil {
			_, isObject := value.(*goja.Object) // the others are constants, such as NaN
			_ = object.DefineDataProperty(name, value, goja.ToFlag(isObject), goja.ToFlag(isObject), goja.FLAG_FALSE)
		}
		return value
	})))
	return object
}

// global makes a global of Hocket's, or adapts one of goja's.
func (r *Runtime) global(name string) goja.Value {
	if file := libraryGlobals[name]; file != "" && (r.loop != nil || !onLoop[file]) {
		return r.Require(file).Get(name)
	}
	value := r.engine.Get(name)
	object, _ := value.(*goja.Object)
	switch name {
	case "globalThis", "global", "self":
		return r.VM.GlobalObject()
	case "eval":
		r.memory.goBlind()
	case "console":
		return r.lazyObject(r.consoleMethod)
	case "performance":
		now := r.Function("now", func(Call) goja.Value { return r.Value(trace.Millis(r.Kernel.Uptime())) })
		epoch, uptime := r.Kernel.Origins()
		return r.Object("now", now, "timeOrigin", epoch.Add(-uptime).UnixMilli())
	case "Symbol":
		for _, missing := range []string{"dispose", "asyncDispose"} {
			symbol := r.Must(r.Method(object, "for")(object, r.Value("Symbol."+missing))) // as esbuild's helpers take it
			_ = object.DefineDataProperty(missing, symbol, goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE)
		}
	case "Error":
		hide(object, "captureStackTrace", r.Function("captureStackTrace", r.captureStackTrace))
		hide(object, "stackTraceLimit", r.Value(maxStackLines))
	case "Date":
		return r.keepDatesInUTC(object)
	case "Math":
		r.replaceMath(object)
	case "JSON":
		r.guardJSON(object)
	case "Array", "Reflect", "String", "BigInt":
		r.guardStatics(name, object)
	case "RegExp":
		value = r.CallLibrary("regexp", "mend", object)
		for legacy := range strings.FieldsSeq("$1 $2 $3 $4 $5 $6 $7 $8 $9 lastMatch lastParen leftContext rightContext") {
			if r.Program.Mentions[legacy] {
				r.CallLibrary("regexp", "refuseLegacy", value, r.Value(legacy))
			}
		}
	default:
		if object != nil && (name == "ArrayBuffer" || strings.HasSuffix(name, "Array")) {
			return r.CallLibrary("buffers", "limit", object)
		}
	}
	return value
}

// hide sets a property as those of built-ins are, which a loop over the keys passes over.
func hide(object *goja.Object, name string, value goja.Value) {
	_ = object.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE)
}

// captureStackTrace has nothing to do for an error, which has had a stack since it was made.
func (r *Runtime) captureStackTrace(c Call) goja.Value {
	if target := c.Argument(0, "target").Value.ToObject(r.VM); target.ClassName() != "Error" {
		hide(target, "stack", r.Must(r.VM.New(r.Builtin("Error"))).(*goja.Object).Get("stack"))
	}
	return nil
}
