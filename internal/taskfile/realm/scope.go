package realm

import (
	"cmp"
	"errors"
	"slices"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// scope is a body of a task, with all the async code that its chain of calls leads to. The
// operations that this code awaits belong to the task, and are cancelled with the body.
type scope struct {
	*loop
	task *kernel.Task // nil for a top level that does not await
	root activation
	// body is nil for a generator. own is the call of the body's function, if that is async: nothing
	// can end the body while it awaits, so its operations are performed by the task itself.
	body     *performer
	own      *activation
	starting bool

	// order is the key of the order of strands and calls, in which a cancellation reaches them.
	order   kernel.Key
	strands []*kernel.Task
	calls   []*pending
	// cancellation is the error of a cancelled scope. It is owed if nothing has been rejected with it yet.
	cancellation goja.Value
	owed         bool
	controller   *goja.Object
}

// pending is an operation or a remote call that async code waits for.
type pending struct {
	op              *kernel.Op
	by              *activation
	place           *kernel.Place
	resolve, reject func(any) error
}

func (l *loop) newScope(task *kernel.Task) *scope {
	s := &scope{loop: l, task: task, order: l.memory.newKey()}
	s.root = activation{scope: s, flow: l.Kernel.RootFlow(task)}
	return s
}

// origin is the running code, at the user's own line if it has one.
func (l *loop) origin() kernel.Origin {
	a, place := l.running, l.Here()
	if place == nil || compile.InDependency(place) {
		place = cmp.Or(a.flow.Place(), place)
	}
	return kernel.Origin{Owner: a.scope.task, Flow: a.flow, Place: place}
}

func (l *loop) newPending(by *activation, place *kernel.Place) (*pending, goja.Value) {
	promise, resolve, reject := l.VM.NewPromise()
	l.used = true
	return &pending{by: by, place: place, resolve: resolve, reject: reject}, l.memory.fresh(l.VM.ToValue(promise))
}

// settle hands a result to the code that waits for it, in a turn of JavaScript.
func (p *pending) settle(value any, err error) {
	s := p.by.scope
	if s.task.Crashed() {
		return
	}
	s.running = p.by
	_, _ = s.Try(func() goja.Value {
		if errors.Is(err, kernel.ErrUnwind) {
			return s.Must(nil, p.reject(s.cancelled()))
		} else if err != nil {
			return s.Must(nil, p.reject(s.errorAt(err, p.place)))
		}
		return s.Must(nil, p.resolve(s.Value(value)))
	})
}

// givesBack names the operations that a cancellation lets through, so that clean-up can do its work.
var givesBack = map[string]bool{"unlock": true, "release": true, "close": true, "notify": true, "notifyAll": true, "kill": true, "crash": true}

// refuses rejects p, if the scope was cancelled while it waited for something that could not be.
func (s *scope) refuses(p *pending) bool {
	if !s.owed {
		return false
	}
	s.owed = false
	s.Must(nil, p.reject(s.cancellation))
	return true
}

// perform starts op when the microtasks have run, and gives the promise of its result.
func (l *loop) perform(op *kernel.Op, by *activation, place *kernel.Place, awaited bool) goja.Value {
	s := by.scope
	p, promise := l.newPending(by, place)
	p.op = op
	switch {
	case !givesBack[op.Name] && s.refuses(p):
	case awaited && by == s.own && !s.task.Ended():
		s.body.next = p
		if s.task.Awaits() {
			s.task.Continue(nil, nil)
		}
	case l.strand != nil && l.strand.scope == s && l.strand.next == nil:
		l.strand.next = p
	default:
		l.Kernel.Access(s.order, kernel.Append)
		body := kernel.Call(&performer{scope: s, next: p})
		s.strands = append(s.strands, l.Kernel.Strand(body, kernel.Origin{Owner: s.task, Flow: by.flow, Place: place}))
	}
	return promise
}

func (l *loop) starter(c Call) goja.Value {
	o, by := AsOperation(c.Argument(0, "operation").Value), l.running
	return l.VM.ToValue(func(goja.FunctionCall) goja.Value { return l.perform(o.Use(), by, o.Problem().Place, false) })
}

// Remote makes a call of a service, and gives the promise of its reply. The call performs serve
// when it arrives. Remote fills in the request's Origin and Handler.
func (r *Runtime) Remote(service *kernel.Service, request kernel.Request, serve *kernel.Op) goja.Value {
	s := r.loop.running.scope
	request.Origin = s.origin()
	p, promise := s.newPending(s.running, request.Place)
	if s.refuses(p) {
		return promise
	}
	s.calls = append(s.calls, p)
	s.Kernel.Access(s.order, kernel.Append)
	request.Handler = kernel.OpHandler{Serve: serve, Reply: func(value any, err error) {
		s.calls = without(s.calls, p)
		p.settle(value, err)
	}}
	s.callCount++
	service.Send(request)
	return promise
}

// caller gives a function that runs a callback as the code that is running now. See sharedjs/handouts.ts.
func (l *loop) caller(c Call) goja.Value {
	name, by := c.Argument(0, "name").Text(), l.running
	return l.Function("callback", func(c Call) goja.Value {
		serving := l.running
		l.running = by
		defer func() { l.running = serving }()
		result := l.Must(c.Argument(0, "callback").Callable()(nil))
		if task := serving.scope.task; task != nil && task.Call() != nil && task.Call().Name == name && isPromise(result) {
			task.Call().WaitForCaller()
		}
		return result
	})
}

// without is quick for the oldest item, which is the one that mostly goes.
func without[T comparable](items []T, item T) []T {
	if i := slices.Index(items, item); i == 0 {
		return items[1:]
	} else if i > 0 {
		return slices.Delete(items, i, i+1)
	}
	return items
}

// cancel rejects all that the scope's code waits for. waits says that its task itself had an operation.
func (s *scope) cancel(waits bool) {
	calls, strands := s.calls, s.strands
	s.memory.unknown() // what its async code does from now on depends on this
	if len(calls) > 1 || len(strands) > 1 {
		s.Kernel.Scanned(s.order)
	}
	s.calls, s.owed = nil, s.body != nil && !waits && len(calls)+len(strands) == 0
	for _, strand := range slices.Clone(strands) {
		strand.Cancel()
	}
	_, _ = s.Try(func() goja.Value {
		reason := s.cancelled()
		for _, p := range calls {
			s.Must(nil, p.reject(reason))
		}
		if s.controller != nil {
			s.owed = false // the code has its own way to hear of it
			s.Must(s.Method(s.controller, "abort")(s.controller, reason))
		}
		return nil
	})
}

var cancellationMark = goja.NewSymbol("cancellation")

func (s *scope) cancelled() goja.Value {
	if s.cancellation == nil {
		s.cancellation = s.ErrorValue(kernel.NewError("Cancelled", "%s was cancelled", s.root.flow.Name()))
		mark(s.cancellation, cancellationMark, s.cancellation)
	}
	return s.cancellation
}

// isCancellation also knows the AbortError that a cancellation causes.
func (l *loop) isCancellation(value goja.Value) (is bool) {
	if object, ok := value.(*goja.Object); ok {
		_ = l.VM.Try(func() {
			is = marked(object, cancellationMark) != nil || marked(object.Get("cause"), cancellationMark) != nil
		})
	}
	return is
}

// TaskSignal gives the AbortSignal of the running code's body.
func (r *Runtime) TaskSignal() goja.Value {
	s := r.loop.running.scope
	if s.controller == nil {
		s.controller = r.Must(r.VM.New(r.Require("abort").Get("AbortController"))).(*goja.Object)
		if s.cancellation != nil {
			r.Must(r.Method(s.controller, "abort")(s.controller, s.cancellation))
		}
	}
	return s.controller.Get("signal")
}

// mark hides a note on a value, if that is an object which allows it.
func mark(value goja.Value, key *goja.Symbol, note goja.Value) {
	if object, ok := value.(*goja.Object); ok && object.ExportType() != proxyType {
		_ = object.DefineDataPropertySymbol(key, note, goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE)
	}
}

func marked(value goja.Value, key *goja.Symbol) goja.Value {
	if object, ok := value.(*goja.Object); ok && object.ExportType() != proxyType {
		return object.GetSymbol(key)
	}
	return nil
}
