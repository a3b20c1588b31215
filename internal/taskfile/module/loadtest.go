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
	answer := r.simulatedAnswer(c.Argument(0, "handle"))
	s := c.Argument(1, "options").Settings(
		"perSecond", "count", "request", "model", "workers", "queue", "timeout", "queueTimeout", "connections", "costs",
		"name", "scale")
	costs := s.Get("costs").Settings("read", "write", "handOff")
	model := s.Get("model").Or(string(simpool.Proactor)).OneOf(string(simpool.Reactor), string(simpool.Proactor), string(simpool.LeaderFollower))
	var describe goja.Callable
	if s.Get("request").Given() {
		describe = s.Get("request").PlainFunction()
	}
	logged := r.loggedLoad(s)
	test := simpool.LoadTest{
		Load: r.testLoad(s, logged), Name: s.Get("name").Name(), Model: simpool.Model(model),
		Pool: asPoolConfig(s), Run: r.Options.Measurements,
		Connections: s.Get("connections").Or(defaultConnections).Integer(1, math.MaxInt32),
		Costs: simpool.Costs{
			Read: asFiniteDuration(costs.Get("read").Or(0)), Write: asFiniteDuration(costs.Get("write").Or(0)),
			HandOff: asFiniteDuration(costs.Get("handOff").Or(0)),
		},
		Handle: func(i int) (op *kernel.Op, err error) {
			described, row := goja.Undefined(), goja.Undefined()
			if logged != nil {
				row, err = logged.row(i)
				if err != nil {
					return nil, err
				}
			}
			if describe != nil {
				described, err = r.Call(describe, r.Value(i), row)
				if err != nil {
					return nil, err
				}
			}
			return answer(r.Argument("loadTest", "what request(i) gives", described), row)
		},
	}
	r.warnOfSharing()
	return c.Operation(kernel.AndThen(test.Op(), func(t *kernel.Task, result any) *kernel.Op {
		return kernel.Done(r.loadResult(t.Place(), result.(simpool.LoadResult)), nil)
	}))
}

// testLoad gives the log's arrivals if there is a log, so that one file serves with and without it.
func (r *Run) testLoad(s realm.Settings, logged *loggedLoad) simpool.Load {
	if logged == nil {
		if s.Get("scale").Or(1).Number(0, math.MaxFloat64) != 1 {
			s.Get("scale").Refuse("1, unless --log names a log to scale")
		}
		return asLoad(s)
	}
	if s.Get("perSecond").Given() || s.Get("count").Given() {
		r.Warn(r.Here(), "loadTest takes its arrivals from --log, so perSecond and count have no effect; "+
			"scale multiplies the traffic")
	}
	return logged.Load
}

// answering makes the handling of a described request. Without a log, row is undefined.
type answering func(described realm.Argument, row goja.Value) (*kernel.Op, error)

func (r *Run) simulatedAnswer(handler realm.Argument) answering {
	if app := r.asApplication(handler.Value); app != nil {
		return func(described realm.Argument, row goja.Value) (*kernel.Op, error) {
			request, err := r.Try(func() goja.Value { return withRow(r.simulatedStandardRequest(described, row), row) })
			return kernel.AndThen(app.answer(simulatedAddress, func() goja.Value { return request }), r.readToEnd(checkStatus)), err
		}
	}
	handle, ok := goja.AssertFunction(handler.Value)
	if !ok {
		handler.Refuse("a function, or an object with fetch")
	}
	return func(described realm.Argument, row goja.Value) (op *kernel.Op, err error) {
		request := withRow(r.requestValue(loggedRequest(row)), row)
		if described.Given() {
			_, err = r.Try(func() goja.Value { describeRequest(request, described); return nil })
		}
		return kernel.AndThen(r.Invoke(handle, request), r.checkResponse), err
	}
}

const simulatedAddress = "127.0.0.1"

// describeRequest sets the parts that are described. A string stands for the path.
func describeRequest(request *goja.Object, described realm.Argument) {
	switch object, isObject := described.Value.(*goja.Object); {
	case isObject:
		for _, key := range object.Keys() {
			_ = request.Set(key, object.Get(key))
		}
	case goja.IsString(described.Value):
		_ = request.Set("path", described.Value)
	default:
		described.Refuse("a path, or an object such as { path: … }")
	}
}

// simulatedStandardRequest takes a Request as it is, and makes one of a path.
func (r *Run) simulatedStandardRequest(described realm.Argument, row goja.Value) *goja.Object {
	usual := loggedRequest(row)
	if path := described.Or(usual.Target).Value; goja.IsString(path) {
		return r.standardRequest(&Request{Method: usual.Method, Target: path.String()}, nil).ToObject(r.VM)
	}
	if !r.VM.InstanceOf(described.Value, r.Require("http").Get("Request").(*goja.Object)) {
		described.Refuse("a path or a Request, since the handler is a fetch")
	}
	return described.Value.ToObject(r.VM)
}

// checkResponse only warns of a result that is no response, since a model of a handler need not be
// fit to serve.
func (r *Run) checkResponse(_ *kernel.Task, result any) *kernel.Op {
	if value := r.Value(result); !realm.Given(value) || goja.IsString(value) {
		return kernel.Nothing
	}
	return kernel.Then(r.responseOf(result, r.readResponse), func(t *kernel.Task, response any, err error) *kernel.Op {
		if err == nil {
			return checkStatus(t, response)
		}
		if !errors.Is(err, kernel.ErrUnwind) {
			r.Warn(t.Place(), "`hocket serve` would answer 500 to what this handler returns; return a string, or { status, headers, body }")
		}
		return kernel.Nothing
	})
}

// checkStatus makes a status of 500 or more count as an error, as it would for a client.
func checkStatus(_ *kernel.Task, response any) *kernel.Op {
	if response.(*Response).Status >= 500 {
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
