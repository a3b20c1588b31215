package cluster

import (
	"strings"
	"testing"
)

func TestWhatWorkersWillLackIsNamedOnce(t *testing.T) {
	t.Setenv("OUT", "/data")
	t.Setenv("SENT", "1")
	t.Setenv("N", "2")
	t.Setenv("HOME", "/home/me")
	t.Setenv(functionEntry("pack-up"), "() { tar cf $OUT/$1; }")
	t.Setenv(functionEntry("given"), "() { :; }")
	for command, want := range map[string]string{
		"echo $OUT/1 $OUT":              "OUT",
		`sh -c 'cp a "${OUT:-.}"'`:      "OUT",
		"echo ${#OUT} $((N + 1))":       "OUT N",
		"pack-up 1; given":              "pack-up OUT",
		"echo $SENT $HOME $OUTER OUT N": "",
		"awk '{print $NF}' pack-up.txt": "",
	} {
		var names []string
		unsent := newUnsent([]string{"SENT", "given"}, func(_, name string) { names = append(names, name) })
		unsent.check(command)
		unsent.check(command)
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: warned of %q, want %q", command, got, want)
		}
	}
}
