package template

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Slot stands in an expansion for the number of the job's slot, which is known only once the job
// starts. No input can contain it.
const Slot = "\x00"

// paddedSlot, followed by a digit, stands for the slot with zeros before it to make that many digits.
const paddedSlot = Slot + marker

// InSlot fills in the number of a job's slot.
func InSlot(text string, slot int) string {
	for {
		before, after, padded := strings.Cut(text, paddedSlot)
		if !padded || after == "" {
			return strings.ReplaceAll(text, Slot, strconv.Itoa(slot))
		}
		text = before + fmt.Sprintf("%0*d", int(after[0]&15), slot) + after[1:]
	}
}

// Syntax says which placeholders a text may have.
type Syntax struct {
	// Renamed has the texts that are written instead of some placeholders, by what those have between their braces.
	Renamed map[string]string
	// Plus adds the placeholders of GNU parallel's --plus. Slots is how many there are, for {0%}.
	Plus  bool
	Slots int
	// Perl evaluates the Shorthands, and expressions between the two halves of Parens, by default {= and =}.
	Perl       *Perl
	Parens     string
	Shorthands []Shorthand
	// Names are the columns' names. Header says that they are the user's, and Columns that values are split.
	Names           []string
	Header, Columns bool
}

// Position is where a job stands among all. Total is needed only where [Template.NeedsTotal].
type Position struct {
	Seq, Total int
	// InTempFile says that the job's value is [TempFile], which its shell is to expand.
	InTempFile bool
}

// TempFile stands for the job's temporary file, whose name is not known until the job starts.
const TempFile = "$PARALLEL_TMP"

// field is what a placeholder stands for.
type field struct {
	// column counts from 1, or back from -1. 0 means all.
	column int
	// edit is "", ".", "/", "//" or "/."; or "#" or "%" or their like, which take no input; or what change does.
	edit   string
	change edit
	// slots is Syntax.Slots.
	slots int
	// perl is set if the field is the expression code.
	perl *Perl
	code string
}

var (
	placeholder = regexp.MustCompile(`^\{([^{}]*)\}`)
	editSuffix  = regexp.MustCompile(`(//|/\.|/|\.)$`)
	position    = regexp.MustCompile(`^-?\d{1,9}$`)
)

// scan splits text around its placeholders: there is one more literal than there are fields.
func (s Syntax) scan(text string) (literals []string, fields []field, err error) {
	start := 0
	for i := 0; i < len(text); {
		f, length, err := s.fieldAt(text[:i], text[i:])
		if err != nil {
			return nil, nil, err
		} else if length == 0 {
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
func (s Syntax) fieldAt(before, text string) (f field, length int, err error) {
	f, length = s.expressionAt(text)
	if length > 0 {
		return f, length, nil
	}
	for name, other := range s.Renamed {
		if len(other) > length && strings.HasPrefix(text, other) {
			f, length = field{edit: name}, len(other)
		}
	}
	match := placeholder.FindStringSubmatch(text)
	if length > 0 || match == nil {
		return f, length, nil
	}
	name := match[1]
	// ${1}, ${#} and ${name} are the shell's.
	if strings.HasSuffix(before, "$") && !strings.HasSuffix(before, `\$`) && name != "" || s.Renamed[name] != "" {
		return f, 0, nil
	}
	f, known := s.named(name)
	if !known && s.Plus {
		f, known, err = s.plus(name)
		f.slots = s.Slots
	}
	if !known {
		return f, 0, err
	}
	if f.column > 0 && f.column <= len(s.Names) && !leadingPosition.MatchString(name) && slices.Contains(s.Names[f.column:], s.Names[f.column-1]) {
		err = fmt.Errorf("the header names the column %q twice; rename one, or write its position, as in {%d}", s.Names[f.column-1], f.column)
	}
	return f, len(match[0]), err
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
		return field{column: i + 1, edit: edit}, true
	}
	column, _ := strconv.Atoi(name)
	return field{column: column, edit: edit}, position.MatchString(name)
}

func (f field) takesInput() bool {
	return !slices.Contains([]string{"#", "%", "##", "0#", "0%"}, f.edit)
}

// values returns what f stands for, unedited. A column that does not exist has no value.
func (f field) values(args []string, at Position) []string {
	digits := func(n int) int { return len(strconv.Itoa(n)) }
	switch {
	case f.edit == "#":
		return []string{strconv.Itoa(at.Seq)}
	case f.edit == "##":
		return []string{strconv.Itoa(at.Total)}
	case f.edit == "0#":
		return []string{fmt.Sprintf("%0*d", digits(at.Total), at.Seq)}
	case f.edit == "0%":
		return []string{paddedSlot + strconv.Itoa(min(digits(f.slots), 4))}
	case f.edit == "%":
		return []string{Slot}
	case f.perl != nil && len(args) == 0: // an expression needs no input
		return []string{""}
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
	if f.change != nil {
		return f.change(value)
	}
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
