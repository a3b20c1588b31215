package api

import (
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

func runSource(t *testing.T, source string) (trace string, result RunResult) {
	t.Helper()
	imports := `import { loadTest, outcome, pool, random, sleep, spawn, task, work } from "hocket";`
	trace, last := ask(t.Context(), t, "run", RunRequest{Program: Program{Source: imports + source}})
	return trace, last.Result
}

func poolsOf(t *testing.T, trace string) []capacity.Summary {
	t.Helper()
	response := httptest.NewRecorder()
	Handler().ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/api/pools", strings.NewReader(trace)))
	var answer struct{ Pools []capacity.Summary }
	if err := json.Unmarshal(response.Body.Bytes(), &answer); err != nil {
		t.Fatal(err)
	}
	return answer.Pools
}

func TestAPoolsMeansCoverItsOwnStretchOfTheRun(t *testing.T) {
	trace, result := runSource(t, `task(function* () {
  yield* sleep(5000);
  yield* pool({ workers: 2 }).map([1, 2, 3, 4, 5], () => sleep(10));
  yield* sleep(5000);
});`)
	// Three jobs wait for 10 ms, and one for 10 more. The last has one of the two workers.
	p := result.Pools[0]
	if p.From != 5000 || p.To != 5030 || *p.MeanQueue != 40.0/30 || *p.Busy != 50.0/2/30 || p.Ended["done"] != 5 {
		t.Errorf("%+v, with a mean queue of %v and %v busy", p, *p.MeanQueue, *p.Busy)
	}
	if saved := poolsOf(t, trace); !reflect.DeepEqual(saved, result.Pools) {
		t.Errorf("its saved trace gives %+v", saved)
	}
}

func TestAPoolsFiguresAreThoseThatTheProgramGets(t *testing.T) {
	_, result := runSource(t, `let totals;
task(function* () {
  const options = { perSecond: 40, count: 300, workers: 4, queue: 3 };
  totals = yield* loadTest(() => sleep(random.exp(100)), options);
});
outcome(() => totals);`)
	var want struct {
		Completed, Rejected int
		Utilisation         float64
		Response            struct{ P50, P95, P99 float64 }
	}
	if err := json.Unmarshal(result.Outcome, &want); err != nil || want.Rejected == 0 {
		t.Fatalf("%v: %+v", err, result)
	}
	p := result.Pools[0]
	response := p.Distributions[1]
	if p.Ended["done"] != want.Completed || p.Ended["rejected"] != want.Rejected || math.Abs(*p.Busy-want.Utilisation) > 1e-6 ||
		math.Abs(response.P50-want.Response.P50)+math.Abs(response.P99-want.Response.P99) > 0.01 {
		t.Errorf("%+v, %v busy; the program got %+v", p, *p.Busy, want)
	}
}

func TestAServersFailedRequestsAreNotDone(t *testing.T) {
	p := poolsOf(t, `{"format":"hocket-trace","version":1,"real":true}
{"kind":"object","object":1,"op":"pool","name":"worker","value":1}
{"kind":"occupy","object":1,"lane":1}
{"kind":"vacate","at":2,"object":1,"lane":1,"op":"done"}
{"kind":"sample","at":2,"object":1,"name":"response","value":2}
{"kind":"occupy","at":2,"object":1,"lane":1}
{"kind":"note","at":3,"object":1,"op":"rejected"}
{"kind":"vacate","at":9,"object":1,"lane":1,"op":"timeout"}
{"kind":"sample","at":9,"object":1,"name":"response","value":7}
{"kind":"vac`)[0]
	if !reflect.DeepEqual(p.Ended, map[string]int{"done": 1, "rejected": 1, "timeout": 1}) || p.Distributions[0].P99 != 2 {
		t.Errorf("%+v", p)
	}
}

func TestProcessorMeansCoverEveryTask(t *testing.T) {
	for source, want := range map[string]kernel.Times{
		`for (let i = 0; i < 2000; i++) task(() => work(1));`: {Work: 1, Turnaround: 1000.5, Waiting: 999.5, Response: 999.5},
		`task(function* () {
  for (let i = 0; i < 2000; i++) yield* spawn(() => work(i < 1000 ? 1 : 3)), yield* sleep(5);
});`: {Work: 2, Turnaround: 2},
	} {
		if _, result := runSource(t, source); result.Processor == nil || *result.Processor != (Processor{2000, want}) {
			t.Errorf("%s: %s, %+v", source, result.Message, result.Processor)
		}
	}
}

func TestFiguresCoverWhatACutTimelineLeavesOut(t *testing.T) {
	const source = `task(() => loadTest(() => sleep(random.exp(100)), { perSecond: 30, count: 200, workers: 4 }));`
	_, whole := runSource(t, source)
	defer func(usual int) { maxEvents = usual }(maxEvents)
	maxEvents = 100
	if _, cut := runSource(t, source); !cut.Truncated || len(cut.Pools) == 0 || !reflect.DeepEqual(cut.Pools, whole.Pools) {
		t.Errorf("cut: %+v\nwhole: %+v", cut.Pools, whole.Pools)
	}
}
