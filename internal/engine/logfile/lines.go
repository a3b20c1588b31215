package logfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hocket-dev/hocket/internal/engine/decode"
	"github.com/hocket-dev/hocket/internal/engine/record"
)

// line is one line as the server wrote it, with what its wrapping adds.
type line struct {
	number int
	// text lacks the prefixes, which whole still has.
	text, whole  string
	time, source string
}

// prefix is what a collector of logs puts before each line. time and source number its groups, or are 0.
type prefix struct {
	pattern      *regexp.Regexp
	time, source int
}

// prefixes is in the order in which they nest.
var prefixes = []prefix{
	// Compose, with or without colours; kubectl logs --prefix
	{regexp.MustCompile(`^(?:\x1b\[[\d;]*m)?([A-Za-z][\w.@-]*) +\|(?: ?\x1b\[0m)? ?`), 0, 1},
	{regexp.MustCompile(`^\[pod/([^\] ]+)\] `), 0, 1},
	// The files of Kubernetes; docker logs --timestamps
	{regexp.MustCompile(`^(\d{4}-\d\d-\d\dT\S+) std(?:out|err) [FP] `), 1, 0},
	{regexp.MustCompile(`^(\d{4}-\d\d-\d\dT[\d:]{8}\.\d{9}Z) `), 1, 0},
	// syslog, by RFC 5424; by RFC 3164, or as rsyslog and journalctl write it
	{regexp.MustCompile(`^(?:<\d+>)?1 (\d{4}-\S+) \S+ (\S+) \S+ \S+ (?:-|(?:\[[^\]]*\])+) `), 1, 2},
	{regexp.MustCompile(`^(?:<\d+>)?([A-Z][a-z]{2} +\d+ [\d:.]+|\d{4}-\d\d-\d\dT\S+) (?:\S*[^\s:] )?([^\s:\[]+)(?:\[\d+\])?: `), 1, 2},
}

const (
	longestPrefix = 400
	// Docker cuts a line into records of this many bytes.
	dockerRecord = 16 << 10
)

func (p prefix) strip(l *line) bool {
	match := p.pattern.FindStringSubmatchIndex(l.text[:min(len(l.text), longestPrefix)])
	if match == nil {
		return false
	}
	if p.time > 0 {
		l.time = l.text[match[2*p.time]:match[2*p.time+1]]
	}
	if p.source > 0 && l.source == "" {
		l.source = l.text[match[2*p.source]:match[2*p.source+1]]
	}
	l.text = l.text[match[1]:]
	return true
}

// lines reads the lines of a file, and takes off their wrapping.
type lines struct {
	reader   *record.Reader
	docker   bool
	prefixes []prefix
	filter   *Filter
	// head has the first lines, of which next has given out so many.
	head  []line
	given int
}

func newLines(name string, source io.Reader, query Query) (*lines, error) {
	text := bufio.NewReaderSize(source, HeadSize)
	start, err := text.Peek(HeadSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	source = text
	if head := string(start); strings.Count(head, "\r") > 2*strings.Count(head, "\n") {
		source = returnsAsNewlines{text}
	}
	l := &lines{filter: query.Filter, reader: record.Resume(source, name, record.Format{}, 1)}
	// A collector may add fields to Docker's, and the user may want one of those.
	first := gjson.ParseBytes(start[max(0, slices.Index(start, '{')):])
	l.docker = first.Get("log").Type == gjson.String && first.Get("stream").Exists() &&
		(query.Took == "" || !first.Get(query.Took).Exists())
	l.fillHead()
	for _, p := range prefixes {
		stripped, count := slices.Clone(l.head), 0
		for i := range stripped {
			if p.strip(&stripped[i]) {
				count++
			}
		}
		if count > len(l.head)/4 {
			l.head, l.prefixes = stripped, append(l.prefixes, p)
		}
	}
	// The lines that are wanted may all come after those of another container.
	l.head = slices.DeleteFunc(l.head, func(first line) bool { return !l.filter.keepsSource(first.source) })
	l.fillHead()
	return l, l.reader.Err()
}

func (l *lines) fillHead() {
	size := 0
	for _, first := range l.head {
		size += len(first.whole) + 1
	}
	for size < HeadSize {
		next, ok := l.read()
		if !ok {
			return
		}
		l.head = append(l.head, next)
		size += len(next.whole) + 1
	}
}

func (l *lines) next() (line, bool) {
	if l.given == len(l.head) {
		return l.read()
	}
	l.given++
	return l.head[l.given-1], true
}

func (l *lines) read() (line, bool) {
	for l.reader.Next() {
		next := line{number: l.reader.Line(), text: decode.TrimMark(l.reader.Text())}
		if l.docker {
			l.unwrapDocker(&next)
		}
		next.whole = next.text
		for _, p := range l.prefixes {
			p.strip(&next)
		}
		if l.filter.keepsSource(next.source) {
			return next, true
		}
	}
	return line{}, false
}

func (l *lines) unwrapDocker(next *line) {
	part := gjson.Get(next.text, "log").Str
	if part == "" || !strings.HasSuffix(strings.TrimSpace(next.text), "}") {
		return
	}
	next.time = gjson.Get(next.text, "time").Str
	parts := []string{part}
	for len(part) >= dockerRecord && !strings.HasSuffix(part, "\n") && l.reader.Next() {
		part = gjson.Get(l.reader.Text(), "log").Str
		parts = append(parts, part)
	}
	next.text = strings.TrimRight(strings.Join(parts, ""), "\r\n")
}

func (l *lines) wrapped() bool { return l.docker || len(l.prefixes) > 0 }

// dropPrefixes says that what looked like a prefix is part of each line.
func (l *lines) dropPrefixes() {
	l.head, l.prefixes = withPrefixes(l.head), nil
}

func withPrefixes(head []line) []line {
	whole := make([]line, len(head))
	for i, l := range head {
		whole[i] = line{number: l.number, text: l.whole, whole: l.whole}
	}
	return whole
}

// from gives out the lines of a slice, as [lines.next] does those of a file.
func from(rest []line) func() (line, bool) {
	return func() (line, bool) {
		if len(rest) == 0 {
			return line{}, false
		}
		first := rest[0]
		rest = rest[1:]
		return first, true
	}
}

// returnsAsNewlines reads a text whose lines end in CR alone.
type returnsAsNewlines struct{ io.Reader }

func (r returnsAsNewlines) Read(data []byte) (int, error) {
	n, err := r.Reader.Read(data)
	for i, b := range data[:n] {
		if b == '\r' {
			data[i] = '\n'
		}
	}
	return n, err
}
