package module

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
	"github.com/hocket-dev/hocket/internal/testenv/property"
)

func TestTheShortCutForPatternsAgreesWithTheGeneralEngine(t *testing.T) {
	program, err := compileSource("cut.js", []byte(`const made = {};
	export function cut(text, source, flags) {
		try {
			const pattern = (made[flags + "/" + source] ??= new RegExp(source, flags));
			pattern.lastIndex = 1;
			return JSON.stringify([text.split(pattern), text.split(pattern, 2), text.match(pattern), pattern.lastIndex]);
		} catch (error) { return error.name; }
	}`), compile.Options{Unguarded: true})
	if err != nil {
		t.Fatal(err)
	}
	general, quick := program.Start(taskfile.Options{}), startQuick(program)
	defer general.Close()
	defer quick.Close()
	property.Check(t, func(t *rapid.T) {
		source := rapid.SampledFrom([]string{`\s`, `\S`, `\W`, `[a-z']`, `[é’😀]`, `[^a\]]`, `[^]`, `[]`, `\p{L}`, `[\p{Lu}\d]`, ` `, `,`, `(\s)`, `\b`}).Draw(t, "class")
		source += rapid.SampledFrom([]string{"", "+", "+", "*"}).Draw(t, "repeat")
		flags := rapid.SampledFrom([]string{"", "g", "g", "gi", "gu", "gy"}).Draw(t, "flags")
		for _, text := range rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("aaB1'  ,\t\n]éÉ’\u00a0ſ😀\ufffd"))), 10, 10).Draw(t, "texts") {
			cut := func(r *Run) string {
				result, err := r.Call(r.Argument("", "", r.Exported("cut")).Callable(), r.Value(text), r.Value(source), r.Value(flags))
				if err != nil {
					t.Fatal(err)
				}
				return result.String()
			}
			if got, want := cut(quick), cut(general); got != want {
				t.Fatalf("%q gave %s, want %s", text, got, want)
			}
		}
	})
}

func startQuick(program testProgram) *Run {
	file := NewJobFile(program.Program, taskfile.Options{})
	file.start()
	return file.Run
}

func TestTheShortCutForPatternsHeedsWhatAProgramChanges(t *testing.T) {
	for _, change := range []string{
		`RegExp.prototype.exec = () => null`,
		`pattern.exec = () => null`,
		`RegExp.prototype[Symbol.split] = pattern[Symbol.match] = () => ["own"]`,
		`String.prototype.split = () => ["own"]`,
		`pattern.constructor = { [Symbol.species]: function () { return /b/y } }`,
		`Object.defineProperty(RegExp, Symbol.species, { value: function () { return /b/y } })`,
		`Object.defineProperty(pattern, "global", { value: false })`,
		`RegExp.prototype.toString = () => "/,/g"; RegExp.prototype.test = () => true`,
		`Object.freeze(pattern)`,
	} {
		program, err := compileSource("cut.js", []byte(`const pattern = /\s+/g, { split, match } = "";
		const attempt = (f) => { try { return f() } catch (error) { return error.name } };
		const cut = () => [attempt(() => "a b c".split(pattern)), attempt(() => "a b c".match(pattern))];
		const before = cut();
		`+change+`;
		export const seen = JSON.stringify([before, cut(), split.name, split.length, match.name]);`), compile.Options{Unguarded: true})
		if err != nil {
			t.Fatal(err)
		}
		general, quick := program.Start(taskfile.Options{}), startQuick(program)
		if got, want := quick.Exported("seen").String(), general.Exported("seen").String(); got != want {
			t.Errorf("after %s: %s, want %s", change, got, want)
		}
		general.Close()
		quick.Close()
	}
}
