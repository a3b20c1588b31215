package kernel

import (
	"errors"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
)

// CallState is how far a [RemoteCall] has got.
type CallState uint8

// The states, in the order that a call goes through them. It may skip Blocked, and a call that is
// lost on its way goes from Sent to Delivered.
const (
	Sent      CallState = iota // its next turn is its arrival
	Arrived                    // the service is at work
	Blocked                    // the turn of its arrival ended with no answer
	Answered                   // it has taken effect, and its next turn is its reply
	Delivered                  // the caller has the reply
)

// Handler is the driver's side of a call. Each method runs in a turn of the call.
type Handler interface {
	// Arrive makes the call take effect. It calls [RemoteCall.Answer] or [RemoteCall.Perform], or
	// leaves the call blocked and answers it in a later turn.
	Arrive(c *RemoteCall)
	// Deliver hands the caller the answer, or an error that is [ErrRemote].
	Deliver(c *RemoteCall, value any, err error)
}

// OpHandler is the [Handler] of a service that is an operation.
type OpHandler struct {
	Serve *Op
	Reply func(value any, err error)
}

// Arrive implements [Handler].
func (h OpHandler) Arrive(c *RemoteCall) { c.Perform(h.Serve) }

// Deliver implements [Handler].
func (h OpHandler) Deliver(_ *RemoteCall, value any, err error) { h.Reply(value, err) }

// ErrRemote matches the error of a call that was lost.
var ErrRemote = &Error{Name: "RemoteError"}

// Request describes a call.
type Request struct {
	Origin
	// Name is what was called, as in db.read. Arguments is needed only in a traced run.
	Name, Arguments string
	Handler         Handler
	// Tag is the driver's own, so that one handler can serve all its calls.
	Tag int
}

// RemoteCall is a state machine with two events, its arrival and its reply. Each waits in the ready
// queue and takes a turn, and the chooser may let the next timer go before it. So a call has a [Task],
// which gives it an id in traces and tokens.
type RemoteCall struct {
	Request
	service *Service
	task    *Task
	state   CallState
	// sent is when, and timersBefore how many timers had been set by then.
	sent         time.Duration
	timersBefore int
	held         bool // its reply waits for an immediate
	// accesses are what its arrival touches, if declared.
	accesses   []Access
	declared   bool
	serve      *Op
	blocker    *Task
	calledBack bool
	value      any
	err        error
}

// Send starts a call, without ending the turn.
func (s *Service) Send(request Request) *RemoteCall {
	k := s.kernel
	c := k.spare.calls.get()
	*c = RemoteCall{Request: request, service: s, sent: k.now, timersBefore: k.lastTimer, accesses: c.accesses[:0]}
	t := k.newTask(request.options(CallRole, request.Name))
	c.task, t.call, t.isEvent = t, c, true
	k.hasCalls = true
	t.push(frame{body: c})
	t.announce(trace.Event{Object: s.id, Text: request.Arguments})
	if s.arrivals.len() > 0 {
		t.beginWaiting(Wait{For: "the call before it to arrive"})
	} else {
		k.ready.push(t)
	}
	if s.options.Ordered {
		s.arrivals.join(c)
	}
	s.setDeadline(t)
	return c
}

// Call gives the call that the task stands for, or nil.
func (t *Task) Call() *RemoteCall { return t.call }

// Task gives the call's place in the ready queue.
func (c *RemoteCall) Task() *Task { return c.task }

// State says how far the call has got.
func (c *RemoteCall) State() CallState { return c.state }

// Declare adds to what the arrival touches, which may be nothing. Call it before the arrival. The
// driver then also has to report what the reply touches. Both events of a call that has declared
// nothing touch [Everything], unless the run has a [Memory].
func (c *RemoteCall) Declare(accesses ...Access) {
	c.accesses, c.declared = append(c.accesses, accesses...), true
}

// Touches gives what [RemoteCall.Declare] was told, and whether it was called.
func (c *RemoteCall) Touches() (accesses []Access, declared bool) { return c.accesses, c.declared }

// Answer gives the service's result, in the turn of the arrival or in any later one. The reply is
// ready when that turn ends.
func (c *RemoteCall) Answer(value any, err error) {
	if c.state == Blocked && c.task.Awaits() {
		c.task.Continue(value, err)
	} else if c.state == Arrived {
		c.state, c.value, c.err = Answered, value, err
	}
}

// Perform, called from [Handler.Arrive], has the call's task perform op and answer with its result.
func (c *RemoteCall) Perform(op *Op) { c.serve = op }

// BlockOn tells the trace that the call waits for another, such as the one that took a lock. Call it
// from [Handler.Arrive], or again while the call is blocked.
func (c *RemoteCall) BlockOn(other *RemoteCall) {
	changed := c.blocker != other.task
	c.blocker = other.task
	if changed && c.state == Blocked && c.task.Awaits() {
		c.block(c.task)
		c.task.park()
	}
}

