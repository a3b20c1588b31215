package kernel

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
)

// ServiceOptions say what may happen to the calls of a service.
type ServiceOptions struct {
	// Within is the time from a call to its reply that no timer can stretch, or Never.
	Within time.Duration
	// Ordered calls arrive in the order they were made, and replies in the order they were given.
	Ordered bool
	// Fails is how many calls may be lost, on the way there or on the way back.
	Fails int
}

// Service is something at a distance. Each call of it is a task with two events: its arrival and
// its reply. Events wait in the ready queue, and the chooser may let the next timer go before them.
type Service struct {
	*Object
	options           ServiceOptions
	arrivals, replies queue[*Task] // of an ordered service; only the first of each is ready
}

// Request is one call.
type Request struct {
	Origin
	// Name is what was called, as in db.read. Arguments words them, and is called only for a trace.
	Name      string
	Arguments func() string
	// Serve is performed on arrival.
	Serve *Op
	// Reply hands the result to the caller, or an error that is [ErrRemote].
	Reply func(value any, err error)
}

// Origin is who started a call, a timer or a strand, and where.
type Origin struct {
	// Owner is the task that it belongs to, or nil for the top level.
	Owner *Task
	Flow  *Flow
	Place *Place
}

// ErrRemote matches the error of a call that was lost.
var ErrRemote = &Error{Name: "RemoteError"}

// deadline is a call that has to be answered by a certain time.
type deadline struct {
	call *Task
	due  time.Duration
	// overtaken is how many timers had fired early when the call was made.
	overtaken int
}

// NewService returns a service with no calls.
func (k *Kernel) NewService(name string, options ServiceOptions) *Service {
	return &Service{Object: k.NewObject("service", name, min(options.Fails, math.MaxInt32)), options: options}
}

// Call starts a call, without ending the turn.
func (s *Service) Call(request Request) {
	k := s.kernel
	options := request.options(CallRole, request.Name)
	options.object = s.Object
	if k.Tracing() && request.Arguments != nil {
		options.text = request.Arguments()
	}
	if s.arrivals.len() > 0 {
		options.Wait = &Wait{For: "the call before it to arrive"}
	}
	t := k.Spawn(Lazy(func(t *Task) *Op { return s.arrive(t, request) }), options)
	if s.options.Ordered {
		s.arrivals.push(t)
	}
	if s.options.Within != Never {
		k.deadlines = append(k.deadlines, deadline{t, k.now + min(s.options.Within, Never-k.now), k.overtaken})
	}
}

func (s *Service) arrive(t *Task, request Request) *Op {
	t.isEvent = false
	s.letNextGo(&s.arrivals)
	if s.fails() {
		s.kernel.Emit(s.event(t, trace.Arrive, "lost"))
		return s.reply(t, request, nil, NewError(ErrRemote.Name, "the call of %s was lost", request.Name))
	}
	s.kernel.Emit(s.event(t, trace.Arrive, ""))
	return Then(request.Serve, func(t *Task, value any, err error) *Op {
		if t.cancelled {
			return Nothing
		}
		t.place, t.flow = request.Place, request.Flow
		return AndThen(&Op{Name: "reply", Do: s.queueReply}, func(*Task, any) *Op {
			t.isEvent = false
			s.letNextGo(&s.replies)
			switch {
			case s.fails():
				value, err = nil, NewError(ErrRemote.Name, "the reply of %s was lost", request.Name)
				s.kernel.Emit(s.event(t, trace.Reply, "lost"))
			case !s.kernel.Tracing():
			case err != nil:
				event := s.event(t, trace.Reply, "failed")
				event.Text = err.Error()
				s.kernel.Emit(event)
			default:
				s.kernel.emitValue(s.event(t, trace.Reply, ""), value)
			}
			return s.reply(t, request, value, err)
		})
	})
}

func (s *Service) queueReply(t *Task) {
	t.isEvent, t.served = true, true
	if s.options.Ordered {
		s.replies.push(t)
		if s.replies.len() > 1 {
			t.Wait(Wait{For: "the reply before it"})
		}
	}
}

// Served says whether the task is a call that has taken effect, so that only its reply is to come.
func (t *Task) Served() bool { return t.served }

func (s *Service) reply(t *Task, request Request, value any, err error) *Op {
	s.kernel.deadlines = slices.DeleteFunc(s.kernel.deadlines, func(d deadline) bool { return d.call == t })
	request.Reply(value, err)
	return Nothing
}

// letNextGo takes the event that is happening off an ordered service's line.
func (s *Service) letNextGo(line *queue[*Task]) {
	s.kernel.Touch(Everything)
	if s.options.Ordered {
		line.pop()
		if line.len() > 0 {
			line.first.value.Return(nil, nil)
		}
	}
}

func (s *Service) fails() bool {
	if s.options.Fails == 0 || s.kernel.Choose(FaultChoice, 2) == 0 {
		return false
	}
	s.options.Fails--
	return true
}

func (s *Service) event(t *Task, kind trace.Kind, how string) trace.Event {
	event := t.event(kind)
	event.Object, event.Op = s.id, how
	return event
}

// overdue gives a call whose reply has to come before the clock gets to due.
func (k *Kernel) overdue(due time.Duration) *deadline {
	for i := range k.deadlines {
		if k.deadlines[i].due < due {
			return &k.deadlines[i]
		}
	}
	return nil
}

// missed is the failure of a run in which a service itself takes longer than its calls may. If
// early timers had used up some of the time, the schedule is at fault, and not the program.
func (k *Kernel) missed(d *deadline) *Failure {
	failure := &Failure{Kind: Uncaught, Place: d.call.place, Task: d.call.id}
	failure.Message = fmt.Sprintf("%s takes longer than its `within` allows; raise that, or let the service sleep less", d.call.Name())
	if k.overtaken > d.overtaken {
		failure.Kind, failure.Message = Void, fmt.Sprintf("this order cannot happen: %s would take longer than its `within` allows", d.call.Name())
	}
	return failure
}

// Chose notes in the trace what came of a [ValueChoice]. It calls place only for that.
func (k *Kernel) Chose(value any, place func() *Place) {
	if k.Tracing() {
		k.emitValue(place().Mark(trace.Event{Kind: trace.Note, Op: "choose", Task: k.current.ID()}), value)
	}
}
