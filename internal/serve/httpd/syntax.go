package httpd

import (
	"iter"
	"strings"
)

type byteSet [256]bool

const alphanumerics = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

var (
	tokenBytes = setOf(alphanumerics + "!#$%&'*+-.^_`|~")
	hostBytes  = setOf(alphanumerics + "!$%&'()*+,-.:;=[]_~")
	digitBytes = setOf("0123456789")
	hexBytes   = setOf("0123456789abcdefABCDEF")
	// A path of these bytes needs no decoding.
	plainPathBytes = setOf(alphanumerics + "$&+,-./:;=@_~")
	targetBytes    = setWhere(func(b byte) bool { return b > ' ' && b != 0x7f })
	valueBytes     = setWhere(func(b byte) bool { return b >= ' ' && b != 0x7f || b == '\t' })
)

func setOf(members string) *byteSet {
	return setWhere(func(b byte) bool { return strings.IndexByte(members, b) >= 0 })
}

func setWhere(member func(byte) bool) *byteSet {
	var set byteSet
	for b := range set {
		set[b] = member(byte(b))
	}
	return &set
}

// holds reports whether every byte of text is in the set.
func (s *byteSet) holds(text string) bool {
	for i := range len(text) {
		if !s[text[i]] {
			return false
		}
	}
	return true
}

// spells is holds, for text that must not be empty.
func (s *byteSet) spells(text string) bool { return text != "" && s.holds(text) }

func trimBlanks(text string) string {
	for text != "" && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	for text != "" && (text[len(text)-1] == ' ' || text[len(text)-1] == '\t') {
		text = text[:len(text)-1]
	}
	return text
}

// withoutLineEnd takes a CRLF, or a bare LF, off a line.
func withoutLineEnd(line string) string {
	return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
}

// elements gives the parts of a comma-separated header value.
func elements(value string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for part := range strings.SplitSeq(value, ",") {
			if !yield(trimBlanks(part)) {
				return
			}
		}
	}
}

// isWord compares text with an ASCII word, ignoring case. The lengths must agree, since Unicode
// folding alone would take the Kelvin sign for a k.
func isWord(text, word string) bool { return len(text) == len(word) && strings.EqualFold(text, word) }

func hasElement(value, word string) bool {
	for element := range elements(value) {
		if isWord(element, word) {
			return true
		}
	}
	return false
}
