package script

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
)

// Most maps begin by cutting a line with a pattern of one character class, as in split(/\s+/) or
// match(/[a-z]+/g), and the general engine then takes half of their time. On ASCII text a table
// gives the same answer.
var oneClass = regexp.MustCompile(`^(?:\\[sSwWdDt]|\\[pP]\{[\w=]+\}|\[(?:\\.|[^\]\\])+\]|[ ,;])(\+?)$`)

// maxScanners bounds the tables of a job that builds patterns from its data.
const maxScanners = 256

// scanner finds the matches of such a pattern.
type scanner struct {
	matches         [utf8.RuneSelf]bool
	repeats, global bool
}

// scanners has a scanner, or nil, for each pattern seen so far.
type scanners struct {
	*Runtime
	regExp   *goja.Object
	known    map[string]*scanner
	segments []any
}

// speedUpText gives match and split that short cut, unless the program might have changed what a
// regular expression does.
func (r *Runtime) speedUpText() {
	for _, name := range []string{"prototype", "__proto__", "getPrototypeOf", "setPrototypeOf", "defineProperty", "Symbol"} {
		if r.program.spells(name) {
			return
		}
	}
	s := &scanners{Runtime: r, regExp: r.builtin("RegExp"), known: map[string]*scanner{}}
	methods, plain := r.builtin("String").Get("prototype").(*goja.Object), s.regExp.Get("prototype")
	for name, scan := range map[string]func(*scanner, *goja.Object, string) goja.Value{"match": s.match, "split": s.split} {
		general := r.method(methods, name)
		_ = methods.Set(name, func(c goja.FunctionCall) goja.Value {
			if pattern, ok := c.Argument(0).(*goja.Object); ok && len(c.Arguments) == 1 && pattern.Prototype() == plain && isASCII(c.This) {
				if found := s.scannerFor(pattern); found != nil && (found.global || name == "split") {
					return scan(found, pattern, c.This.String())
				}
			}
			return r.must(general(c.This, c.Arguments...))
		})
	}
}

func isASCII(value goja.Value) bool {
	text, ok := value.(goja.String)
	return ok && text.Length() == len(text.String())
}

func (s *scanners) scannerFor(pattern *goja.Object) *scanner {
	key := pattern.String() // much quicker than its flags
	found, ok := s.known[key]
	if !ok && len(s.known) < maxScanners {
		found = s.newScanner(pattern.Get("source").String(), pattern.Get("flags").String())
		s.known[key] = found
	}
	return found
}

// newScanner fills its table by asking the general engine, so the two cannot disagree on a class.
func (s *scanners) newScanner(source, flags string) *scanner {
	parts := oneClass.FindStringSubmatch(source)
	if parts == nil || strings.ContainsAny(flags, "vy") || strings.Contains(source, "{") && !strings.Contains(flags, "u") {
		return nil
	}
	found := &scanner{repeats: parts[1] != "", global: strings.Contains(flags, "g")}
	pattern := s.must(s.vm.New(s.regExp, s.value(source), s.value(strings.ReplaceAll(flags, "g", "")))).(*goja.Object)
	test := s.method(pattern, "test")
	for character := range found.matches {
		found.matches[character] = s.must(test(pattern, s.value(string(rune(character))))).ToBoolean()
	}
	return found
}

// next gives the first match in text from an offset on. With none, start is the end of the text.
func (s *scanner) next(text string, from int) (start, end int) {
	for start = from; start < len(text) && !s.matches[text[start]]; start++ {
	}
	for end = start + 1; s.repeats && end < len(text) && s.matches[text[end]]; end++ {
	}
	return start, end
}

func (s *scanners) match(found *scanner, pattern *goja.Object, text string) goja.Value {
	_ = pattern.Set("lastIndex", 0)
	s.segments = s.segments[:0]
	for start, end := found.next(text, 0); start < len(text); start, end = found.next(text, end) {
		s.segments = append(s.segments, s.vm.ToValue(text[start:end]))
	}
	if len(s.segments) == 0 {
		return goja.Null()
	}
	return s.vm.NewArray(s.segments...)
}

func (s *scanners) split(found *scanner, _ *goja.Object, text string) goja.Value {
	s.segments = s.segments[:0]
	for from := 0; from <= len(text); {
		start, end := found.next(text, from)
		s.segments, from = append(s.segments, s.vm.ToValue(text[from:start])), end
	}
	return s.vm.NewArray(s.segments...)
}

// spells reports whether a name occurs in the program's own text. Unlike mentions, it leaves out
// the code that esbuild adds.
func (p *Program) spells(name string) bool {
	for _, m := range p.modules {
		if strings.Contains(m.source, name) {
			return true
		}
	}
	return false
}
