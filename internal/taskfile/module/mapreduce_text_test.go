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
	general, quick := program.Start(taskfile.Options{}), program.Start(taskfile.Options{})
	defer general.Close()
	defer quick.Close()
	quick.speedUpText()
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
