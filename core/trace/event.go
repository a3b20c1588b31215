// Package trace records what happened in a run, as a flat list of events.
//
// A trace is all that a view sees: simulated and real runs write the same events, and the
// timeline, the terminal lanes and the Perfetto export draw them without inferring anything.
//
// On disk a trace is JSON Lines: a [Header], then one [Event] a line, in the order they happened.
// Fields that are zero are left out. A reader skips kinds and fields that it does not know.
package trace

import (
	"encoding/json"
	"time"
)

// Kind says what an event reports, and so which of its fields are set.
type Kind string

// The life of a task. Spawn, Wake and Yield put it at the back of the ready queue, and Turn takes
// it out. Every Turn is closed by a Yield, Wait or End of the same task, unless the run ends first.
// Turns are numbered from 1, in the order of their events.
const (
	// Spawn: Task, called Name, exists and is ready. By started it (0 is the top level). Op is
	// "daemon" for a task that keeps no run alive.
	Spawn Kind = "spawn"
	// Turn: Task runs.
	Turn Kind = "turn"
	// Yield: Task performed Op (none for a bare yield), perhaps on Object, and is still ready.
	Yield Kind = "yield"
	// Wait: Task waits in Op, for Object, for Tasks, or until Due. Text says what for, in words.
	// A task that begins by waiting, such as a pool's job, leaves the ready queue by a Wait that
	// follows its Spawn.
	Wait Kind = "wait"
	// Wake: Task is ready again, thanks to By (0 is the clock or the host).
	Wake Kind = "wake"
	// Cancel: By cancelled Task, which goes on to clean up.
	Cancel Kind = "cancel"
	// End: Task is over. Op is "done", "failed" or "cancelled"; Text is the error. With Op "crashed",
	// By ended it in a turn of its own, and Task leaves the ready queue if it was in it.
	End Kind = "end"
	// Print: Task printed Text, without its last newline.
	Print Kind = "print"
)

// Shared objects.
const (
	// Object: Object, called Name, exists. Op is its type: "shared" (Text is the first value),
	// "mutex", "semaphore" (Value is its permits), "condition", "channel" (Value is its capacity),
	// "socket", "service" (Value of its calls may fail; Text is the protocol of a real one, whose calls are
	// statements), or one with Value lanes, such as "cpu" and "pool".
	Object Kind = "object"
	// Acquire: Task holds Object, or one permit of it. Value permits are left.
	Acquire Kind = "acquire"
	// Release: Task gave up Object, or one permit of it. Value permits are left.
	Release Kind = "release"
	// Send: Task put Text at the back of the channel or socket Object. With Op "return", a cancelled
	// Task put back at the front what it had just received. With Op "repeat", it is a second copy.
	Send Kind = "send"
	// Recv: Task took Text from Object, where Value messages were ahead of it. By had sent it.
	Recv Kind = "recv"
	// Close: Task closed Object.
	Close Kind = "close"
	// Set: Task changed the shared value Object to Text. With Op "changed" it did so in place, and
	// Task is 0 if that was noticed only later.
	Set Kind = "set"
	// Fault: the message Text, which Task sends or receives on the channel Object, is "lost",
	// "repeated" or "reordered", as Op says. A lost one has no Send.
	Fault Kind = "fault"
	// Risk: such a Fault could happen here, as option Value of the turn's choice of a fault number Lane.
	Risk Kind = "risk"
)

