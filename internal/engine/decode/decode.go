// Package decode turns the bytes of users' files into UTF-8. A byte-order mark at the start decides
// between UTF-8 and UTF-16, and is dropped. No other package looks for one.
package decode

import (
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Reader decodes a stream. Without a mark it is in charset or, if that is nil, passes unchanged.
// Nothing comes out until three bytes have come in, or the stream has ended.
func Reader(raw io.Reader, charset encoding.Encoding) io.Reader {
	if charset == nil {
		charset = encoding.Nop
	}
	return transform.NewReader(raw, unicode.BOMOverride(charset.NewDecoder()))
}

// Valid decodes a whole file. At a byte that is not UTF-8, it returns the text so far and an error.
func Valid(raw []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), raw)
	return string(text), err
}

// IsUTF16 reports whether a file starts with a mark of UTF-16, and so cannot be read in place.
func IsUTF16(start string) bool {
	return strings.HasPrefix(start, "\xff\xfe") || strings.HasPrefix(start, "\xfe\xff")
}

// MarkSize is the length of the mark in UTF-8.
const MarkSize = len("\uFEFF")

// TrimMark drops the mark from UTF-8 that cannot go through [Reader]: where byte offsets must stay
// those of the file, or where files were joined.
func TrimMark(text string) string { return strings.TrimPrefix(text, "\uFEFF") }
