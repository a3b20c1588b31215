package compile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/hocket-dev/hocket/internal/taskfile"
)

// esbuild's errors have no codes, so these are known by their words. Tests hold each.
var (
	unresolved  = regexp.MustCompile(`^Could not resolve "(.*)"`)
	notExported = regexp.MustCompile(`^No matching export in "hocket:hocket" for import "(.*)"|^Import "(.*)" will always be undefined .* "hocket:hocket"`)
	packageOf   = regexp.MustCompile(`.*node_modules/((?:@[^/]+/)?[^/]+)`)
	packageName = regexp.MustCompile(`^(?:@[^/]+/)?[^/]+`)
)

var nodeModules = strings.Fields(`async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns
	domain fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream
	string_decoder tls trace_events tty url util v8 vm wasi worker_threads zlib`)

var (
	importList = regexp.MustCompile(`import\s*(?:\w+\s*,\s*)?\{([^}]*)\}\s*from\s*["']hocket["']`)
	// valueImport leaves out the module's types, whose names begin with a capital.
	valueImport = regexp.MustCompile(`^\s*([a-z]\w*)(?:\s+as\s+([A-Za-z_$][\w$]*))?\s*$`)
)

// useUnknownImports gives code that uses each name which the source imports from "hocket" in vain. TypeScript
// drops an import that nothing uses, so esbuild would not report it. A match in a comment does no harm.
func (b *bundler) useUnknownImports(source string) (code string) {
	for _, list := range importList.FindAllStringSubmatch(source, -1) {
		for item := range strings.SplitSeq(list[1], ",") {
			found := valueImport.FindStringSubmatch(item)
			if found != nil && found[1] != "default" && !slices.Contains(b.Options.Exports, found[1]) {
				code += "\n;typeof " + cmp.Or(found[2], found[1]) + ";"
			}
		}
	}
	return code
}

// describe gives what keeps the bundle from running, in the order of the source.
func (b *bundler) describe(result api.BuildResult) []taskfile.Problem {
	if len(b.problems) > 0 { // esbuild saw those files as empty
		slices.SortFunc(b.problems, func(x, y taskfile.Problem) int { return cmp.Compare(x.Place.File, y.Place.File) })
		return b.problems
	}
	var problems []taskfile.Problem
	for _, message := range result.Errors {
		problems = append(problems, b.describeMessage(message))
	}
	for _, message := range result.Warnings {
		if notExported.MatchString(message.Text) {
			problems = append(problems, b.describeMessage(message))
		}
	}
	return problems
}

func (b *bundler) describeMessage(message api.Message) taskfile.Problem {
	place, text := b.at(b.name, 1, 0), strings.ReplaceAll(message.Text, `"`+stored+":", `"`)
	if at := message.Location; at != nil && at.File != "<stdin>" {
		before := at.LineText[:min(at.Column, len(at.LineText))]
		place = b.at(b.given.fileOf(at.File), at.Line, len(utf16.Encode([]rune(before)))+1)
		if strings.HasSuffix(strings.TrimSpace(before), "yield") {
			text = `"yield"`
		}
	}
	if found := unresolved.FindStringSubmatch(text); found != nil {
		text = fmt.Sprintf("cannot import %q: %s", found[1], b.cureImport(found[1], place.File))
	} else if found := notExported.FindStringSubmatch(text); found != nil {
		name := found[1] + found[2]
		text = fmt.Sprintf(`"hocket" exports no %s; %s`, name, taskfile.Suggest(name, b.Options.Exports))
	} else if strings.Contains(text, `"await" can only`) {
		text = "await works only at the top level and inside an `async` function; add `async`, or in a `function*` write `yield*` in its place"
	} else if strings.Contains(text, `"yield"`) {
		text = "yield works only directly inside a `function*`; add the star, and use `for (const x of items)` in place of a callback"
	}
	return taskfile.Problem{Place: place, Message: text}
}

func (b *bundler) cureImport(name, importer string) string {
	module, _, _ := strings.Cut(name, "/")
	switch {
	case strings.HasPrefix(name, "node:") || slices.Contains(nodeModules, module):
		who := "the file"
		if found := packageOf.FindStringSubmatch(importer); found != nil {
			who = "the package " + found[1]
		}
		return fmt.Sprintf("%s wants a module of Node that a task file does not have (it has %s); "+
			"put a stand-in behind remote(), or search from your test runner with the npm package hocket", who, strings.Join(b.Options.Builtins, ", "))
	case b.Options.NotFound != "":
		return b.Options.NotFound
	case b.Options.Read == nil:
		return `here a task file can import only "hocket" and some modules of Node; for files and packages, use ` + "`hocket play`"
	case b.Options.Dir == "":
		return "it is not among the files that came with the program; save the import on disk, and use `hocket play`"
	case isRelative(name) || strings.HasPrefix(name, "/"):
		return "there is no such file"
	case strings.HasPrefix(name, "#"):
		return `package.json has no such entry in "imports"`
	case isDependency(importer):
		return "it is not installed; run `npm install`"
	}
	return fmt.Sprintf("it is not installed, or does not export that; run `npm install %s`", packageName.FindString(name))
}