// Workers and measurements. A real run may consist of these alone.
const (
	// Occupy: Lane (from 1) of Object, a core or a worker, starts on Task or on a job called Name.
	// Value, if set, is the job's number, which its attempts share.
	Occupy Kind = "occupy"
	// Vacate: Lane of Object is free. Op is how the work ended, such as "done", "failed",
	// "timeout" or "preempted"; Text has details.
	Vacate Kind = "vacate"
	// Gauge: the quantity Name of Object, such as "queue", is Value from now on.
	Gauge Kind = "gauge"
	// Sample: Value is one measurement of Name, such as "response", perhaps at Object.
	Sample Kind = "sample"
	// Note: the engine behind Object reports Op, with details in Data. The event loop has "choose",
	// whose Text is the value; "timer": the next one, Due then, may fire before the next turn; "late": the
	// timer Task is; and "slow": the call or timer Task has moved the clock on by Value milliseconds.
	// A real service has "begin" and "end": the statement Task does so to the transaction that By began.
	// With "within", it is known by that transaction, and not by its caller. With "branch", it stems from
	// the call of a package that has the number By and the name Text, and overlaps with another of its flow.
	Note Kind = "note"
)

// Async code. A flow is one call of an async function; flow 0 is a task's own code. The tasks that
// the event loop makes have a Spawn whose Op says what they are, and whose By and Flow say for whom:
// "main" is a top level that awaits; "call" is a call of the service Object, with its arguments in
// Text; "timer" is a timer of Value ms, which Ends without a turn if it is cleared; and "strand"
// performs operations that By's code awaits. What the top level does comes before the first Turn.
const (
	// Begin: Task's code called the async function Name, as Flow, from the flow By.
	Begin Kind = "begin"
	// Overlap: Flow goes on beside its caller or a sibling, and so has had a lane of its own since
	// it began. Any other flow shares its caller's.
	Overlap Kind = "overlap"
	// Await: Flow waits for a promise.
	Await Kind = "await"
	// Resume: Flow goes on, in a microtask.
	Resume Kind = "resume"
	// Finish: Flow has returned or thrown.
	Finish Kind = "finish"
	// Microtask: the turn goes on with one, for Task's Flow. Op says what made it: "await", "then",
	// "nextTick", "Promise.all" and so on; or "adopt" and then "resolve", by which a promise takes on
	// the result of another. It was queued Value microtasks ago, where 1 is the step just before.
	Microtask Kind = "microtask"
	// Continue: Task, which waited, goes on within the current turn, up to a Yield, Wait or End.
	Continue Kind = "continue"
	// Arrive: the call Task reaches the service Object. With Op "lost" it does not, and fails.
	Arrive Kind = "arrive"
	// Reply: the call Task gives Text to its caller. Op is "failed" if that is an error of the
	// service, and "lost" if the caller gets a RemoteError in its place.
	Reply Kind = "reply"
)

// The end of a run.
const (
	// Stuck: in a deadlock, Task waits in Op for Object or for Tasks. With an Object, Tasks are
	// its holders. Text is the task's line of the report.
	Stuck Kind = "stuck"
	// Verdict is the last event. Op is "ok", "deadlock", "assert", "error", "limit" or
	// "interrupted"; Text says it in words, the first line being a sentence of its own. In the trace
	// of a search, Data has the "story", as in the search's report.
	Verdict Kind = "verdict"
)

// Event is one thing that happened. Its [Kind] gives the meaning of the other fields.
type Event struct {
	Kind Kind `json:"kind"`
	// At is the time in milliseconds since the run began.
	At     float64 `json:"at,omitempty"`
	Task   int     `json:"task,omitempty"`
	By     int     `json:"by,omitempty"`
	Op     string  `json:"op,omitempty"`
	Object int     `json:"object,omitempty"`
	Lane   int     `json:"lane,omitempty"`
	Flow   int     `json:"flow,omitempty"`
	Tasks  []int   `json:"tasks,omitempty"`
	Due    float64 `json:"due,omitempty"`
	Name   string  `json:"name,omitempty"`
	Value  float64 `json:"value,omitempty"`
	Text   string  `json:"text,omitempty"`
	// File is set only when Line is not in the header's file.
	File string          `json:"file,omitempty"`
	Line int             `json:"line,omitempty"`
	Data json.RawMessage `json:"data,omitempty"`
}

// Millis converts a duration to the unit of [Event.At].
func Millis(d time.Duration) float64 {
	return float64(d) / float64(time.Millisecond)
}
