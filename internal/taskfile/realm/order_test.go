package realm

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/testenv"
)

// programs writes random async programs, which print a number at each step.
type programs struct {
	*rand.Rand
	last int
}

func (g *programs) pick(depth int, leaves, others []string) string {
	forms := leaves
	if depth > 0 && g.IntN(5) > 0 {
		forms = others
	}
	var text strings.Builder
	for _, part := range forms[g.IntN(len(forms))] {
		switch part {
		case 'Λ':
			g.last++
			text.WriteString("log(" + strconv.Itoa(g.last) + ")")
		case 'Ε':
			text.WriteString(g.expression(depth - 1))
		case 'Σ':
			text.WriteString(g.statement(depth - 1))
		case 'Γ':
			text.WriteString(g.iterable(depth - 1))
		case 'Υ':
			text.WriteString(g.yielding(depth - 1))
		default:
			text.WriteRune(part)
		}
	}
	return text.String()
}

func (g *programs) expression(depth int) string {
	return g.pick(depth, []string{"Λ", "Promise.resolve(Λ)", "quiet(Promise.reject(Λ))", "new Promise((r) => process.nextTick(r, Λ))"}, []string{
		"quiet((async () => { Σ Σ return Ε; })())",
		"quiet((async () => { Σ throw Λ; })())",
		"quiet(Promise.resolve(Ε).then(() => Ε))",
		"quiet(Promise.resolve(Ε).then(log, log))",
		"quiet(Promise.resolve(Ε).catch(() => Ε).finally(() => Ε))",
		"({ then(resolve) { Λ; resolve(Ε); } })",
		"quiet(new Promise((resolve) => resolve(Ε)))",
		"quiet(Promise.all([Ε, Ε]))", "quiet(Promise.race([Ε, Ε]))", "Promise.allSettled([Ε, Ε])", "quiet(Promise.any([Ε, Ε]))",
		"new Promise((r) => queueMicrotask(() => r(Λ)))",
		"new Promise((r) => setTimeout(() => r(Λ), " + strconv.Itoa(10*g.IntN(4)) + "))",
		"poke(Γ, 'next', 'next', 'next')", "poke(Γ, 'next', 'return', 'next')", "poke(Γ, 'next', 'throw', 'next')", "poke(Γ, 'return', 'next')",
	})
}

func (g *programs) statement(depth int) string {
	return g.pick(depth, []string{"Λ;", "await null; Λ;", "process.nextTick(() => Λ);"}, []string{
		"await Ε; Λ;", "Ε;", "try { Σ Σ } catch { Λ; } finally { Σ }",
		"for await (const x of Γ) { Σ } Λ;", "for await (const x of Γ) { Λ; break; } Λ;",
	})
}

func (g *programs) iterable(depth int) string {
	return g.pick(depth+1, []string{"[Λ, Promise.resolve(Λ)].values()"}, []string{"(async function* () { Υ Υ })()"})
}

func (g *programs) yielding(depth int) string {
	return g.pick(depth, []string{"yield Λ; Λ;", "await Λ; yield; Λ;"}, []string{
		"yield Ε; Λ;", "Σ", "yield* Γ; Λ;", "return Ε;", "return;", "try { Υ Υ } catch { Λ; } finally { Υ }",
	})
}

const orderPrelude = `const log = (n) => { if (typeof n === "number") console.log(n); return n; };
const quiet = (promise) => (promise.catch(() => {}), promise);
const poke = (source, ...methods) => Promise.allSettled(methods.map((m, i) => Promise.resolve(source[m]?.(-1)).finally(() => log(-2 - i))));
`

// Node runs the microtasks. Its timers are kept in a list, each firing in an immediate of its own,
// since real ones of different lengths change places on a busy machine.
const orderInNode = `import { readFileSync } from "node:fs";
const results = [];
for (const source of JSON.parse(readFileSync(process.argv[2]))) {
	const printed = [], timers = [];
	let now = 0;
	const setTimeout = (job, ms) => timers.push({ job, due: now + Math.max(ms, 1) });
	new Function("console", "setTimeout", source)({ log: (n) => printed.push(n) }, setTimeout);
	while (timers.length > 0) {
		const next = timers.sort((a, b) => a.due - b.due).shift();
		now = next.due;
		await new Promise((done) => { setImmediate(next.job); setImmediate(done); });
	}
	results.push(printed.join("|"));
}
console.log(JSON.stringify(results));`

func TestMicrotasksRunInTheOrderOfNode(t *testing.T) {
	testenv.Need(t, "node")
	count := 300
	if os.Getenv("HOCKET_THOROUGH") != "" {
		count = 5000
	}
	var sources []string
	for seed := range count {
		g := &programs{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
		depth := 1 + seed%4
		sources = append(sources, orderPrelude+fmt.Sprintf(`setTimeout(() => {
			quiet((async () => { %s })());
			quiet((async () => { %s })());
			(async () => { for (let i = 0; i < 20; i++) await log(1000 + i); })();
		}, 1);`, g.statement(depth), g.statement(depth)))
	}
	folder := t.TempDir()
	list, _ := json.Marshal(sources)
	if os.WriteFile(filepath.Join(folder, "list.json"), list, 0o600) != nil || os.WriteFile(filepath.Join(folder, "run.mjs"), []byte(orderInNode), 0o600) != nil {
		t.Fatal("cannot write the programs")
	}
	node := exec.Command("node", "--unhandled-rejections=none", "run.mjs", "list.json")
	node.Dir, node.Stderr = folder, os.Stderr
	output, err := node.Output()
	var want []string
	if err != nil || json.Unmarshal(output, &want) != nil || len(want) != count {
		t.Fatal("Node failed: ", err)
	}
	wrong := 0
	for i, source := range sources {
		if got, verdict, message := runSource(source, taskfile.Options{}); got != want[i] || verdict != "ok" {
			wrong++
			if wrong <= 3 {
				t.Errorf("%s\nprinted %s\nNode    %s\n%s", strings.TrimPrefix(source, orderPrelude), got, want[i], message)
			}
		}
	}
	if wrong > 0 {
		t.Errorf("%d of %d differ", wrong, count)
	}
}
