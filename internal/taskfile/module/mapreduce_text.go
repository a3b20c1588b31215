package module

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
)

// Most maps begin by cutting a line with a pattern of one character class, as in split(/\s+/) or
// match(/[a-z]+/g), and a table of characters gives the same answer sooner than goja's general
// engine does.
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
	// These are as the engine made them.
	regExp, plain *goja.Object
	exec          goja.Value
	toString      goja.Callable

	known    map[string]*scanner
	segments []any
}

// speedUpText gives match and split that short cut. It is called before any of the program has run,
// and each use checks that neither the program nor a package has since changed what its pattern does.
func (r *Run) speedUpText() {
	regExp := r.Builtin("RegExp")
	plain := regExp.Get("prototype").(*goja.Object)
	s := &scanners{Run: r, regExp: regExp, plain: plain, exec: plain.Get("exec"), known: map[string]*scanner{}}
	s.toString, _ = goja.AssertFunction(plain.Get("toString"))
	s.replace("match", goja.SymMatch, s.match)
	s.replace("split", goja.SymSplit, s.split)
}

// replace wraps a method of strings that hands its work to the pattern's method of that symbol.
func (s *scanners) replace(name string, symbol *goja.Symbol, scan func(*scanner, plainText) goja.Value) {
	methods := s.Builtin("String").Get("prototype").(*goja.Object)
	general, worker := s.Method(methods, name), s.plain.GetSymbol(symbol)
	quick := s.VM.ToValue(func(c goja.FunctionCall) goja.Value {
		pattern, ok := c.Argument(0).(*goja.Object)
		if ok && len(c.Arguments) == 1 && s.isPlain(pattern) && pattern.GetSymbol(symbol) == worker {
			// match resets lastIndex, which a frozen pattern refuses.
			if found := s.scannerFor(pattern); found != nil && (name == "split" || found.global && pattern.Set("lastIndex", 0) == nil) {
				if text, ok := asPlainText(c.This); ok {
					return scan(found, text)
				}
			}
		}
		return s.Must(general(c.This, c.Arguments...))
	}).(*goja.Object)
	for _, property := range []string{"name", "length"} {
		original := methods.Get(name).(*goja.Object).Get(property)
		_ = quick.DefineDataProperty(property, original, goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE)
	}
	_ = methods.Set(name, quick)
}

func (s *scanners) isPlain(pattern *goja.Object) bool {
	return pattern.Prototype() == s.plain && pattern.ClassName() == "RegExp" && pattern.Get("exec") == s.exec &&
		pattern.Get("constructor") == s.regExp && s.regExp.GetSymbol(goja.SymSpecies) == s.regExp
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
	text.bytes = units.String()
	if units.Length() == len(text.bytes) {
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
	key := s.Must(s.toString(pattern)).String() // much quicker than its flags
	found, ok := s.known[key]
	if !ok && len(s.known) < maxScanners {
		end := strings.LastIndexByte(key, '/')
		found = s.newScanner(key[1:end], key[end+1:])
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
	exec := s.Method(pattern, "exec")
	return &scanner{repeats: parts[1] != "", global: strings.Contains(flags, "g"), ask: func(character rune) bool {
		return s.Must(exec(pattern, s.Value(string(character)))).ToBoolean()
	}}
}

// skip passes over the characters of one kind, from an offset on.
func (s *scanner) skip(text string, from int, kind membership) int {
	for at, character := range text[from:] {
		known := &s.table[uint16(character)]
		if *known == unasked {
			*known = outside
			if s.ask(character) {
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
	start = s.skip(text, from, outside)
	if s.repeats {
		return start, s.skip(text, start, inside)
	}
	_, size := utf8.DecodeRuneInString(text[start:])
	return start, start + size
}

func (s *scanners) match(found *scanner, text plainText) goja.Value {
	s.segments = s.segments[:0]
	for start, end := found.next(text.bytes, 0); start < len(text.bytes); start, end = found.next(text.bytes, end) {
		s.keep(text, start, end)
	}
	if len(s.segments) == 0 {
		return goja.Null()
	}
	return s.VM.NewArray(s.segments...)
}

func (s *scanners) split(found *scanner, text plainText) goja.Value {
	s.segments = s.segments[:0]
	for from, more := 0, true; more; {
		start, end := found.next(text.bytes, from)
		s.keep(text, from, start)
		from, more = end, start < len(text.bytes)
	}
	return s.VM.NewArray(s.segments...)
}
