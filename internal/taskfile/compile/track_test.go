package compile

import (
	"strings"
	"testing"

	"github.com/dop251/goja"
)

// trackHooks note each access of a variable or a property whose name is one capital, and each await.
const trackHooks = `(log) => {
	let held, seen = [];
	const numbered = (scope) => seen.indexOf(scope) + 1 || seen.push(scope);
	const note = (verb, key, scope) => /^#?[A-Z]$/.test(String(key)) && log(verb + " " + key + (scope ? numbered(scope) : ""));
	const member = (verb) => (object, key) => (note(verb, key), held = key, object);
	return {
		scope: () => ({}), held: () => held,
		load: (scope, name) => note("load", name, scope),
		store: (value, scope, name) => (note("store", name, scope), value),
		get: member("get"), set: member("set"), delete: member("delete"),
		in: (key, object) => (note("get", key), held = object, key),
		getAny: (key) => (note("getAny", key), key),
		new: (made, list) => (held = list, made),
		rest: (list, from) => [...list].slice(from),
		scan: (value) => (log("scan"), value), awaited: (value) => (log("await"), value),
		unknown: (value) => (log("unknown"), value), blind: (value) => (log("blind"), value),
	};
}`

func runTracked(t *testing.T, source string) (result, accesses string) {
	t.Helper()
	var log []string
	result = run(t, mustCompile(t, source, Options{}).Tracked(), func(vm *goja.Runtime) (hooks []goja.Value) {
		maker, _ := vm.RunString(trackHooks)
		makeHooks, _ := goja.AssertFunction(maker)
		known, _ := makeHooks(nil, vm.ToValue(func(text string) { log = append(log, text) }))
		passes, _ := vm.RunString("(value) => value")
		for _, name := range TrackHooks {
			hook := known.(*goja.Object).Get(strings.TrimPrefix(name, own+"$"))
			if hook == nil {
				hook = passes
			}
			hooks = append(hooks, hook)
		}
		return hooks
	})
	return result, strings.Join(log, ", ")
}

func TestTrackedCodeTellsOfEachAccessInTheTurnThatMakesIt(t *testing.T) {
	for source, want := range map[string]string{
		// Only a variable that a closure uses, and that can change, is worth telling of.
		"let A = 0; A++; Object(A);":                                 "",
		"const A = {}; (() => Object(A))();":                         "",
		"let A = 0; (() => A++)();":                                  "store A1, store A1",
		"let A = 0; (() => { let A = 1; A++; })(); A = 2;":           "",
		"await 0; const A = {}; (() => Object(A))();":                "await, store A1, load A1",
		"for (let A = 0; A < 2; A++) (() => Object(A))();":           "",
		"for (const n of [1, 2]) { let A = n; (() => A++)(); }":      "store A1, store A1, store A2, store A2",
		"let A = 0; A += await (() => A)();":                         "store A1, load A1, load A1, await, store A1",
		"let A = 1; (() => (A ||= 2))();":                            "store A1, load A1",
		"globalThis.g = 0; g = 1;":                                   "unknown",
		"const o = {}; o.A = await 1;":                               "await, set A",
		"const o = { A: 1 }; o['A'] += await 1;":                     "get A, await, set A",
		"const o = { A: 1 }; o.A ??= 2; o.B ??= 2;":                  "get A, get B, set B",
		"const o = { A: null }; Object(o?.A?.B.C); delete o?.A;":     "get A, delete A",
		"const { A, B: { C } } = { B: {} };":                         "get A, get B, getAny C",
		"(({ A }) => A)({}); [...(function* ({ B }) {})({})];":       "get A, get B",
		"Object({ ...Object() }); for (const k in Object()) ;":       "scan, scan",
		"new (class { #A; m() { this.#A++; 'B' in this; } })().m();": "set #A, get B",
		"const o = {}; [o.A = await 1] = [];":                        "blind, set A, await",
	} {
		if _, got := runTracked(t, source); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", source, got, want)
		}
	}
}

func TestTrackingChangesNothingThatAProgramCanSee(t *testing.T) {
	for _, expression := range []string{
		`(() => { let f; const later = () => f; f = () => {}; return later().name; })()`,
		`[(({ a }, b) => {}).length, function* (a, ...b) {}.length, ((a, { b } = {}) => {}).length]`,
		`[...(function* (a, { b = a }, ...[c, d]) { yield [a, b, c, d, arguments.length]; })(1, {}, 3, 4)]`,
		`(({ a }, b = a, { c = b } = {}) => c)({ a: 7 })`,
		`(function ({ a }) { var a; return (() => a++)() + a; })({ a: 1 })`,
		`String((o) => o?.a.b ?? (o.c ||= 1))`,
		`((o) => [o.m?.(), o?.m(), (o?.m)(), o.x?.(), o.x?.y.z(), delete o.x?.y])({ n: 1, m() { return this.n; } })`,
		`((o, a = o?.a?.b, b = (o.c ??= 2)) => [a, b, new (class { f = o?.c; })().f])({})`,
		`new (class extends (class { m() { return this.n; } }) { n = 2; m() { return [super.m(), super["m"]?.()]; } })().m()`,
		`(() => { try { null.p; } catch (error) { return error.message; } })()`,
		`(() => { try { ({}).m(); } catch (error) { return error.message; } })()`,
		`(() => { const order = []; const see = (n, v) => (order.push(n), v); see(1, {})[see(2, "k")] = see(3); return order; })()`,
		`(() => { const __proto__ = []; return Object.keys({ __proto__ }); })()`,
		`(() => { let all = ""; outer: for (const { a } of [{ a: 1 }, { a: 2 }]) for (;;) { all += a; continue outer; } return all; })()`,
		`await (async () => { let all = ""; outer: for (const k in { a: 1, b: 2 }) { all += await k; continue outer; } return all; })()`,
		`await (async () => { await 0; class A { static n = A.name; } return (() => A.n)(); })()`,
		`(({ set p({ a }) { this.q = a; }, t() { this.p = { a: 3 }; return this.q; } })).t()`,
		"({ n: 1, tag(parts) { return parts[0] + this.n; } }).tag`a`",
		`new Date(...[0]).getTime() + new (function () { this.own = new.target !== undefined; })().own`,
	} {
		source := "export const result = JSON.stringify(" + expression + ");"
		if got, _ := runTracked(t, source); got != run(t, mustCompile(t, source, Options{}), nil) {
			t.Errorf("%s gives %s", expression, got)
		}
	}
}
