package nodeloop

import (
	"errors"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// The kinds of timer.
var timerNames = [...]string{"setImmediate", "setTimeout", "setInterval"}

// Service adds a service, and gives its number.
func (r *Run) Service(name int32, within float64, ordered bool, fails int32) int32 {
	options := kernel.ServiceOptions{Within: duration(within), Ordered: ordered, Fails: int(fails)}
	r.services = append(r.services, r.kernel.NewService(r.search.texts[name], options))
	return int32(len(r.services) - 1)
}

// add gives the next job its number, and notes what tells it from others.
func (r *Run) add(mark int64) int32 {
	r.behaviour.hash.mix(mark)
	r.jobs = append(r.jobs, job{})
	return int32(len(r.jobs) - 1)
}

// Call starts a call, and gives its job. After the order to [Fire] it, the host owes a [Run.Settle].
func (r *Run) Call(service, name, arguments int32) int32 {
	number := r.add(int64(name))
	r.behaviour.calls++
	r.behaviour.lastCall = name
	r.jobs[number].call = r.services[service].Send(kernel.Request{
		Origin: r.origin, Name: r.search.texts[name], Arguments: r.search.texts[arguments], Handler: r, Tag: int(number),
	})
	return number
}

// Arrive implements [kernel.Handler].
func (r *Run) Arrive(c *kernel.RemoteCall) { r.order(Fire, int32(c.Tag)) }

// Deliver implements [kernel.Handler].
func (r *Run) Deliver(c *kernel.RemoteCall, _ any, err error) {
	lost, isLost := errors.AsType[*kernel.Error](err)
	if !isLost {
		r.order(Reply, int32(c.Tag))
		return
	}
	r.Lost = lost.Message
	r.order(Lose, int32(c.Tag))
}

// HandsOut is [kernel.Kernel.HandsOut].
func (r *Run) HandsOut() bool { return r.kernel.HandsOut() }

// WaitForCaller is [kernel.RemoteCall.WaitForCaller].
func (r *Run) WaitForCaller(number int32) { r.jobs[number].call.WaitForCaller() }

// Settle says that a call's service has returned, or thrown. The text words its value or its error.
func (r *Run) Settle(number int32, threw bool, text int32) {
	switch call := r.jobs[number].call; {
	case threw:
		call.Answer(nil, errors.New(r.search.texts[text]))
	case r.kernel.Tracing():
		call.Answer(r.search.texts[text], nil)
	default:
		call.Answer(nil, nil)
	}
}

// Sleep starts a sleep, and gives its job.
func (r *Run) Sleep(ms float64) int32 {
	number := r.add(int64(duration(ms)))
	r.behaviour.timers++
	r.kernel.Strand(kernel.AndThen(kernel.Sleep(duration(ms)), func(*kernel.Task, any) *kernel.Op {
		r.order(Fire, number)
		return kernel.Nothing
	}), r.origin)
	return number
}

// Timer sets a timer, and gives its job. Its kind is 0 for an immediate, 1 for a time-out and 2 for an
// interval, which the host refreshes each time it fires.
func (r *Run) Timer(kind int32, ms float64) int32 {
	var delay time.Duration
	if kind != 0 {
		delay = kernel.CallbackDelay(ms)
	}
	number := r.add(int64(delay))
	r.behaviour.timers++
	r.jobs[number].timer = r.kernel.SetCallback(timerNames[kind], delay, r.origin, func() { r.order(Fire, number) })
	return number
}

// Callback gives the timer of a job.
func (r *Run) Callback(number int32) *kernel.Callback { return r.jobs[number].timer }
