package realm

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"
)

// This file is where the inspector breaks lines. The numbers are Node's, so that the output is too.

// quote takes the first of the three marks that the text lacks.
func quote(text string) string {
	mark := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		mark = '"'
	} else if strings.Contains(text, "'") && !strings.Contains(text, "`") && !strings.Contains(text, "${") {
		mark = '`'
	}
	quoted := append(make([]byte, 0, len(text)+2), byte(mark))
	for _, c := range text {
		switch {
		case c == mark || c == '\\':
			quoted = append(quoted, '\\', byte(c))
		case strings.ContainsRune("\b\t\n\f\r", c):
			quoted = append(quoted, strconv.QuoteRune(c)[1:3]...)
		case c < ' ' || c >= 0x7f && c <= 0x9f:
			quoted = fmt.Appendf(quoted, `\x%02X`, c)
		default:
			quoted = append(quoted, string(c)...)
		}
	}
	return string(quoted) + string(mark)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func more(items []string, missing int) []string {
	if missing > 0 {
		return append(items, "... "+counted(missing, "more item"))
	}
	return items
}

func (in *inspector) indent() int     { return 2 * len(in.path) }
func (in *inspector) newLine() string { return "\n" + strings.Repeat(" ", in.indent()) }

// text gives each line of a long string a line of its own.
func (in *inspector) text(s goja.String) string {
	rest := ""
	if s.Length() > in.characters {
		s, rest = s.Substring(0, max(in.characters, 0)), "... "+counted(s.Length()-in.characters, "more character")
	}
	if s.Length() <= 16 || s.Length() <= in.width-in.indent()-4 {
		return quote(s.String()) + rest
	}
	var lines []string
	for line := range strings.Lines(s.String()) {
		lines = append(lines, quote(line))
	}
	return strings.Join(lines, " +"+in.newLine()+"  ") + rest
}

// list puts items on one line if they fit, and hold at most two more levels.
func (in *inspector) list(o *goja.Object, s shape, items []string) string {
	head, rows := strings.TrimPrefix(s.base+" "+s.open, " "), items
	line := strings.Join(items, ", ")
	if in.width == math.MaxInt {
		return head + " " + line + " " + s.end
	}
	if s.end == "]" && len(items) > 6 {
		rows = in.columns(items, allNumbers(o, len(items)))
	}
	fits := widthOf(line)+in.indent()+len(s.open)+len(s.base)+12 <= in.width && !strings.Contains(head+line, "\n")
	if fits && len(rows) == len(items) && in.lastDepth-len(in.path) < 3 {
		return head + " " + line + " " + s.end
	}
	next := in.newLine()
	return head + next + "  " + strings.Join(rows, ","+next+"  ") + next + s.end
}

func allNumbers(o *goja.Object, count int) bool {
	for i := range count {
		if item := o.Get(strconv.Itoa(i)); !goja.IsNumber(item) && !goja.IsBigInt(item) {
			return false
		}
	}
	return true
}

// columns sets many short items in rows, as near to a square as it can.
func (in *inspector) columns(all []string, toTheRight bool) (rows []string) {
	items := all
	if len(all) > in.items {
		items = all[:len(all)-1] // the count of the others
	}
	total, widest := 0, 0
	for _, item := range items {
		total, widest = total+widthOf(item)+2, max(widest, widthOf(item)+2)
	}
	if widest*3+in.indent() >= in.width || total <= 5*widest && widest > 8 {
		return all
	}
	typical := max(float64(widest)-3-math.Sqrt(float64(widest)-float64(total)/float64(len(all))), 1)
	count := min(int(math.Round(math.Sqrt(2.5*typical*float64(len(items)))/typical)), (in.width-in.indent())/widest, 12)
	if count <= 1 {
		return all
	}
	widths := make([]int, count)
	for i, item := range items {
		widths[i%count] = max(widths[i%count], widthOf(item))
	}
	for row := range slices.Chunk(items, count) {
		line := ""
		for i, item := range row {
			if gap := strings.Repeat(" ", widths[i]-widthOf(item)); toTheRight {
				line += gap + item + ", "
			} else {
				line += item + ", " + gap
			}
		}
		rows = append(rows, strings.TrimSuffix(strings.TrimRight(line, " "), ","))
	}
	return append(rows, all[len(items):]...)
}
