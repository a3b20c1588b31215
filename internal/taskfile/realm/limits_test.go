package realm

import (
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// firstChoice makes a run that of a search, whose runtime has only what the source mentions.
type firstChoice struct{}

func (firstChoice) Choose(kernel.Choice) int { return 0 }

// checkRefusals runs each piece of code on line 2, where it must throw an error with these words.
func checkRefusals(t *testing.T, cases map[string][]string) {
	const values = `const huge = JSON.parse('{"length":1e12}'), ring = [], deep = (n) => (n ? [deep(n - 1)] : []); ring.push(ring);`
	for want, sources := range cases {
		for _, source := range sources {
			for _, options := range []taskfile.Options{{}, {Chooser: firstChoice{}}} {
				_, verdict, message := runSource(values+"\nconsole.log("+source+");", options)
				if verdict != "error" || !strings.HasPrefix(message, "t.ts:2:") || !strings.Contains(message, want) {
					t.Errorf("%s, in a search %t, gives %s: %s", source, options.Chooser != nil, verdict, message)
				}
			}
		}
	}
}

func TestLimitsAreInTheBuiltIns(t *testing.T) {
	checkRefusals(t, map[string][]string{
		"a string or buffer may have at most": {
			`new Uint8Array(1e12)`, `new ArrayBuffer("1e12")`, `new globalThis["Float" + "64Array"](1e12)`,
			`new (new Int8Array(1).constructor)(1e12)`, `new (new Int8Array(1).buffer.constructor)(1e12)`,
			`new (class extends Uint8Array {})(1e12)`, `Reflect.construct(Uint8Array, [1e12])`, `new ArrayBuffer(1).transfer(1e12)`,
			`new (new TextEncoder().encode("").constructor)(1e12)`, `new Uint8Array(huge)`,
			`"x".repeat(1e12)`, `"x"[["re", "peat"].join("")](1e12)`, `"x"["padEnd"](1e12)`, `Array(1e6).join("x".repeat(1e6))`,
		},
		"an array may have at most": {
			`Uint8Array.from(huge)`, `Array.from(huge)`, `Array(4e9).fill(0)`, `Array(4e9).toSorted()`,
			`[].join.call(huge)`, `String.raw({ raw: huge })`, `JSON.stringify(Array(4e9))`,
		},
		"a call may have at most": {`Math.max.apply(null, huge)`, `Reflect.apply(Math.max, null, huge)`, `Reflect.construct(Array, huge)`},
		"a regular expression may": {
			`new RegExp("(".repeat(1e6) + ")".repeat(1e6))`, `RegExp("[".repeat(300), "v")`, `"".match("(".repeat(300))`,
		},
		"nests more than 200 deep":  {`ring.flat(Infinity)`, `deep(300).join()`},
		"JSON may nest at most 200": {`JSON.stringify(deep(300))`, `JSON.parse("[".repeat(1e6))`, `JSON.stringify({ toJSON: () => deep(300) })`},
		"a BigInt may have at most": {`BigInt.asUintN(1e12, -1n)`},
	})
}

func TestWhatTheLanguageLacksSaysSo(t *testing.T) {
	checkRefusals(t, map[string][]string{
		`The locale "de" is not supported`: {
			`(1).toLocaleString("de")`, `"a".localeCompare("b", "de")`, `new Date(0).toLocaleDateString(["de"])`,
			`new Intl.Collator("de")`, `"I".toLocaleLowerCase("de")`,
		},
		`The timeZone "Asia/Tokyo" is not supported`: {`new Date(0).toLocaleString("en-US", { timeZone: "Asia/Tokyo" })`},
		"The option unit is not supported":           {`(1).toLocaleString("en", { unit: "meter" })`},
		"RegExp.$1 is not supported":                 {`RegExp.$1`},
		"cannot be resizable":                        {`new ArrayBuffer(1, { maxByteLength: 2 })`},
	})
}
