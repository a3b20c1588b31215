package compile

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/file"
	"github.com/go-sourcemap/sourcemap"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// BundleName is what goja calls the file of a program's code.
const BundleName = "bundle"

func (p *Program) at(path string, line, column int) *kernel.Place {
	return &kernel.Place{File: path, Line: line, Column: column, Imported: path != p.name}
}

func (p *Program) problem(path string, line int, message string) []taskfile.Problem {
	return []taskfile.Problem{{Place: p.at(path, line, 0), Message: message}}
}

// original gives the place of a mapped position, or nil in code that the user did not write.
func (p *Program) original(position file.Position) *kernel.Place {
	if path, ok := p.mapped[position.Filename]; ok {
		return p.at(path, position.Line, position.Column)
	}
	return nil
}

// PlaceOf gives the innermost frame that is the user's own code, or else that of a dependency.
func (p *Program) PlaceOf(frames []goja.StackFrame) (found *kernel.Place) {
	for _, frame := range frames {
		if place := p.FramePlace(frame); place != nil && !InDependency(place) {
			return place
		} else if found == nil {
			found = place
		}
	}
	return found
}

// FramePlace gives nil for a frame outside the program.
func (p *Program) FramePlace(frame goja.StackFrame) *kernel.Place {
	if frame.SrcName() != BundleName {
		return nil
	}
	place, known := p.frames.Load(frame)
	if !known {
		place = p.original(frame.Position())
		p.frames.Store(frame, place)
	}
	return place.(*kernel.Place)
}

// InDependency says whether place is in an installed package.
func InDependency(place *kernel.Place) bool {
	return place != nil && place.Imported && isDependency(place.File)
}

// unfitForURL matches what goja would change in the name of a source, since it takes that for a URL.
var unfitForURL = regexp.MustCompile(`^/+|[^\w./@+-]`)

// readSourceMap prepares esbuild's map for goja, which then words the stacks of errors with it.
func (p *Program) readSourceMap(data []byte) *sourcemap.Consumer {
	var m struct {
		Version  int      `json:"version"`
		Sources  []string `json:"sources"`
		Names    []string `json:"names"`
		Mappings string   `json:"mappings"`
	}
	_ = json.Unmarshal(data, &m)
	p.mapped = map[string]string{}
	for i, source := range m.Sources {
		path := p.given.fileOf(source)
		if _, known := p.sources[path]; !known {
			source, _ = url.PathUnescape(source)
			path = p.given.fileOf(source)
		}
		if _, known := p.sources[path]; !known {
			m.Sources[i] = "hocket:internal"
			continue
		}
		name := unfitForURL.ReplaceAllString(path, "_")
		for p.mapped[name] != "" {
			name += "_"
		}
		m.Sources[i], p.mapped[name] = name, path
	}
	m.Mappings = countFromOne(m.Mappings)
	data, _ = json.Marshal(m)
	consumer, _ := sourcemap.Parse("", data)
	return consumer
}

// countFromOne shifts a map's columns, since goja counts them from 1 on both sides. Each is stored
// as a difference, so only the first of each generated line changes, and the very first of a source.
func countFromOne(mappings string) string {
	lines, begun := strings.Split(mappings, ";"), false
	for i, line := range lines {
		if line == "" {
			continue
		}
		lines[i] = incremented(line, 0)
		if !begun {
			lines[i], begun = incremented(lines[i], 3), true
		}
	}
	return strings.Join(lines, ";")
}

// incremented adds 1 to a field of the first segment, which must not be negative. A field is base
// 32 with its lowest digit first; bit 0 is the sign, and a digit's sixth bit says that more follow.
func incremented(line string, field int) string {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	text, at := []byte(line), 0
	for ; field > 0; at++ {
		if strings.IndexByte(digits, text[at]) < 32 {
			field--
		}
	}
	for carry := 2; ; at, carry = at+1, 1 {
		digit := strings.IndexByte(digits, text[at])
		if digit%32+carry < 32 {
			text[at] = digits[digit+carry]
			return string(text)
		}
		text[at] = digits[32+(digit+carry)%32]
		if digit < 32 {
			return string(text[:at+1]) + "B" + line[at+1:]
		}
	}
}
