package input

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/decode"
)

// Groups makes one record of neighbouring lines that have the same value in a column.
type Groups struct {
	// Column is a position from 1, or a name in the header.
	Column    string
	Separator *regexp.Regexp
}

// marks returns the Marks that fall between groups.
func (g Groups) marks(header []byte) (Marks, error) {
	column, err := strconv.Atoi(g.Column)
	if err != nil {
		names := g.Separator.Split(strings.TrimRight(decode.TrimMark(string(header)), "\r\n"), -1)
		column = 1 + slices.Index(names, g.Column)
	}
	if column < 1 {
		return Marks{}, fmt.Errorf("--group-by %s is not supported: it must be a column's number, or with --header : its name", g.Column)
	}
	return Marks{end: "\n", key: func(line []byte) string {
		if values := g.Separator.Split(strings.TrimRight(string(line), "\r\n"), column+1); len(values) >= column {
			return values[column-1]
		}
		return ""
	}}, nil
}

// nextGroup is Marks.next where there is a key.
func (m Marks) nextGroup(data []byte, final bool) (size int) {
	var first string
	for line := range bytes.Lines(data) {
		if !final && line[len(line)-1] != '\n' {
			break
		}
		if key := m.key(line); size == 0 {
			first = key
		} else if key != first {
			return size
		}
		size += len(line)
	}
	return 0
}
