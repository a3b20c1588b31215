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
	r.conduct.hash.mix(mark)
	r.jobs = append(r.jobs, job{})
	return int32(len(r.jobs) - 1)
}

// Call starts a call, and gives its job. After the order to [Fire] it, the host owes a [Run.Settle].
func (r *Run) Call(service, name, arguments int32) int32 {
	number := r.add(int64(name))
	r.conduct.calls++
	r.services[service].Call(kernel.Request{
		Origin: r.origin, Name: r.search.texts[name],
		Arguments: func() string { return r.search.texts[arguments] },
		Serve: kernel.Lazy(func(t *kernel.Task) *kernel.Op {
			r.jobs[number].task = t
			r.order(Fire, number)
			if r.jobs[number].result == nil {
				return kernel.Then(kernel.Await, func(*kernel.Task, any, error) *kernel.Op { return r.jobs[number].result })
			}
			return r.jobs[number].result
		}),
		Reply: func(_ any, err error) {
			if err == nil || !errors.Is(err, kernel.ErrRemote) {
				r.order(Reply, number)
				return
			}
			lost, _ := errors.AsType[*kernel.Error](err)
			r.Lost = lost.Message
			r.order(Lose, number)
		},
	})
	return number
}

// Settle says that a call's service has returned, or thrown. The text words its value or its error.
func (r *Run) Settle(number int32, threw bool, text int32) {
	j := &r.jobs[number]
	switch {
	case threw:
		j.result = kernel.Done(nil, errors.New(r.search.texts[text]))
	case r.kernel.Tracing():
		j.result = kernel.Done(r.search.texts[text], nil)
	default:
		j.result = kernel.Nothing
	}
	if j.task.Awaits() {
		j.task.Continue(nil, nil)
	}
}

// Sleep starts a sleep, and gives its job.
func (r *Run) Sleep(ms float64) int32 {
	number := r.add(int64(duration(ms)))
	r.conduct.timers++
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
	r.conduct.timers++
	r.jobs[number].timer = r.kernel.SetCallback(timerNames[kind], delay, r.origin, func() { r.order(Fire, number) })
	return number
}

// Callback gives the timer of a job.
func (r *Run) Callback(number int32) *kernel.Callback { return r.jobs[number].timer }
