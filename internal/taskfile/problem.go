package taskfile

import (
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/decode"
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
	text, err := decode.Valid(source)
	if err != nil {
		place := &kernel.Place{File: name, Line: strings.Count(text, "\n") + 1}
		return "", &CompileError{[]Problem{{Place: place, Message: "this line is not UTF-8; save the file as UTF-8"}}}
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), nil
}
