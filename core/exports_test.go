package core

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/go/packages"
)

var update = flag.Bool("update", false, "add new exports to testdata/exports.txt")

func TestExportsAreThoseOfTheGoldenFile(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, "./...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("cannot load core: ", err)
	}
	var got []string
	for _, p := range loaded {
		got = append(got, exports(p.Types)...)
	}
	slices.Sort(got)
	stored, _ := os.ReadFile("testdata/exports.txt")
	want := strings.FieldsFunc(string(stored), func(r rune) bool { return r == '\n' })
	if *update { // it only adds: a line that goes is a broken promise
		want = slices.Compact(slices.Sorted(slices.Values(append(want, got...))))
		if err := os.WriteFile("testdata/exports.txt", []byte(strings.Join(want, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-promised +exported:\n%s", diff)
	}
}

func exports(p *types.Package) (lines []string) {
	short := func(other *types.Package) string { return other.Name() }
	add := func(object types.Object, owner string) {
		if object.Exported() {
			lines = append(lines, fmt.Sprintf("%s.%s%s %s", p.Name(), owner, object.Name(), types.TypeString(object.Type(), short)))
		}
	}
	for _, name := range p.Scope().Names() {
		object := p.Scope().Lookup(name)
		add(object, "")
		named, isNamed := types.Unalias(object.Type()).(*types.Named)
		if _, isType := object.(*types.TypeName); !isType || !isNamed || !object.Exported() {
			continue
		}
		for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
			add(method.Obj(), name+".")
		}
		if structure, ok := named.Underlying().(*types.Struct); ok {
			for field := range structure.Fields() {
				add(field, name+".")
			}
		}
	}
	return lines
}
