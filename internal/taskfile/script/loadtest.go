package script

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
)

func init() { define("loadTest", loadTest) }

func loadTest(c call) goja.Value {
	r, handle := c.runtime, c.argument(0, "handle").callable()
	s := c.argument(1, "options").settings(
		"perSecond", "count", "request", "model", "workers", "queue", "timeout", "queueTimeout", "connections", "costs", "name")
	costs := s.get("costs").settings("read", "write", "handOff")
	model := s.get("model").or(string(simpool.Proactor)).oneOf(string(simpool.Reactor), string(simpool.Proactor), string(simpool.LeaderFollower))
	var describe goja.Callable
	if s.get("request").given() {
		describe = s.get("request").plainFunction()
	}
	test := simpool.LoadTest{
		Load: s.load(), Name: s.get("name").name(), Model: simpool.Model(model), Pool: s.poolConfig(), Run: r.measurements(),
		Connections: s.get("connections").or(defaultConnections).integer(1, math.MaxInt32),
		Costs: simpool.Costs{
			Read: costs.get("read").or(0).finiteDuration(), Write: costs.get("write").or(0).finiteDuration(),
			HandOff: costs.get("handOff").or(0).finiteDuration(),
		},
		Handle: func(i int) (*kernel.Op, error) {
			request, err := r.simulatedRequest(describe, i)
			return kernel.AndThen(r.invoke(handle, request), r.checkResponse), err
		},
	}
	r.warnOfSharing()
	return c.operation(kernel.AndThen(test.Op(), func(t *kernel.Task, result any) *kernel.Op {
		return kernel.Done(r.loadResult(t.Place(), result.(simpool.LoadResult)), nil)
	}))
}

// simulatedRequest fills in what describe leaves out. A string stands for the path.
func (r *Runtime) simulatedRequest(describe goja.Callable, i int) (goja.Value, error) {
	request := r.object("method", "GET", "path", "/", "query", r.vm.NewObject(), "headers", r.vm.NewObject(), "body", "")
	if describe == nil {
		return request, nil
	}
	return r.try(func() goja.Value {
		described := argument{r, "loadTest", "what request(i) gives", r.must(describe(goja.Undefined(), r.value(i)))}
		switch object, isObject := described.value.(*goja.Object); {
		case isObject:
			for _, key := range object.Keys() {
				_ = request.Set(key, object.Get(key))
			}
		case goja.IsString(described.value):
			_ = request.Set("path", described.value)
		case described.given():
			described.refuse("a path, or an object such as { path: … }")
		}
		return request
	})
}

// checkResponse makes a status of 500 or more count as an error, as it would for a client. A result
// that is no response only gets a warning, since a model of a handler need not be fit to serve.
func (r *Runtime) checkResponse(t *kernel.Task, result any) *kernel.Op {
	value, status := r.value(result), statusOK
	if !given(value) || goja.IsString(value) {
		return kernel.Nothing
	}
	if _, err := r.try(func() goja.Value { status = r.readResponse(value).Status; return nil }); err != nil {
		r.warn(t.Place(), "`hocket serve` would answer 500 to what this handler returns; return a string, or { status, headers, body }")
	}
	if status >= 500 {
		return kernel.Done(nil, errServerStatus)
	}
	return kernel.Nothing
}

var errServerStatus = errors.New("the handler answered with a status of 500 or more")

func (r *Runtime) warnOfSharing() {
	if r.onTopLevelUse != nil {
		return
	}
	r.onTopLevelUse = func(_, name string) {
		if simpool.Serving(r.kernel.Current()) {
			r.warn(r.here(), fmt.Sprintf("the handler uses %s from the top level, which `hocket serve` refuses, "+
				"since each of its workers has its own copy of the file; keep shared state in the database", name))
		}
	}
}

func (r *Runtime) loadResult(place *kernel.Place, result simpool.LoadResult) goja.Value {
	if err := result.FirstError; err != nil && !errors.Is(err, errServerStatus) {
		if placed, ok := errors.AsType[kernel.Placed](err); ok {
			place = cmp.Or(placed.Place(), place)
		}
		r.warn(place, fmt.Sprintf("loadTest counted %s; the first was %v", units.Plural(result.Failed, "error"), err))
	}
	times := func(t capacity.Times) goja.Value {
		return r.object("mean", t.Mean, "p50", t.P50, "p95", t.P95, "p99", t.P99, "max", t.Max)
	}
	return r.object(
		"throughput", result.Throughput, "completed", result.Done, "rejected", result.Rejected, "timedOut", result.TimedOut,
		"errors", result.Failed, "utilisation", result.Utilisation, "unstable", result.Unstable,
		"wait", times(result.Wait), "response", times(result.Response))
}
