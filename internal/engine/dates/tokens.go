package dates

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind uint8

const (
	end kind = iota
	number
	word
	symbol
	blank
	// ignored is a comment in brackets, or a character that means nothing.
	ignored
)

// token is a piece of the text of a date. A word is in lower case.
type token struct {
	kind  kind
	text  string
	value int // of a number's first nine significant digits
}

func (t token) isSign() bool           { return t.text == "+" || t.text == "-" }
func (t token) hasDigits(n int) bool   { return t.kind == number && len(t.text) == n }
func (t token) within(lo, hi int) bool { return t.kind == number && lo <= t.value && t.value <= hi }

// milliseconds reads a number as the digits after a decimal point.
func (t token) milliseconds() int {
	ms := t.value
	for digits := len(t.text); digits < 3; digits++ {
		ms *= 10
	}
	for digits := min(len(t.text), 9); digits > 3; digits-- {
		ms /= 10
	}
	return ms
}

// scanner gives tokens, and shows the next one.
type scanner struct {
	ahead token
	rest  string
}

func (s *scanner) next() token {
	t := s.ahead
	s.ahead = s.scan()
	return t
}

// skip takes the next token if it has this text.
func (s *scanner) skip(text string) bool {
	found := s.ahead.text == text
	if found {
		s.next()
	}
	return found
}

func isBlank(r rune) bool {
	return r == '\t' || r == '\v' || r == '\f' || r == 0xfeff || unicode.Is(unicode.Zs, r)
}
func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isLetter(r rune) bool { return r >= 'A' && !isBlank(r) }

func (s *scanner) scan() token {
	first, size := utf8.DecodeRuneInString(s.rest)
	run := func(belongs func(rune) bool) string {
		return s.take(len(s.rest) - len(strings.TrimLeftFunc(s.rest, belongs)))
	}
	switch {
	case size == 0 || first == 0:
		return token{}
	case isDigit(first):
		t := token{kind: number, text: run(isDigit)}
		significant := strings.TrimLeft(t.text, "0")
		for _, digit := range significant[:min(len(significant), 9)] {
			t.value = 10*t.value + int(digit-'0')
		}
		return t
	case strings.ContainsRune(":-+.)", first):
		return token{kind: symbol, text: s.take(size)}
	case isLetter(first):
		return token{kind: word, text: strings.ToLower(run(isLetter))}
	case isBlank(first), first == '\n', first == '\r':
		return token{kind: blank, text: s.take(size)}
	case first == '(':
		for depth := 1; depth > 0 && size < len(s.rest) && s.rest[size] != 0; size++ {
			depth += strings.Count(s.rest[size:size+1], "(") - strings.Count(s.rest[size:size+1], ")")
		}
	}
	return token{kind: ignored, text: s.take(size)}
}

func (s *scanner) take(n int) string {
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	return taken
}
