package module

import (
	"net/url"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/simpool"
	"github.com/hocket-dev/hocket/internal/engine/traffic"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// loggedLoad is the arrivals of the run's log, at some multiple of its traffic.
type loggedLoad struct {
	simpool.Load
	run   *Run
	log   *traffic.Log
	scale float64
}

func workload(r *Run, c realm.Call) goja.Value {
	fn := c.Argument(0, "fn")
	function, stem := fn.Callable(), fn.Stem()
	load := r.loggedLoad(c.Argument(1, "options").Settings("scale"))
	if load == nil {
		const message = "workload needs a log; name one with `hocket run --log FILE` or `hocket sweep --log FILE`"
		r.Fail(taskfile.Usage, r.Here(), message)
		return c.Operation(kernel.Nothing)
	}
	return c.Operation(simpool.Arrivals(load.Load, func(i int) kernel.Child {
		return kernel.Child{Stem: stem, Body: kernel.Lazy(func(*kernel.Task) *kernel.Op {
			row, err := load.row(i)
			if err != nil {
				return kernel.Done(nil, err)
			}
			return r.Invoke(function, row, r.Value(i))
		})}
	}))
}

// loggedLoad gives nil if the run has no log.
func (r *Run) loggedLoad(s realm.Settings) *loggedLoad {
	given := r.Options.Workload
	if given == nil {
		return nil
	}
	l := &loggedLoad{run: r, log: given.Log, scale: s.Get("scale").Or(1).Number(0, 1000)}
	if l.scale == 0 {
		s.Get("scale").Refuse("more than 0")
	}
	given.Used.Store(true)
	if run := r.Options.Measurements; run != nil {
		run.Whole = true
	}
	l.Count = l.log.Count(l.scale)
	l.At = func(i int) time.Duration {
		at, _ := l.log.Arrival(i, l.scale)
		return at
	}
	return l
}

// row makes the object of arrival i: its columns, and over them its time and its duration.
func (l *loggedLoad) row(i int) (goja.Value, error) {
	r := l.run
	at, original := l.log.Arrival(i, l.scale)
	return r.Try(func() goja.Value {
		row := r.Must(r.Method(r.Builtin("JSON"), "parse")(goja.Undefined(), r.Value(l.log.Columns(original)))).ToObject(r.VM)
		define(row, "at", r.Value(trace.Millis(at)))
		if l.log.Timed {
			define(row, "took", r.Value(trace.Millis(l.log.Requests[original].Took)))
		}
		return row
	})
}

// withRow lets a handler see the row that its request came from, if it came from one.
func withRow(request *goja.Object, row goja.Value) *goja.Object {
	if realm.Given(row) {
		define(request, "row", row)
	}
	return request
}

// loggedRequest is GET /, but for the method and the path of a row that has them.
func loggedRequest(row goja.Value) *Request {
	request := &Request{Method: "GET", Target: "/", Path: "/", Address: simulatedAddress}
	columns, logged := row.(*goja.Object)
	if !logged {
		return request
	}
	for name, field := range map[string]*string{"method": &request.Method, "path": &request.Target} {
		if value := columns.Get(name); value != nil && goja.IsString(value) {
			*field = value.String()
		}
	}
	request.Path, _, _ = strings.Cut(request.Target, "?")
	if decoded, err := url.PathUnescape(request.Path); err == nil {
		request.Path = decoded
	}
	return request
}
