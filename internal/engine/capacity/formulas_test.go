package capacity

import (
	"math"
	"testing"
)

func TestErlangC(t *testing.T) {
	for workers, want := range map[int]float64{11: 0.6821, 12: 0.4494, 13: 0.2853, 14: 0.1741} {
		figures := Queue{PerSecond: 10, Service: 1000, Workers: workers, Room: -1}.Figures()
		near(t, "the share that waits", figures["waited"], want, 0.00005)
		// Those who wait do so for an exponential time, at the rate of the spare capacity.
		mean := 1000 / float64(workers-10)
		near(t, "wait.mean", figures["wait.mean"], figures["waited"]*mean, 1e-6)
		near(t, "wait.p99", figures["wait.p99"], mean*math.Log(figures["waited"]/0.01), 1e-3)
	}
}

func TestAFiniteQueueRejects(t *testing.T) {
	figures := Queue{PerSecond: 50, Service: 100, Workers: 4, Room: 2}.Figures()
	near(t, "M/M/4/6", figures["rejected"], 0.293543, 5e-7)
	near(t, "Erlang B", Queue{PerSecond: 2, Service: 1000, Workers: 2}.Figures()["rejected"], 0.4, 1e-12)
	near(t, "a long, overloaded queue", Queue{PerSecond: 160, Service: 100, Workers: 8, Room: 10000}.Figures()["rejected"], 0.5, 1e-9)
}

func TestOneWorkerHasAnExponentialResponse(t *testing.T) {
	figures := Queue{PerSecond: 8, Service: 100, Workers: 1, Room: -1}.Figures()
	near(t, "response.mean", figures["response.mean"], 500, 1e-6)
	near(t, "response.p50", figures["response.p50"], 500*math.Ln2, 1e-3)
	near(t, "response.p99", figures["response.p99"], 500*math.Log(100), 1e-3)
}

func TestEndlessWorkersLeaveOnlyTheServiceTime(t *testing.T) {
	figures := Queue{PerSecond: 5000, Service: 100, Workers: math.MaxInt32, Room: -1}.Figures()
	near(t, "response.p95", figures["response.p95"], 100*math.Log(20), 1e-3)
	near(t, "wait.p99", figures["wait.p99"], 0, 0)
}

func TestAnOverloadedQueueHasNoFormula(t *testing.T) {
	if figures := (Queue{PerSecond: 10, Service: 1000, Workers: 10, Room: -1}).Figures(); figures != nil {
		t.Errorf("got %v", figures)
	}
}

func TestEveryFigureAgreesWithTheFormulas(t *testing.T) {
	for _, m := range []model{{erlangs: 3, jobs: 40_000}, {erlangs: 5, jobs: 20_000, room: 2}} {
		point := sweepOf(t, plan(t, "4"), m.simulate).Points[0]
		if len(point.Theory) != 13 {
			t.Errorf("the formulas gave %v", point.Theory)
		}
		for name, want := range point.Theory {
			near(t, name, point.Figures[name].Value, want, 0.1*want+map[bool]float64{true: 1, false: 0.001}[name == "wait.p50"])
		}
	}
}
