package module

import (
	"errors"
	"slices"
	"time"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

var errSlowCleanUp = errors.New("the handler's clean-up takes too long, and is cut off; shorten its finally block, or raise --grace")

// Client is the server's end of an [Exchange]. It is called on the runtime's goroutine, and must not block.
type Client interface {
	// Send adds to a streamed body, possibly before Respond. After false, nothing more comes until [Exchange.Resume].
	Send(chunk []byte) (more bool)
	// Respond gives the response, to whose body belongs what has been sent. Unless it is whole, EndBody or Fail follows.
	// busy says that tasks of the request go on.
	Respond(response *Response, whole, busy bool)
	EndBody()
	// Fail tells why there will be no response, or no more of it. It may also come after one.
	Fail(error)
	// Watch asks for [Exchange.Leave] if the client leaves.
	Watch()
	// Finish says that the request's tasks have ended. It is the last call.
	Finish()
}

// Exchange is one request on its way through a [Handler]. Its methods belong to the runtime's goroutine.
type Exchange struct {
	Request Request
	Client  Client

	handler *Handler
	// tasks are the live ones that the request answers for: the handler's own, and those that it has spawned.
	// Timers, and what async code has left running, belong to the runtime as they do in Node.
	tasks []*kernel.Task
	first [1]*kernel.Task
	// listeners are called when the client leaves, and resume when it has caught up.
	listeners []goja.Callable
	resume    goja.Callable

	responded, left, over bool
}

func exchangeOf(t *kernel.Task) *Exchange {
	if t == nil {
		return nil
	}
	e, _ := t.Family.(*Exchange)
	return e
}

// Begin starts the request.
func (h *Handler) Begin(e *Exchange) {
	e.handler, e.tasks = h, e.first[:0]
	h.exchanges++
	var answer *kernel.Op
	if h.app != nil {
		answer = h.app.answer(e.Request.Address, func() goja.Value { return h.standardRequest(&e.Request, e) })
	} else {
		answer = kernel.AndThen(h.Invoke(h.handle, h.requestValue(&e.Request)), h.handleResponse)
	}
	e.spawn(answer, kernel.TaskOptions{Name: "handle", OnEnd: e.answered})
}

// spawn starts a task that the request answers for. An OnEnd must call [Exchange.ended].
func (e *Exchange) spawn(body *kernel.Op, options kernel.TaskOptions) *kernel.Task {
	if options.OnEnd == nil {
		options.OnEnd = e.ended
	}
	t := e.handler.Kernel.Spawn(body, options)
	t.Family, e.tasks = e, append(e.tasks, t)
	return t
}

func (e *Exchange) ended(t *kernel.Task) {
	i := slices.Index(e.tasks, t)
	e.tasks = slices.Delete(e.tasks, i, i+1)
	if e.busy() {
		return
	}
	for _, daemon := range e.tasks {
		daemon.Cancel()
	}
	if len(e.tasks) > 0 {
		return
	}
	h := e.handler
	e.over = true
	h.exchanges--
	h.sweep()
	if h.retired {
		h.Retire()
	}
	e.Client.Finish()
}

func (e *Exchange) busy() bool {
	return slices.ContainsFunc(e.tasks, func(t *kernel.Task) bool { return !t.Daemon() })
}

func (e *Exchange) answered(t *kernel.Task) {
	defer e.ended(t)
	result, err := t.Result()
	forgotten := e.handler.ForgottenBy(t)
	switch {
	case t.Cancelled() && errors.Is(err, errCancelled):
	case err != nil:
		e.fail(uncaught(err))
	case e.responded:
	case forgotten != nil:
		problem := forgotten.Problem()
		forgotten.Use()
		e.fail(&kernel.Failure{Kind: kernel.Uncaught, Message: problem.Message, Place: problem.Place})
	case result.(*Response).stream != nil:
		e.stream(result.(*Response))
	default:
		e.responded = true
		e.Client.Respond(result.(*Response), true, len(e.tasks) > 1)
	}
}

var errCancelled = &kernel.Error{Name: "Cancelled"}

// stream sends a body as it comes. One that is all there at once, or fails at once, is treated as a whole one.
func (e *Exchange) stream(response *Response) {
	h := e.handler
	respond := func(whole bool) {
		if !e.responded {
			e.responded = true
			e.Client.Respond(response, whole, len(e.tasks) > 1)
		}
	}
	e.spawn(h.Pump(response.stream, e), kernel.TaskOptions{Name: "the response", OnEnd: func(t *kernel.Task) {
		defer e.ended(t)
		switch complete, err := t.Result(); {
		case t.Cancelled():
		case err != nil:
			e.fail(uncaught(err))
		case !h.Value(complete).ToBoolean():
		case e.responded:
			e.Client.EndBody()
		default:
			respond(true)
		}
	}})
	// This one has its turn after the first of the other.
	h.Kernel.Spawn(kernel.Nothing, kernel.TaskOptions{Name: "the head", OnEnd: func(*kernel.Task) { respond(false) }})
}

func (e *Exchange) fail(failure *kernel.Failure) {
	e.responded = true
	e.Client.Fail(failure)
}

// Write implements [realm.Client].
func (e *Exchange) Write(chunk []byte, resume goja.Callable) (more bool) {
	more = e.Client.Send(chunk)
	if !more {
		e.resume = resume
	}
	return more
}

// Resume lets a streamed body go on, once the client has taken what was sent.
func (e *Exchange) Resume() {
	if e.resume != nil {
		e.call(e.resume)
		e.resume = nil
	}
}

// OnLeave implements [realm.Client].
func (e *Exchange) OnLeave(listener goja.Callable) (left bool) {
	if !e.over {
		e.listeners = append(e.listeners, listener)
		e.Client.Watch()
	}
	return e.left
}

// Leave aborts the request's signal, and cancels a body that is being streamed. The tasks go on.
func (e *Exchange) Leave() {
	for _, listener := range e.listeners {
		e.call(listener)
	}
	e.left, e.listeners = true, nil
}

func (e *Exchange) call(function goja.Callable) {
	e.handler.Kernel.Spawn(e.handler.Invoke(function), kernel.TaskOptions{Name: "the client"})
}

// Cancel gives the request up. Its tasks have so long to clean up, and then end without their finally blocks.
func (e *Exchange) Cancel(grace time.Duration) {
	e.responded = true
	e.Leave()
	if e.over {
		return
	}
	for _, t := range e.tasks {
		t.Cancel()
	}
	// Between turns the kernel's clock may be long out of date, so a task does the waiting.
	e.handler.Kernel.Spawn(kernel.Sleep(grace), kernel.TaskOptions{Name: "the grace", Daemon: true, OnEnd: func(*kernel.Task) {
		if slices.ContainsFunc(e.tasks, func(t *kernel.Task) bool { return !t.Awaits() }) {
			e.Client.Fail(errSlowCleanUp)
		}
		for _, t := range e.tasks {
			t.Abandon()
		}
	}})
}
