// Package console is how every command treats a terminal: colour, progress, and users' text.
package console

import (
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

const defaultWidth = 80

// IsTerminal tells whether stream, a reader or a writer, is a terminal.
func IsTerminal(stream any) bool {
	_, ok := terminal(stream)
	return ok
}

// Width returns the columns of w, or 80 if it is no terminal.
func Width(w io.Writer) int {
	if columns, _ := terminal(w); columns > 0 {
		return columns
	}
	return defaultWidth
}

func terminal(stream any) (columns int, ok bool) {
	file, isFile := stream.(*os.File)
	if !isFile {
		return 0, false
	}
	raw, err := file.SyscallConn() // Fd would make the file blocking
	if err != nil {
		return 0, false
	}
	_ = raw.Control(func(fd uintptr) { // a closed file is no terminal
		columns, _, err = term.GetSize(int(fd))
		ok = err == nil
	})
	return columns, ok
}

// Palette colours text if it is true, and leaves it alone otherwise.
type Palette bool

// Colours returns the palette for w: plain unless w is a capable terminal and NO_COLOR is empty.
func Colours(w io.Writer) Palette {
	return Palette(os.Getenv("NO_COLOR") == "" && capable(w))
}

func capable(w io.Writer) bool { return IsTerminal(w) && os.Getenv("TERM") != "dumb" }

// Red marks a failure.
func (p Palette) Red(text string) string { return p.paint("31", text) }

// Green marks a success.
func (p Palette) Green(text string) string { return p.paint("32", text) }

// Yellow marks a warning.
func (p Palette) Yellow(text string) string { return p.paint("33", text) }

// Bold marks a heading.
func (p Palette) Bold(text string) string { return p.paint("1", text) }

// Dim marks a detail.
func (p Palette) Dim(text string) string { return p.paint("2", text) }

// Series gives each n, such as a task's id, one of a few colours that mean nothing else.
func (p Palette) Series(n uint, text string) string {
	codes := [...]string{"36", "35", "34", "96", "95", "94"}
	return p.paint(codes[n%uint(len(codes))], text)
}

func (p Palette) paint(code, text string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Safe makes users' text fit for one line of a terminal. Line ends, escape sequences, marks that
// reverse the direction of writing and bytes that are not UTF-8 become visible escapes, such as \n.
func Safe(text string) string {
	var safe strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			safe.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		} else {
			safe.WriteString(text[:size])
		}
		text = text[size:]
	}
	return safe.String()
}

// Fit makes text Safe and cuts it to a number of columns, marking a cut with an ellipsis.
func Fit(text string, columns int) string { return runewidth.Truncate(Safe(text), columns, "…") }

// Pad is Fit, filled up with spaces to exactly that many columns.
func Pad(text string, columns int) string { return runewidth.FillRight(Fit(text, columns), columns) }
