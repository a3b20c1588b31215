package template

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Slot stands in an expansion for the number of the job's slot, which is known only once the job
// starts. No input can contain it.
const Slot = "\x00"

// Syntax says which placeholders a text may have.
type Syntax struct {
	// Whole is written instead of {}, if it is set.
	Whole string
	// Names are the columns' names.
	Names []string
}

// field is what a placeholder stands for.
type field struct {
	// column counts from 1, or back from -1. 0 means all.
	column int
	// edit is "", ".", "/", "//" or "/."; or "#" or "%", which take no input.
	edit string
}

var (
	placeholder = regexp.MustCompile(`^\{([^{}]*)\}`)
	editSuffix  = regexp.MustCompile(`(//|/\.|/|\.)$`)
	position    = regexp.MustCompile(`^-?\d{1,9}$`)
	perl        = regexp.MustCompile(`(?s)\{-?\d*=.*=\}`)
)

// scan splits text around its placeholders: there is one more literal than there are fields.
func (s Syntax) scan(text string) (literals []string, fields []field, err error) {
	if perl.MatchString(text) {
		return nil, nil, errors.New("GNU parallel's Perl expressions, {= … =}, are not supported; use {.}, {/} and the like, or the shell")
	}
	start := 0
	for i := 0; i < len(text); {
		f, length := s.fieldAt(text[:i], text[i:])
		if length == 0 {
			i++
			continue
		}
		literals, fields = append(literals, text[start:i]), append(fields, f)
		i += length
		start = i
	}
	return append(literals, text[start:]), fields, nil
}

// fieldAt returns the placeholder that text begins with, and its length, or 0.
func (s Syntax) fieldAt(before, text string) (field, int) {
	if s.Whole != "" && strings.HasPrefix(text, s.Whole) {
		return field{}, len(s.Whole)
	}
	match := placeholder.FindStringSubmatch(text)
	if match == nil {
		return field{}, 0
	}
	f, known := s.named(match[1])
	// ${1}, ${#} and ${name} are the shell's.
	shells := strings.HasSuffix(before, "$") && !strings.HasSuffix(before, `\$`) && match[1] != ""
	if !known || shells || match[1] == "" && s.Whole != "" {
		return field{}, 0
	}
	return f, len(match[0])
}

func (s Syntax) named(name string) (_ field, known bool) {
	if name == "#" || name == "%" {
		return field{edit: name}, true
	}
	edit := ""
	if !slices.Contains(s.Names, name) {
		edit = editSuffix.FindString(name)
		name = strings.TrimSuffix(name, edit)
	}
	if name == "" {
		return field{edit: edit}, true
	}
	if i := slices.Index(s.Names, name); i >= 0 {
		return field{i + 1, edit}, true
	}
	column, _ := strconv.Atoi(name)
	return field{column, edit}, position.MatchString(name)
}

func (f field) takesInput() bool { return f.edit != "#" && f.edit != "%" }

// values returns what f stands for, unedited. A column that does not exist has no value.
func (f field) values(args []string, seq int) []string {
	switch {
	case f.edit == "#":
		return []string{strconv.Itoa(seq)}
	case f.edit == "%":
		return []string{Slot}
	case f.column == 0:
		return args
	case f.column > len(args) || -f.column > len(args):
		return nil
	case f.column < 0:
		return args[len(args)+f.column:][:1]
	}
	return args[f.column-1:][:1]
}

func (f field) edited(value string) string {
	slash := strings.LastIndexByte(value, '/')
	switch f.edit {
	case ".":
		if dot := strings.LastIndexByte(value, '.'); dot > slash {
			return value[:dot]
		}
	case "/":
		return value[slash+1:]
	case "/.":
		return field{edit: "."}.edited(value[slash+1:])
	case "//":
		return folderOf(value)
	}
	return value
}

// folderOf is dirname(1). Unlike path.Dir it keeps "./" and "..", and ignores a last slash.
func folderOf(path string) string {
	trimmed := strings.TrimRight(path, "/")
	folder := strings.TrimRight(trimmed[:strings.LastIndexByte(trimmed, '/')+1], "/")
	switch {
	case folder != "":
		return folder
	case strings.HasPrefix(path, "/"):
		return "/"
	}
	return "."
}
