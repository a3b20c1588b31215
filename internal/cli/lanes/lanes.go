// Package lanes draws a trace in a terminal, with a column for each task.
package lanes

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

const (
	maxRows     = 10_000
	maxColumns  = 12
	narrowest   = 16
	widest      = 44
	columnSpace = 2
)

// Table collects events. Its zero value is ready.
type Table struct {
	tasks   []int
	names   map[int]string
	objects map[int]string
	rows    []row
	turns   int
	shown   int    // the last turn that has a row
	detail  string // what the current turn's action changed
	running int
	caused  []row // of other tasks, kept until the running task's own row
	omitted int

	kept     []trace.Event
	allTurns int
}

type row struct {
	turn    int // 0 in a turn's later rows
	at      float64
	task    int
	text    string
	printed bool
}

// Add takes the next event of a trace.
func (t *Table) Add(e trace.Event) {
	if len(t.kept) < maxKept && e.Kind != trace.Microtask {
		t.kept = append(t.kept, e)
	}
	if e.Kind == trace.Turn {
		t.allTurns++
	}
	if len(t.rows) >= maxRows {
		if e.Kind == trace.Turn {
			t.omitted++
		}
		return
	}
	if t.names == nil {
		t.names, t.objects = map[int]string{}, map[int]string{}
	}
	switch e.Kind {
	case trace.Spawn:
		t.tasks, t.names[e.Task] = append(t.tasks, e.Task), e.Name
		t.detail = " " + e.Name
	case trace.Object:
		t.objects[e.Object] = e.Name
	case trace.Turn:
		t.turns++
		t.running, t.detail = e.Task, ""
	case trace.Set, trace.Send, trace.Recv:
		if e.Task == t.running {
			t.detail = ": " + e.Text
		}
	case trace.Cancel:
		t.detail = " " + t.names[e.Task]
	case trace.Print:
		for line := range strings.SplitSeq(e.Text, "\n") {
			t.add(e, line)
		}
	case trace.Yield:
		t.add(e, strings.TrimSpace(cmp.Or(e.Op, "yield")+" "+t.objects[e.Object])+t.detail)
	case trace.Wait:
		t.add(e, waitText(e))
	case trace.End:
		t.add(e, strings.TrimSuffix(e.Op+": "+e.Text, ": "))
	case trace.Verdict:
		if t.running != 0 { // the run stopped within a turn
			t.add(trace.Event{At: e.At, Task: t.running}, "stops the run: "+e.Op)
		}
	}
	if closes := e.Kind == trace.Yield || e.Kind == trace.Wait || e.Kind == trace.End; closes && e.Task == t.running {
		t.running = 0
		t.rows, t.caused = append(t.rows, t.caused...), nil
	}
}

func waitText(e trace.Event) string {
	if e.Op == "sleep" && e.Due > 0 {
		return "sleeps until " + millis(e.Due)
	}
	return "waits for " + e.Text
}

func millis(ms float64) string {
	return strconv.FormatFloat(float64(int64(ms*1000+0.5))/1000, 'f', -1, 64)
}

func (t *Table) add(e trace.Event, text string) {
	if len(t.rows)+len(t.caused) >= maxRows && (e.Kind == trace.Print || e.Task != t.running) {
		return
	}
	r := row{at: e.At, task: e.Task, text: text, printed: e.Kind == trace.Print}
	if r.printed {
		r.text = "» " + text
	}
	if t.running != 0 && e.Task != t.running {
		t.caused = append(t.caused, r)
		return
	}
	if t.shown != t.turns {
		r.turn, t.shown = t.turns, t.turns
	}
	t.rows = append(t.rows, r)
}

// Format draws the table for a terminal of that width. If the tasks are too many for a column
// each, they share columns, and each cell names its task.
func (t *Table) Format(width int, colours console.Palette) string {
	if async := t.byCaller(); async != nil {
		t = async
	}
	margin, timed := t.margin()
	columns := max(min(len(t.tasks), maxColumns, max((width-margin)/narrowest, 4)), 1)
	cell := min(max((width-margin)/columns, narrowest), widest)
	shared := columns < len(t.tasks)
	column := map[int]int{}
	var out strings.Builder
	heading := fmt.Sprintf("%5s", "turn")
	if timed {
		heading += fmt.Sprintf("%*s", margin-5-columnSpace, "ms")
	}
	out.WriteString(colours.Dim(heading))
	gap := margin - len(heading)
	for i, task := range t.tasks {
		column[task] = i % columns
		if !shared {
			name := console.Fit(t.names[task], cell-columnSpace)
			out.WriteString(strings.Repeat(" ", gap) + colours.Series(uint(task), name))
			gap = cell - runewidth.StringWidth(name)
		}
	}
	out.WriteString("\n")
	for _, r := range t.rows {
		label, text := "", r.text
		if r.turn > 0 {
			label = fmt.Sprintf("%5d", r.turn)
			if timed {
				label += fmt.Sprintf("%*s", margin-5-columnSpace, millis(r.at))
			}
		}
		if shared && r.task != 0 {
			text = t.names[r.task] + ": " + text
		}
		// A row has one cell, so long text may run on to the right.
		text = colours.Series(uint(r.task), console.Safe(text))
		if r.printed {
			text = colours.Bold(text)
		}
		guides := strings.Repeat(console.Pad("·", cell), column[r.task])
		out.WriteString(colours.Dim(console.Pad(label, margin)+guides) + text + "\n")
	}
	if t.omitted > 0 {
		fmt.Fprintf(&out, "and %s; --trace keeps them all\n", units.Plural(t.omitted, "more turn"))
	}
	return out.String()
}

// margin is the width before the first column, which has the time only if the clock moved.
func (t *Table) margin() (width int, timed bool) {
	for _, r := range t.rows {
		if r.at > 0 {
			width = max(width, len(millis(r.at))+columnSpace, 4)
		}
	}
	return 5 + width + columnSpace, width > 0
}
