package capacity

import (
	"flag"
	"math"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/hocket-dev/hocket/internal/testenv/property"
)

func TestPercentilesAreWithinABucketOfTheTruth(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64Range(-1e6, 1e6), 1, 300).Draw(t, "values")
		var halves [2]histogram
		for i, value := range values {
			halves[i%2].add(value)
		}
		halves[0].merge(&halves[1])
		slices.Sort(values)
		for _, percent := range []int{0, 50, 95, 99, 100} {
			want := values[max(1, (percent*len(values)+99)/100)-1]
			if got := halves[0].quantile(float64(percent) / 100); math.Abs(got-want) > math.Abs(want)/64+1e-300 {
				t.Fatalf("p%d is %v, want %v", percent, got, want)
			}
		}
	})
}

func TestEqualValuesGiveExactFigures(t *testing.T) {
	var h histogram
	for i := range 1000 {
		h.add(0.1 + float64(i/950)*20)
	}
	near(t, "p95", h.quantile(0.95), 0.1, 0)
	near(t, "p99", h.quantile(0.99), 20.1, 0)
	near(t, "those above 0.1", h.above(0.1), 50, 0)
}

func TestStudentsT(t *testing.T) {
	for freedom := 1; freedom < 200; freedom++ {
		near(t, "t", student(freedom), distuv.StudentsT{Sigma: 1, Nu: float64(freedom)}.Quantile(0.975), 0.0003)
	}
}

var (
	coverageSweeps = flag.Int("sweeps", 100, "how many sweeps measure the coverage of intervals")
	coverageJobs   = flag.Int("jobs", 1500, "jobs in each of their runs")
)

func TestIntervalsCoverTheTruthAbout95TimesIn100(t *testing.T) {
	sweeps := *coverageSweeps
	truth := Queue{PerSecond: 28, Service: 100, Workers: 4, Room: -1}.Figures()
	names := []string{"throughput", "utilisation", "queue", "waited", "wait.mean", "response.mean", "response.p50", "response.p95", "response.p99"}
	for seeds, jobs := range map[int]int{1: DefaultSeeds * *coverageJobs, DefaultSeeds: *coverageJobs} {
		covered := map[string]float64{}
		for i := range sweeps {
			plan := plan(t, "4")
			plan.Seeds, plan.FirstSeed = seeds, uint64(i*seeds)
			figures := sweepOf(t, plan, model{erlangs: 2.8, jobs: jobs}.simulate).Points[0].Figures
			for _, name := range names {
				if e := figures[name]; *e.Low <= truth[name] && truth[name] <= *e.High {
					covered[name] += 1 / float64(sweeps)
				}
			}
		}
		mean := 0.0
		for _, name := range names {
			near(t, "the coverage of "+name, covered[name], 0.95, 0.08)
			t.Logf("%d seeds: %s covered %.1f%%", seeds, name, 100*covered[name])
			mean += covered[name] / float64(len(names))
		}
		near(t, "the mean coverage", mean, 0.95, 0.03)
	}
}

func TestMemoryIsFlat(t *testing.T) {
	heapAfter := func(jobs int) float64 {
		var run Run
		station := run.Station("pool", Shape{Workers: 1})
		for i := range jobs {
			job := station.Arrive(float64(100 * i))
			job.Start(job.Arrived())
			station.Leave(job, Done, job.Arrived()+float64(i%97))
		}
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		runtime.KeepAlive(&run)
		return float64(memory.HeapAlloc)
	}
	if small, large := heapAfter(30_000), heapAfter(1_000_000); large > small+500e3 {
		t.Errorf("the heap grew from %v to %v bytes", small, large)
	}
}
