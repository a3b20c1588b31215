package kernel

import (
	"cmp"
	"fmt"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
)

// Wait says what a task waits for.
type Wait struct {
	// For completes "waits for …". By default it names Tasks, or else Object.
	For string
	// Object is by default that of the action.
	Object *Object
	Tasks  []*Task
	// Due is when a timer ends the wait, if one does.
	Due time.Duration
	// Abort takes the task off whatever would have woken it. It is called if the task is cancelled.
	Abort func()
}

// Wait parks the current task, from inside its action, until [Task.Return].
func (t *Task) Wait(wait Wait) {
	if wait.Object == nil {
		wait.Object = t.op.Object
	}
	t.state, t.wait = waiting, wait
}

// Return sets the result of the task's action, and wakes the task if it waits.
func (t *Task) Return(value any, err error) {
	t.kernel.touch(taskKey(t), Write)
	t.hand(value, err)
}

// hand is [Task.Return] for a result that is the same whether or not the task had to wait for it.
func (t *Task) hand(value any, err error) {
	k := t.kernel
	t.value, t.err, t.giveBack = value, err, nil
	if t.state != waiting {
		return
	}
	t.state, t.wait = ready, Wait{}
	if !t.parked {
		t.state = running // the action ended its own wait
		return
	}
	k.enable(t)
	k.ready.push(t)
	k.Emit(trace.Event{Kind: trace.Wake, Task: t.id, By: k.current.ID()})
}

// OnUnused follows a [Task.Return] that hands something over, such as a lock. If the task is
// cancelled before it gets that result, giveBack is called to pass the thing on.
func (t *Task) OnUnused(giveBack func()) { t.giveBack = giveBack }

func (t *Task) park() {
	t.parked = true
	if !t.kernel.Tracing() {
		return
	}
	event := t.event(trace.Wait)
	event.Op, event.Object, event.Text = t.op.Name, t.wait.Object.ID(), t.waitsFor()
	event.Tasks, event.Due = ids(t.wait.Tasks), trace.Millis(t.wait.Due)
	t.kernel.Emit(event)
}

func (t *Task) waitsFor() string {
	wait := t.wait
	switch {
	case wait.For != "":
		return wait.For
	case len(wait.Tasks) > 0:
		return listTasks(wait.Tasks)
	case wait.Object != nil:
		return fmt.Sprintf(cmp.Or(wait.Object.waitPhrases[t.op.Name], "%s"), wait.Object.Name())
	case t.op.Name == "sleep":
		return "the clock"
	}
	return t.op.Name
}

func ids(tasks []*Task) []int {
	var result []int
	for _, t := range tasks {
		result = append(result, t.id)
	}
	return result
}

// listTasks words a few names, and counts the rest.
func listTasks(tasks []*Task) string {
	switch n := len(tasks); n {
	case 1:
		return tasks[0].Name()
	case 2:
		return tasks[0].Name() + " and " + tasks[1].Name()
	case 3:
		return tasks[0].Name() + ", " + listTasks(tasks[1:])
	default:
		return fmt.Sprintf("%s, %s and %d more", tasks[0].Name(), tasks[1].Name(), n-2)
	}
}
