package kernel

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// ServiceOptions say what may happen to the calls of a service.
type ServiceOptions struct {
	// Within is the longest time from a call to its reply, or Never.
	Within time.Duration
	// Ordered calls arrive in the order they were sent, and replies in the order they were given.
	Ordered bool
	// Fails is how many calls may be lost, on the way there or on the way back.
	Fails int
	// Protocol is set for a real service, such as "postgres". Its calls are statements, which may wait
	// for each other's locks: Within then starts anew when the wait is over.
	Protocol string
}

// Service is something at a distance, to which a program sends a [RemoteCall].
type Service struct {
	*Object
	options           ServiceOptions
	arrivals, replies line // of an ordered service
}

// line has events that happen in order. Only the first is ready.
type line struct {
	queue[*RemoteCall]
	// key is for joining the line. Leaving it commutes with that, as an [Edge] has it.
	key Key
	// lastLeft is the step of the last event that has happened.
	lastLeft int
}

func (l *line) join(c *RemoteCall) {
	k := c.task.kernel
	k.touch(l.key, Write)
	k.follow(c.task, l.lastLeft)
	l.push(c)
}

// NewService returns a service with no calls.
func (k *Kernel) NewService(name string, options ServiceOptions) *Service {
	s := k.spare.services.get()
	*s = Service{Object: k.newObject("service", name), options: options}
	s.arrivals.key, s.replies.key = s.key, s.key+1
	if k.Tracing() {
		event := s.announcement()
		event.Value, event.Text = float64(min(options.Fails, math.MaxInt32)), options.Protocol
		k.Emit(event)
	}
	return s
}

// letNextGo takes the event that is happening off an ordered service's line.
func (s *Service) letNextGo(line *line) {
	if !s.options.Ordered {
		return
	}
	line.pop()
	line.lastLeft = s.kernel.step.Turn
	if line.len() > 0 && !line.first.value.held {
		line.first.value.task.hand(nil, nil)
	}
}

// loses lets the chooser lose a call or a reply, if the service may still fail.
func (s *Service) loses() bool {
	if s.options.Fails == 0 {
		return false
	}
	s.Touch()
	if s.kernel.Choose(FaultChoice, 2) == 0 {
		return false
	}
	s.options.Fails--
	return true
}

// deadline is the time by which a call's reply has to come.
type deadline struct {
	call       *Task
	due, slack time.Duration
	// overtaken is how many timers had fired early when the call was sent.
	overtaken int
}

func (s *Service) setDeadline(call *Task) {
	k := s.kernel
	if s.options.Within == Never {
		return
	}
	if k.latency.read {
		k.touch(clockKey, Read) // replies now move the clock
	}
	k.deadlines = append(k.deadlines, deadline{call, k.after(s.options.Within), k.latency.slack, k.overtaken})
}

func (k *Kernel) dropDeadline(call *Task) {
	k.deadlines = slices.DeleteFunc(k.deadlines, func(d deadline) bool { return d.call == call })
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