// Idle says that a statement waits for data which may never come, as a consumer's does. Until it is
// answered, it keeps no run alive.
func (c *RemoteCall) Idle() { c.task.setDaemon(true) }

// WaitForCaller says that the service has called back, as a transaction does. The time that the caller
// takes is not the service's, so [ServiceOptions.Within] starts again at the answer.
func (c *RemoteCall) WaitForCaller() {
	c.task.kernel.touch(taskKey(c.task), Write)
	if c.state == Arrived || c.state == Blocked {
		c.calledBack = true
		c.task.kernel.dropDeadline(c.task)
	}
}

var (
	blocking = &Op{Name: Await.Name, Do: func(t *Task) { t.call.block(t) }}
	replying = &Op{Name: "reply", Do: func(t *Task) { t.call.queueReply(t) }}
)

// Resume implements [Body]: it takes the call to its next state.
func (c *RemoteCall) Resume(t *Task, value any, err error) (next *Op, more bool) {
	switch {
	case t.cancelled || errors.Is(err, ErrUnwind):
		t.kernel.dropDeadline(t)
		return Nothing, false
	case c.state == Sent:
		return c.arrive(t)
	case c.state == Answered:
		c.reply(t)
		return Nothing, false
	}
	c.state, c.value, c.err = Answered, value, err
	t.place, t.flow = c.Place, c.Flow
	if c.service.options.Protocol != "" {
		c.service.setDeadline(t)
		t.setDaemon(false)
	}
	return replying, true
}

func (c *RemoteCall) arrive(t *Task) (next *Op, more bool) {
	c.beginEvent(t, &c.service.arrivals)
	for _, access := range c.accesses {
		t.kernel.touch(access.Key, access.Mode)
	}
	if c.service.loses() {
		c.emit(trace.Arrive, "lost", "")
		c.deliver(nil, NewError(ErrRemote.Name, "the call of %s was lost", c.Name))
		return Nothing, false
	}
	c.emit(trace.Arrive, "", "")
	c.state = Arrived
	c.Handler.Arrive(c)
	switch {
	case c.state == Answered:
		return replying, true
	case c.serve != nil:
		return c.serve, true
	}
	c.state = Blocked
	if c.service.options.Protocol != "" {
		t.kernel.dropDeadline(t)
	}
	return blocking, true
}

func (c *RemoteCall) beginEvent(t *Task, line *line) {
	t.isEvent = false
	if !c.declared {
		t.kernel.touchCode()
	}
	t.kernel.mayBeLate(t)
	if c.service.options.Protocol == "" { // the time-outs of a real driver must not fire by themselves
		t.kernel.noteLateness(t)
	}
	c.service.letNextGo(line)
}

func (c *RemoteCall) block(t *Task) {
	if c.blocker == nil {
		t.Wait(Wait{For: "a promise"})
		return
	}
	t.Wait(Wait{For: c.blocker.Name(), Tasks: []*Task{c.blocker}})
}

func (c *RemoteCall) queueReply(t *Task) {
	k, s := t.kernel, c.service
	t.isEvent = true
	if c.calledBack {
		s.setDeadline(t)
	}
	if s.options.Ordered {
		s.replies.join(c)
	}
	c.held = k.behindImmediate(c) && k.newClock()
	if c.held {
		k.latency.held = append(k.latency.held, c)
		t.Wait(Wait{For: "an earlier setImmediate"})
	} else if s.replies.len() > 1 {
		t.Wait(Wait{For: "the reply before it"})
	}
}

func (c *RemoteCall) reply(t *Task) {
	t.kernel.passRoundTrip(c.sent)
	c.beginEvent(t, &c.service.replies)
	switch {
	case c.service.loses():
		c.value, c.err = nil, NewError(ErrRemote.Name, "the reply of %s was lost", c.Name)
		c.emit(trace.Reply, "lost", "")
	case !t.kernel.Tracing():
	case c.err != nil:
		c.emit(trace.Reply, "failed", c.err.Error())
	default:
		c.emit(trace.Reply, "", t.kernel.options.Show(c.value))
	}
	c.deliver(c.value, c.err)
}

func (c *RemoteCall) deliver(value any, err error) {
	c.state = Delivered
	c.task.kernel.dropDeadline(c.task)
	c.Handler.Deliver(c, value, err)
}

func (c *RemoteCall) emit(kind trace.Kind, how, text string) {
	if k := c.task.kernel; k.Tracing() {
		event := c.task.event(kind)
		event.Object, event.Op, event.Text = c.service.id, how, text
		k.Emit(event)
	}
}
