package database

import (
	"iter"
	"slices"
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/decode"
)

// tokens cuts SQL into words, quoted texts, comments and single other bytes, as a make of database
// does with its default settings. Joined, they are the text again. What is left open runs to the end.
func (k Kind) tokens(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			n := k.tokenLength(rest)
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

func (k Kind) tokenLength(text string) int {
	if n := k.blankLength(text); n > 0 {
		return n
	}
	switch first := text[0]; {
	case first == '\'', first == '"', first == '`' && k != PostgreSQL:
		return quotedLength(text, k == MySQL && first != '`')
	case first == '[' && k == SQLite:
		return through(text, 1, "]")
	case k == PostgreSQL && (strings.HasPrefix(text, "e'") || strings.HasPrefix(text, "E'")):
		return 1 + quotedLength(text[1:], true)
	case k == PostgreSQL && first == '$':
		if tag, _, closed := strings.Cut(text[1:], "$"); closed && wordLength(tag) == len(tag) && !isNumbered(text) {
			return through(text, len(tag)+2, text[:len(tag)+2])
		}
	}
	return max(wordLength(text), 1)
}

// blankLength measures the white space or the comment that text starts with, if any.
func (k Kind) blankLength(text string) int {
	switch {
	case text[0] <= ' ':
		return 1
	case len(decode.TrimMark(text)) < len(text):
		return decode.MarkSize
	case k == MySQL && text[0] == '#', strings.HasPrefix(text, "--") && (k != MySQL || len(text) == 2 || text[2] <= ' '):
		return through(text, 1, "\n")
	case !strings.HasPrefix(text, "/*"):
		return 0
	case k == MySQL && (strings.HasPrefix(text, "/*!") || strings.HasPrefix(text, "/*M!")): // the server runs what is inside
		return len(text) - len(strings.TrimLeft(text[strings.IndexByte(text, '!')+1:], "0123456789"))
	case k == PostgreSQL:
		return nestedCommentLength(text)
	}
	return through(text, 2, "*/")
}

func nestedCommentLength(text string) int {
	for i, depth := 2, 1; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			i, depth = i+1, depth+1
		case "*/":
			i, depth = i+1, depth-1
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

// through gives the length of text up to and with the first closer at or after from.
func through(text string, from int, closer string) int {
	if i := strings.Index(text[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return len(text)
}

func quotedLength(text string, backslashEscapes bool) int {
	for i, quote := 1, text[0]; i < len(text); i++ {
		switch {
		case text[i] == '\\' && backslashEscapes, text[i] == quote && i+1 < len(text) && text[i+1] == quote:
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return len(text)
}

func wordLength(text string) int {
	for i := range len(text) {
		if c := text[i]; (c|' ' < 'a' || c|' ' > 'z') && (c < '0' || c > '9') && c != '_' && c != '$' && c < 0x80 {
			return i
		}
	}
	return len(text)
}

// isNumbered reports whether text starts with a mark such as $1.
func isNumbered(text string) bool {
	return len(text) > 1 && text[0] == '$' && '0' <= text[1] && text[1] <= '9'
}

// code gives the tokens that are not blank, in lower case. Quoted ones keep their quotes, so none of
// them equals a keyword.
func (k Kind) code(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for token := range k.tokens(text) {
			if k.blankLength(token) == 0 && !yield(strings.ToLower(token)) {
				return
			}
		}
	}
}

// firstWord gives the first token of the first statement, in lower case, or "" if there is none.
func (k Kind) firstWord(text string) string {
	for token := range k.code(text) {
		if token != ";" {
			return token
		}
	}
	return ""
}

// firstWords gives the first n tokens, in lower case, with "" for those that are missing.
func (k Kind) firstWords(text string, n int) []string {
	words := make([]string, 0, n)
	for token := range k.code(text) {
		if len(words) == n {
			break
		}
		if token != ";" {
			words = append(words, token)
		}
	}
	return words[:n]
}

// hasWord reports whether one of some words in lower case stands in the code of a statement.
func (k Kind) hasWord(text string, words ...string) bool {
	for token := range k.code(text) {
		if slices.Contains(words, token) {
			return true
		}
	}
	return false
}
