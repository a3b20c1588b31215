package compile

import (
	"fmt"
	"path"
	"strings"
	"unicode/utf16"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"

	"github.com/hocket-dev/hocket/internal/taskfile"
)

// maxBrackets is checked before any parser runs, because parsers recurse, and WebAssembly has a
// small stack.
const maxBrackets = 100

// unbound marks the free variables that need a message. esbuild's Define replaces a name only
// where the file does not declare it, which saves a second analysis of scopes.
const unbound = "$hocket$unbound"

func (p *Program) unboundNames() map[string]string {
	names := map[string]string{}
	for _, name := range p.Options.Exports {
		names[name] = unbound + "." + name
	}
	for name := range absentGlobals {
		names[name] = unbound + "." + name
	}
	return names
}

// transform turns the module into one function expression, in JavaScript that goja knows.
func (p *Program) transform(m *File) (string, []taskfile.Problem) {
	if line := TooDeep(m.source, maxBrackets); line > 0 {
		return "", m.problem(line, 0, fmt.Sprintf("brackets nest more than %d deep; flatten the code", maxBrackets))
	}
	loader := api.LoaderTS
	switch path.Ext(m.path) {
	case ".js", ".mjs", ".cjs":
		loader = api.LoaderJS
	case ".json":
		loader = api.LoaderJSON
	}
	result := api.Transform(m.source, api.TransformOptions{
		Loader: loader, Sourcefile: m.path, Format: api.FormatCommonJS, Target: api.ES2022,
		Supported: map[string]bool{
			"exponent-operator": false, // becomes Math.pow, which is then the same on every processor
			"for-await":         false,
			"dynamic-import":    false,
		},
		Define:    p.unboundNames(),
		Sourcemap: api.SourceMapExternal, SourcesContent: api.SourcesContentExclude,
		Banner:   "(function (exports, require, module, " + strings.Join(hookNames, ", ") + ") {\"use strict\"; let " + scratch + ";",
		Footer:   "})",
		LogLevel: api.LogLevelSilent,
	})
	var problems []taskfile.Problem
	for _, message := range result.Errors {
		problems = append(problems, m.describe(message))
	}
	if len(problems) > 0 {
		return "", problems
	}
	// A file with no code has an empty map, which the library refuses.
	m.sourceMap, _ = sourcemap.Parse("", result.Map)
	return string(result.Code), nil
}

func (m *File) describe(message api.Message) taskfile.Problem {
	place, text := m.at(1, 0), message.Text
	if at := message.Location; at != nil {
		place = m.at(at.Line, len(utf16.Encode([]rune(at.LineText[:min(at.Column, len(at.LineText))])))+1)
		if strings.HasSuffix(strings.TrimSpace(at.LineText[:min(at.Column, len(at.LineText))]), "yield") {
			text = `"yield"`
		}
	}
	switch {
	case strings.Contains(text, `"await"`) || strings.Contains(text, "Top-level await"):
		text = "a task file does not use await; inside a `function*`, write `yield*` in its place"
	case strings.Contains(text, `"yield"`):
		text = "yield works only directly inside a `function*`; add the star, and use `for (const x of items)` in place of a callback"
	}
	return taskfile.Problem{Place: place, Message: text}
}

// TooDeep returns the line where brackets nest past limit, or 0. It skips comments and quoted
// text only roughly, which is enough to keep data from counting as code.
func TooDeep(source string, limit int) int {
	depth := 0
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '(' || c == '[' || c == '{':
			if depth++; depth > limit {
				return strings.Count(source[:i], "\n") + 1
			}
		case c == ')' || c == ']' || c == '}':
			depth = max(depth-1, 0)
		case c == '\\':
			i++
		case c == '"' || c == '\'' || c == '`':
			for i++; i < len(source) && source[i] != c && (c == '`' || source[i] != '\n'); i++ {
				if source[i] == '\\' {
					i++
				}
			}
		case strings.HasPrefix(source[i:], "//"):
			comment, _, _ := strings.Cut(source[i:], "\n")
			i += len(comment)
		case strings.HasPrefix(source[i:], "/*"):
			comment, _, _ := strings.Cut(source[i:], "*/")
			i += len(comment)
		}
	}
	return 0
}
