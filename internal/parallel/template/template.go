// Package template fills placeholders such as {} and {2/.} with a job's input.
//
// In a command, input is always data. The command is parsed as shell code, and each value is
// written as its place demands: inside quotes, in a here-document, or in the script of `sh -c`.
package template

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Template is a text with placeholders.
type Template struct {
	// Doubt, if set, is a likely mistake that does not keep the template from being used.
	Doubt error

	// There is one more literal than there are holes.
	literals []string
	holes    []hole
	// Each of the repeats is written once for every value.
	repeats []repeat
}

type hole struct {
	field
	// places lists what reads the value, from the innermost shell to the outermost.
	places []place
}

// repeat is a word around the holes from first to last. It takes in so many bytes of the literals
// before and after them.
type repeat struct{ first, last, before, after int }

// Text reads a template for plain text, such as a tag or a path. Nothing in it is quoted.
func (s Syntax) Text(text string) (*Template, error) {
	literals, fields, err := s.scan(text)
	if name := bracedName.FindString(strings.Join(literals, marker)); err == nil && s.Header && name != "" {
		err = s.unknown(name)
	}
	t := &Template{literals: literals}
	for _, f := range fields {
		t.holes = append(t.holes, hole{field: f})
	}
	return t, err
}

// Varies tells whether there is any placeholder.
func (t *Template) Varies() bool { return len(t.holes) > 0 }

// Shows tells whether an expansion with that many values contains each of them unedited.
func (t *Template) Shows(values int) bool {
	shown := func(columns ...int) bool {
		return slices.ContainsFunc(t.holes, func(h hole) bool { return h.edit == "" && slices.Contains(columns, h.column) })
	}
	for column := 1; column <= values; column++ {
		if !shown(0, column, column-values-1) {
			return false
		}
	}
	return true
}

// Length returns the length of the text around the placeholders.
func (t *Template) Length() int {
	length := 0
	for _, literal := range t.literals {
		length += len(literal)
	}
	return length
}

// Growth returns about how much longer a command gets by taking args as well, and never too little.
func (t *Template) Growth(args []string) int {
	text, _ := t.Expand(args, Position{}) // the job will report the error
	growth := len(text) + len(t.holes) - t.Length()
	for _, r := range t.repeats {
		growth += r.before + r.after + len(strings.Join(t.literals[r.first+1:r.last+1], ""))
	}
	return growth
}

// Expand fills the template for one job. It fails, giving the text as far as it is safe, if
// a value cannot be kept from being taken as code. Its other errors are [ErrSkip] and [PerlError].
func (t *Template) Expand(args []string, at Position) (string, error) {
	e := expansion{Template: t, args: args, at: at}
	repeats := t.repeats
	rest := t.literals[0]
	for i := 0; i < len(t.holes); i++ {
		if len(repeats) == 0 || repeats[0].first != i {
			e.text.WriteString(rest)
			e.fill(i, args)
			rest = t.literals[i+1]
			continue
		}
		r := repeats[0]
		cut := len(rest) - r.before
		e.text.WriteString(rest[:cut])
		e.repeat(r, rest[cut:])
		i, rest, repeats = r.last, t.literals[r.last+1][r.after:], repeats[1:]
	}
	e.text.WriteString(rest)
	return strings.Join(e.exports, "") + e.text.String(), e.err
}

type expansion struct {
	*Template
	args    []string
	at      Position
	text    strings.Builder
	exports []string
	err     error
}

func (e *expansion) repeat(r repeat, prefix string) {
	for n := range max(len(e.args), 1) {
		if n > 0 {
			e.text.WriteByte(' ')
		}
		e.text.WriteString(prefix)
		for i := r.first; i <= r.last; i++ {
			e.fill(i, e.args[n:min(n+1, len(e.args))])
			if i < r.last {
				e.text.WriteString(e.literals[i+1])
			}
		}
		e.text.WriteString(e.literals[r.last+1][:r.after])
	}
}

// fill writes a hole. One that takes all columns takes those of all.
func (e *expansion) fill(i int, all []string) {
	h := e.holes[i]
	if h.column != 0 {
		all = e.args
	}
	for n, value := range h.values(all, e.at) {
		if n > 0 {
			e.text.WriteByte(' ')
		}
		value = h.edited(value)
		places := h.places
		if h.perl != nil {
			result, unquoted, err := h.perl.evaluate(h.code, value, e.args, e.at)
			value, e.err = result, cmp.Or(err, e.err)
			if unquoted {
				places = nil
			}
		}
		for _, place := range places {
			if h.takesInput() {
				value = e.encode(value, place)
			}
		}
		e.text.WriteString(value)
	}
}

func (e *expansion) encode(value string, p place) string {
	if e.at.InTempFile && value == TempFile {
		return p.reference(TempFile[1:])
	}
	if p.byVariable(value) {
		name := fmt.Sprintf("hocket_%d", len(e.exports)+1)
		e.exports = append(e.exports, "export "+name+"="+Quote(value)+"; ")
		return p.reference(name)
	}
	text, err := p.write(value)
	if e.err == nil {
		e.err = err
	}
	return text
}
