package lanes

import (
	"cmp"
	"strings"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/search"
)

// maxKept bounds the events that an async run is drawn from.
const maxKept = 20 * maxRows

// byCaller draws async code, with a column for each call that overlaps with another, for each
// service and for the timers. Which calls overlap is known only at the end, so it starts from the
// events. It gives nil for a run of plain tasks.
func (t *Table) byCaller() *Table {
	names := search.NewNames()
	for _, e := range t.kept {
		names.Add(e)
	}
	if !names.Async() {
		return nil
	}
	d := &callers{Table: &Table{names: map[int]string{}, objects: map[int]string{}}, words: names, columns: map[string]int{}}
	for _, e := range t.kept {
		if len(d.rows) < maxRows {
			d.take(e)
		}
	}
	d.omitted = t.allTurns - d.turns
	return d.Table
}

type callers struct {
	*Table
	words   *search.Names
	columns map[string]int
}

func (d *callers) take(e trace.Event) {
	role, own := d.words.Role(e.Task), d.words.Subject(e.Task, e.Flow)
	if role == kernel.CallRole && (e.Kind == trace.Print || e.Kind == trace.Wait || e.Kind == trace.Yield) {
		own = d.objects[d.words.Spawn(e.Task).Object]
	}
	switch {
	case e.Kind == trace.Object:
		d.objects[e.Object] = e.Name
	case e.Kind == trace.Turn:
		d.turns++
		if role == kernel.TimerRole {
			d.put("timers", e, d.words.Timer(e.Task)+" fires")
		}
	case e.Kind == trace.Spawn && role == kernel.CallRole:
		d.put(d.words.Caller(e.Task), e, "calls "+d.words.Call(e.Task))
	case e.Kind == trace.Arrive && e.Op == "lost":
		d.put(d.words.Caller(e.Task), e, d.words.Call(e.Task)+" is lost")
	case e.Kind == trace.Arrive:
		d.put(d.objects[e.Object], e, d.words.Call(e.Task))
	case e.Kind == trace.Reply:
		d.put(d.words.Caller(e.Task), e, replyText(e))
	case e.Kind == trace.Print:
		for line := range strings.SplitSeq(e.Text, "\n") {
			d.put(own, e, line)
		}
	case e.Op == "await" || e.Op == "start" || e.Op == "reply":
	case e.Kind == trace.Yield:
		d.put(own, e, strings.TrimSpace(cmp.Or(e.Op, "yield")+" "+d.objects[e.Object]))
	case e.Kind == trace.Wait:
		d.put(own, e, waitText(e))
	case e.Kind == trace.End && role != kernel.CallRole && role != kernel.TimerRole && role != kernel.StrandRole:
		d.put(own, e, strings.TrimSuffix(e.Op+": "+e.Text, ": "))
	}
}

func replyText(e trace.Event) string {
	switch {
	case e.Op == "lost":
		return "the reply is lost"
	case e.Text == "undefined":
		return "gets the reply"
	}
	return "gets " + e.Text
}

func (d *callers) put(column string, e trace.Event, text string) {
	if d.columns[column] == 0 {
		d.columns[column] = len(d.columns) + 1
		d.tasks, d.names[d.columns[column]] = append(d.tasks, d.columns[column]), strings.TrimPrefix(column, "the ")
	}
	e.Task = d.columns[column]
	d.add(e, text)
}
