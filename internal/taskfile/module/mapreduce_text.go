package module

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
)

// Most maps begin by cutting a line with a pattern of one character class, as in split(/\s+/) or
// match(/[a-z]+/g), and the general engine then takes half of their time. A table of
// characters gives the same answer.
var oneClass = regexp.MustCompile(`^(?:\\[sSwWdDt]|\\[pP]\{[\w=]+\}|\[(?:\\.|[^\]\\])+\]|[ ,;])(\+?)$`)

// maxScanners bounds the tables of a job that builds patterns from its data.
const maxScanners = 64

// scanner finds the matches of such a pattern.
type scanner struct {
	// table is filled by asking the general engine, so the two cannot disagree on a class.
	table           [1 << 16]membership
	ask             func(character rune) bool
	repeats, global bool
}

type membership uint8

const (
	unasked membership = iota
	inside
	outside
)

// scanners has a scanner, or nil, for each pattern seen so far.
type scanners struct {
	*Run
	regExp   *goja.Object
	known    map[string]*scanner
	segments []any
}

// speedUpText gives match and split that short cut, unless the program might have changed what a
// regular expression does.
func (r *Run) speedUpText() {
	for _, name := range []string{"prototype", "__proto__", "getPrototypeOf", "setPrototypeOf", "defineProperty", "Symbol"} {
		if r.Program.Spells(name) {
			return
		}
	}
	s := &scanners{Run: r, regExp: r.Builtin("RegExp"), known: map[string]*scanner{}}
	methods, plain := r.Builtin("String").Get("prototype").(*goja.Object), s.regExp.Get("prototype")
	for name, scan := range map[string]func(*scanner, *goja.Object, plainText) goja.Value{"match": s.match, "split": s.split} {
		general := r.Method(methods, name)
		_ = methods.Set(name, func(c goja.FunctionCall) goja.Value {
			if pattern, ok := c.Argument(0).(*goja.Object); ok && len(c.Arguments) == 1 && pattern.Prototype() == plain {
				if found := s.scannerFor(pattern); found != nil && (found.global || name == "split") {
					if text, ok := asPlainText(c.This); ok {
						return scan(found, pattern, text)
					}
				}
			}
			return r.Must(general(c.This, c.Arguments...))
		})
	}
}

// plainText is a string whose characters are each one unit of UTF-16, so that every pattern takes
// them one at a time.
type plainText struct {
	bytes string
	// ascii is the same string, if its offsets are those of bytes.
	ascii goja.String
}

func asPlainText(value goja.Value) (text plainText, ok bool) {
	units, ok := value.(goja.String)
	if !ok {
		return text, false
	}
	if text.bytes = units.String(); units.Length() == len(text.bytes) {
		text.ascii = units
		return text, true
	}
	// A lone surrogate has become U+FFFD.
	return text, !strings.ContainsFunc(text.bytes, func(r rune) bool { return r >= utf8.RuneError })
}

func (s *scanners) keep(text plainText, start, end int) {
	if text.ascii != nil { // one allocation fewer
		s.segments = append(s.segments, text.ascii.Substring(start, end))
	} else {
		s.segments = append(s.segments, s.VM.ToValue(text.bytes[start:end]))
	}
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

func (s *scanners) newScanner(source, flags string) *scanner {
	parts := oneClass.FindStringSubmatch(source)
	if parts == nil || strings.ContainsAny(flags, "vy") || strings.Contains(source, "{") && !strings.Contains(flags, "u") {
		return nil
	}
	pattern := s.Must(s.VM.New(s.regExp, s.Value(source), s.Value(strings.ReplaceAll(flags, "g", "")))).(*goja.Object)
	test := s.Method(pattern, "test")
	return &scanner{repeats: parts[1] != "", global: strings.Contains(flags, "g"), ask: func(character rune) bool {
		return s.Must(test(pattern, s.Value(string(character)))).ToBoolean()
	}}
}

// skip passes over the characters of one kind, from an offset on.
func (s *scanner) skip(text string, from int, kind membership) int {
	for at, character := range text[from:] {
		known := &s.table[uint16(character)]
		if *known == unasked {
			if *known = outside; s.ask(character) {
				*known = inside
			}
		}
		if *known != kind {
			return from + at
		}
	}
	return len(text)
}

// next gives the first match in text from an offset on. With none, start is the end of the text.
func (s *scanner) next(text string, from int) (start, end int) {
	if start = s.skip(text, from, outside); s.repeats {
		return start, s.skip(text, start, inside)
	}
	_, size := utf8.DecodeRuneInString(text[start:])
	return start, start + size
}

func (s *scanners) match(found *scanner, pattern *goja.Object, text plainText) goja.Value {
	_ = pattern.Set("lastIndex", 0)
	s.segments = s.segments[:0]
	for start, end := found.next(text.bytes, 0); start < len(text.bytes); start, end = found.next(text.bytes, end) {
		s.keep(text, start, end)
	}
	if len(s.segments) == 0 {
		return goja.Null()
	}
	return s.VM.NewArray(s.segments...)
}

func (s *scanners) split(found *scanner, _ *goja.Object, text plainText) goja.Value {
	s.segments = s.segments[:0]
	for from, more := 0, true; more; {
		start, end := found.next(text.bytes, from)
		s.keep(text, from, start)
		from, more = end, start < len(text.bytes)
	}
	return s.VM.NewArray(s.segments...)
}
