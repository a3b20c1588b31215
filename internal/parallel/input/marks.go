package input

import (
	"bytes"
	"fmt"
	"regexp"
)

// Marks are the texts between which one record ends and the next starts. With neither, any byte is a record.
type Marks struct {
	end, start string
	// between is set if they are regular expressions. Its first group is the end.
	between *regexp.Regexp
	// all finds what Strip removes.
	all *regexp.Regexp
	// key, if set, lets a record go on for as long as its lines give the same.
	key func(line []byte) string
}

// NewMarks reads an end and a start, which are regular expressions if isRegexp.
func NewMarks(end, start string, isRegexp bool) (m Marks, err error) {
	m = Marks{end: end, start: start}
	if !isRegexp {
		return m, nil
	}
	m.between, err = regexp.Compile(fmt.Sprintf("(%s)(?:%s)", end, start))
	if err == nil {
		m.all, err = regexp.Compile(fmt.Sprintf(`(?:%[1]s)(?:%[2]s)|\A(?:%[2]s)|(?:%[1]s)\z`, end, start))
	}
	return m, err
}

// Empty tells whether there is neither.
func (m Marks) Empty() bool { return m.end+m.start == "" }

// next gives the size of the first record, or 0 if more data may still belong to it.
func (m Marks) next(data []byte, final bool) int {
	if m.key != nil {
		return m.nextGroup(data, final)
	}
	// The start of the first record ends none, so then the search goes on from the next byte.
	for from := 0; from < min(len(data), 2); from++ {
		cut := -1
		if m.between == nil {
			if at := bytes.Index(data[from:], []byte(m.end+m.start)); at >= 0 {
				cut = from + at + len(m.end)
			}
		} else if at := m.between.FindSubmatchIndex(data[from:]); at != nil && (final || from+at[1] < len(data)) {
			cut = from + at[3]
		}
		if cut != 0 {
			return max(cut, 0)
		}
	}
	return 0
}

// last gives the size of all whole groups of so many records in data.
func (m Marks) last(data []byte, group int) (size int) {
	if m.Empty() {
		return len(data)
	}
	if m.between == nil && m.key == nil && group == 1 {
		if at := bytes.LastIndex(data, []byte(m.end+m.start)); at >= 0 {
			return at + len(m.end)
		}
		return 0
	}
	for at, count := 0, 1; ; count++ {
		next := m.next(data[at:], false)
		if next == 0 {
			return size
		}
		at += next
		if count%group == 0 {
			size = at
		}
	}
}

func (m Marks) strip(block []byte) []byte {
	if m.all != nil {
		return m.all.ReplaceAllLiteral(block, nil)
	}
	block = bytes.TrimSuffix(bytes.TrimPrefix(block, []byte(m.start)), []byte(m.end))
	return bytes.ReplaceAll(block, []byte(m.end+m.start), nil)
}
