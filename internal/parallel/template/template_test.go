package template

import (
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hocket-dev/hocket/internal/testenv"
	"github.com/hocket-dev/hocket/internal/testenv/property"
)

func expanded(t rapid.TB, syntax Syntax, style Style, words []string, args ...string) string {
	t.Helper()
	template, err := syntax.Command(words, style)
	if err != nil {
		t.Fatalf("%q: %v", words, err)
	}
	text, err := template.Expand(args, Position{Seq: 7})
	if err != nil {
		t.Fatalf("%q: %v", words, err)
	}
	return text
}

func TestPlaceholders(t *testing.T) {
	for command, want := range map[string]string{
		"":                             "d/a.b.c x y",
		"go":                           "go d/a.b.c 'x y'",
		"go {1.} {1/} {1//} {1/.} {#}": "go d/a.b a.b.c d a.b 7",
		"go {-1} {-2/} {3} {-3}.":      "go 'x y' a.b.c  .",
		"go {file/} {size in m.}":      "go a.b.c 'x y'",
		"go ${1} ${file} {nope} {2}":   "go ${1} ${file} {nope} 'x y'",
		"{2} {2}":                      "x y 'x y'",
		"./{2} {%}":                    "./'x y' " + Slot,
		"go {1/}>out":                  "go 'a.b.c'>out",
	} {
		if got := expanded(t, Syntax{Names: []string{"file", "size in m."}}, Style{}, []string{command}, "d/a.b.c", "x y"); got != want {
			t.Errorf("%q gives %q, not %q", command, got, want)
		}
	}
}

func TestWordsRepeatForEachValue(t *testing.T) {
	for command, want := range map[string]string{
		"go x{}y {2} {#}":       "go xa.cy xb.cy b.c 7",
		`go "in/{}"={.}-{1} z`:  `go "in/a.c"=a-a.c "in/b.c"=b-a.c z`,
		"go {1}:{.}|cat":        "go a.c:a a.c:b|cat",
		"sh -c 'go -I{.}; end'": "sh -c 'go -Ia -Ib; end'",
	} {
		if got := expanded(t, Syntax{}, Style{Repeat: true}, []string{command}, "a.c", "b.c"); got != want {
			t.Errorf("%q gives %q, not %q", command, got, want)
		}
	}
}

func TestInputIsDataWhereverItStands(t *testing.T) {
	everyShell := []string{
		`printf %s. {}`, `printf %s "{}."`, `printf %s '{}.'`, `v={}; printf %s. "$v"`, `printf %s "$unset{}."`,
		`printf %s "$(printf %s. {})"`, `printf %s "$(printf %s. "{}")"`, "v=`printf %s. {}`; printf %s \"$v\"",
		"v=`printf %s. '{}'`; printf %s \"$v\"", `printf %s. "${unset:-{}}"`, `printf %s. {} # {}`,
		"cat <<a\n{}.\na", "cat <<a\n$(printf %s. {})\na", `printf %s \{}. | tail -c +2`, `printf %s "\{}." | tail -c +2`,
		`sh -c 'printf %s. {}'`, `env sh -ec "printf %s. '{}'"`, `sh -c "sh -c 'printf %s. \"{}\"'"`, `sh -c 'printf %s. "$1"' _ {}`,
		`case {} in *) printf %s. {};; esac`,
	}
	pieces := []string{"a", "1", " ", "\n", "\r\n", "'", `"`, `\`, "`", "$", "$(echo run)", "`echo run`", ";", "*", "!", "#", "é", "\xff", "{}", "}", ")", "~", marker}
	for shell, commands := range map[string][]string{
		"dash": everyShell,
		"bash": append(everyShell, `printf %s $'{}.'`, `cat <(printf %s. {})`, `[[ {} == "{}" ]] && printf %s. {}`),
	} {
		path := testenv.Need(t, shell)
		property.Check(t, func(t *rapid.T) {
			value := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "pieces"), "")
			first := rapid.IntRange(0, len(commands)-4).Draw(t, "first")
			for _, command := range commands[first : first+4] {
				line := expanded(t, Syntax{}, Style{}, []string{command}, value)
				out, err := exec.Command(path, "-c", line).CombinedOutput()
				if err != nil || strings.TrimSuffix(string(out), "\n") != value+"." {
					t.Fatalf("%s: %q as %q printed %q, %v", shell, command, line, out, err)
				}
			}
		})
	}
}

func TestValuesThatNoQuotingProtectsAreRefused(t *testing.T) {
	for _, command := range []string{"echo $(({} + 1))", "(({}))", "[[ {} -gt 1 ]]", "echo ${a[{}]}", "echo ${a:{}}", "echo ${}", "cat <<'E'\n{}\nE"} {
		template, err := Syntax{}.Command([]string{command}, Style{})
		if err != nil {
			t.Fatalf("%q: %v", command, err)
		}
		if got, err := template.Expand([]string{"12"}, Position{}); err != nil || got != strings.Replace(command, "{}", "12", 1) {
			t.Errorf("%q gives %q, %v", command, got, err)
		}
		if got, err := template.Expand([]string{"a[$(echo run)]\nE"}, Position{}); err == nil {
			t.Errorf("%q gives %q", command, got)
		}
	}
}

func TestBadCommands(t *testing.T) {
	for command, want := range map[string]string{"echo 'a": "not valid shell", "echo {cty}": `{cty} names no column; the header has ["city"]`} {
		if _, err := (Syntax{Names: []string{"city"}, Header: true, Columns: true}).Command([]string{command}, Style{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", command, err)
		}
	}
}
