package trace

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
)

// chromeEvent is an entry of Chrome's Trace Event Format. Times are microseconds.
type chromeEvent struct {
	Phase    string         `json:"ph"`
	Name     string         `json:"name"`
	Category string         `json:"cat,omitempty"`
	Process  int            `json:"pid"`
	Thread   int            `json:"tid"`
	Time     float64        `json:"ts"`
	Duration float64        `json:"dur"`
	ID       int            `json:"id,omitempty"`
	Args     map[string]any `json:"args,omitempty"`
	// Binding "e" ties an arrow's end to the slice around it. Without it, that is the next slice to begin.
	Binding string `json:"bp,omitempty"`
}

type track struct{ process, thread int }

// Tasks are the threads of process 1, and the lanes of object n those of process n+1.
const taskProcess = 1

type chromeWriter struct {
	out       *bufio.Writer
	separator string
	real      bool
	turns     int
	now       float64
	open      map[track]chromeEvent
	objects   map[int]string
	lanes     map[track]bool
	arrows    map[int]int // by task: the arrow that its next turn ends
	lastArrow int
}

// WriteChrome writes a trace in Chrome's Trace Event Format, which Perfetto opens. A simulated turn
// takes no time, so each is drawn a microsecond long. After an error in events, what came before it
// is still a whole file.
func WriteChrome(w io.Writer, header Header, events iter.Seq2[Event, error]) error {
	c := &chromeWriter{
		out: bufio.NewWriterSize(w, batchSize), real: header.Real,
		open: map[track]chromeEvent{}, objects: map[int]string{}, lanes: map[track]bool{}, arrows: map[int]int{},
	}
	_, _ = c.out.WriteString(`{"displayTimeUnit":"ms","traceEvents":[`)
	c.name("process_name", track{process: taskProcess}, cmp.Or(header.File, "tasks"))
	var damage error
	for event, err := range events {
		damage = err
		if err == nil {
			c.add(event)
		}
	}
	for _, t := range slices.SortedFunc(maps.Keys(c.open), func(a, b track) int { return cmp.Or(a.process-b.process, a.thread-b.thread) }) {
		c.close(t, "")
	}
	_, _ = c.out.WriteString("\n]}\n")
	return cmp.Or(c.out.Flush(), damage)
}

func (c *chromeWriter) add(e Event) {
	task, lane := track{taskProcess, e.Task}, track{taskProcess + e.Object, e.Lane}
	c.now = e.At * 1000
	if !c.real {
		c.now += float64(c.turns)
	}
	switch e.Kind {
	case Spawn:
		c.name("thread_name", task, e.Name)
		c.arrow(e)
	case Wake:
		c.close(task, "")
		c.arrow(e)
	case Turn:
		c.beginTurn(task)
	case Yield, End:
		c.close(task, cmp.Or(e.Op, "yield"))
	case Wait:
		c.close(task, e.Op)
		c.open[task] = chromeEvent{Name: "waits for " + e.Text, Category: "wait", Time: c.now, Args: map[string]any{"line": e.Line}}
	case Object:
		c.objects[e.Object] = e.Name
	case Occupy:
		c.nameLane(lane, e)
		c.open[lane] = chromeEvent{Name: cmp.Or(e.Name, fmt.Sprint("task ", e.Task)), Category: "work", Time: c.now}
	case Vacate:
		c.close(lane, "")
	case Gauge:
		c.write(chromeEvent{Phase: "C", Name: c.objects[e.Object] + " " + e.Name, Time: c.now, Args: map[string]any{e.Name: e.Value}}, track{process: taskProcess})
	case Print, Set, Send, Recv, Verdict:
		c.write(chromeEvent{Phase: "i", Name: string(e.Kind), Time: c.now, Args: map[string]any{"text": e.Text, "object": c.objects[e.Object]}}, task)
	}
}

func (c *chromeWriter) beginTurn(task track) {
	c.turns++
	c.open[task] = chromeEvent{Name: "turn", Category: "turn", Time: c.now, Args: map[string]any{"turn": c.turns}}
	if id := c.arrows[task.thread]; id != 0 {
		delete(c.arrows, task.thread)
		c.write(chromeEvent{Phase: "f", Binding: "e", Name: "wake", Category: "wake", ID: id, Time: c.now}, task)
	}
}

func (c *chromeWriter) arrow(e Event) {
	if from, ok := c.open[track{taskProcess, e.By}]; ok {
		c.lastArrow++
		c.arrows[e.Task] = c.lastArrow
		c.write(chromeEvent{Phase: "s", Name: "wake", Category: "wake", ID: c.lastArrow, Time: from.Time}, track{taskProcess, e.By})
	}
}

func (c *chromeWriter) nameLane(lane track, e Event) {
	if !c.lanes[lane] {
		c.lanes[lane] = true
		c.name("process_name", lane, c.objects[e.Object])
		c.name("thread_name", lane, fmt.Sprint("lane ", e.Lane))
	}
}

// close ends the track's open slice, if it has one, and gives it a better name, if there is one.
func (c *chromeWriter) close(t track, name string) {
	if slice, ok := c.open[t]; ok {
		delete(c.open, t)
		slice.Phase, slice.Name, slice.Duration = "X", cmp.Or(name, slice.Name), c.now-slice.Time
		c.write(slice, t)
	}
}

func (c *chromeWriter) name(what string, t track, name string) {
	c.write(chromeEvent{Phase: "M", Name: what, Args: map[string]any{"name": name}}, t)
}

func (c *chromeWriter) write(event chromeEvent, t track) {
	event.Process, event.Thread = t.process, t.thread
	line, _ := json.Marshal(event)
	_, _ = c.out.WriteString(c.separator + "\n" + string(line)) // Flush reports an error
	c.separator = ","
}
