package taskfile

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Problem is a mistake at a place in the source.
type Problem struct {
	Place   *kernel.Place
	Message string
}

// CompileError lists what keeps a file from running.
type CompileError struct{ Problems []Problem }

func (e *CompileError) Error() string {
	lines := make([]string, len(e.Problems))
	for i, problem := range e.Problems {
		lines[i] = problem.Place.String() + ": " + problem.Message
	}
	return strings.Join(lines, "\n")
}

// Decode gives the text of a source file, with LF line ends and no byte-order mark.
func Decode(name string, source []byte) (string, *CompileError) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), source)
	if err != nil {
		place := &kernel.Place{File: name, Line: bytes.Count(text, []byte("\n")) + 1}
		return "", &CompileError{[]Problem{{Place: place, Message: "this line is not UTF-8; save the file as UTF-8"}}}
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), nil
}
