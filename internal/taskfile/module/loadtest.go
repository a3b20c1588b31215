package module

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/simpool"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

func loadTest(r *Run, c realm.Call) goja.Value {
	handle := c.Argument(0, "handle").Callable()
	s := c.Argument(1, "options").Settings(
		"perSecond", "count", "request", "model", "workers", "queue", "timeout", "queueTimeout", "connections", "costs", "name")
	costs := s.Get("costs").Settings("read", "write", "handOff")
	model := s.Get("model").Or(string(simpool.Proactor)).OneOf(string(simpool.Reactor), string(simpool.Proactor), string(simpool.LeaderFollower))
	var describe goja.Callable
	if s.Get("request").Given() {
		describe = s.Get("request").PlainFunction()
	}
	test := simpool.LoadTest{
		Load: asLoad(s), Name: s.Get("name").Name(), Model: simpool.Model(model), Pool: asPoolConfig(s), Run: r.Options.Measurements,
		Connections: s.Get("connections").Or(defaultConnections).Integer(1, math.MaxInt32),
		Costs: simpool.Costs{
			Read: asFiniteDuration(costs.Get("read").Or(0)), Write: asFiniteDuration(costs.Get("write").Or(0)),
			HandOff: asFiniteDuration(costs.Get("handOff").Or(0)),
		},
		Handle: func(i int) (*kernel.Op, error) {
			request, err := r.simulatedRequest(describe, i)
			return kernel.AndThen(r.Invoke(handle, request), r.checkResponse), err
		},
	}
	r.warnOfSharing()
	return c.Operation(kernel.AndThen(test.Op(), func(t *kernel.Task, result any) *kernel.Op {
		return kernel.Done(r.loadResult(t.Place(), result.(simpool.LoadResult)), nil)
	}))
}

// simulatedRequest fills in what describe leaves out. A string stands for the path.
func (r *Run) simulatedRequest(describe goja.Callable, i int) (goja.Value, error) {
	request := r.requestValue(&Request{Method: "GET", Target: "/", Path: "/", Address: "127.0.0.1"})
	if describe == nil {
		return request, nil
	}
	return r.Try(func() goja.Value {
		described := r.Argument("loadTest", "what request(i) gives", r.Must(describe(goja.Undefined(), r.Value(i))))
		switch object, isObject := described.Value.(*goja.Object); {
		case isObject:
			for _, key := range object.Keys() {
				_ = request.Set(key, object.Get(key))
			}
		case goja.IsString(described.Value):
			_ = request.Set("path", described.Value)
		case described.Given():
			described.Refuse("a path, or an object such as { path: … }")
		}
		return request
	})
}

// checkResponse makes a status of 500 or more count as an error, as it would for a client. A result
// that is no response only gets a warning, since a model of a handler need not be fit to serve.
func (r *Run) checkResponse(t *kernel.Task, result any) *kernel.Op {
	value, status := r.Value(result), statusOK
	if !realm.Given(value) || goja.IsString(value) {
		return kernel.Nothing
	}
	if _, err := r.Try(func() goja.Value { status = r.readResponse(value).Status; return nil }); err != nil {
		r.Warn(t.Place(), "`hocket serve` would answer 500 to what this handler returns; return a string, or { status, headers, body }")
	}
	if status >= 500 {
		return kernel.Done(nil, errServerStatus)
	}
	return kernel.Nothing
}

var errServerStatus = errors.New("the handler answered with a status of 500 or more")

func (r *Run) warnOfSharing() {
	if r.OnTopLevelUse != nil {
		return
	}
	r.OnTopLevelUse = func(_, name string) {
		if simpool.Serving(r.Kernel.Current()) {
			r.Warn(r.Here(), fmt.Sprintf("the handler uses %s from the top level, which `hocket serve` refuses, "+
				"since each of its workers has its own copy of the file; keep shared state in the database", name))
		}
	}
}

func (r *Run) loadResult(place *kernel.Place, result simpool.LoadResult) goja.Value {
	if err := result.FirstError; err != nil && !errors.Is(err, errServerStatus) {
		if placed, ok := errors.AsType[kernel.Placed](err); ok {
			place = cmp.Or(placed.Place(), place)
		}
		r.Warn(place, fmt.Sprintf("loadTest counted %s; the first was %v", units.Plural(result.Failed, "error"), err))
	}
	times := func(t capacity.Times) goja.Value {
		return r.Object("mean", t.Mean, "p50", t.P50, "p95", t.P95, "p99", t.P99, "max", t.Max)
	}
	return r.Object(
		"throughput", result.Throughput, "completed", result.Done, "rejected", result.Rejected, "timedOut", result.TimedOut,
		"errors", result.Failed, "utilisation", result.Utilisation, "unstable", result.Unstable,
		"wait", times(result.Wait), "response", times(result.Response))
}
