package sizing

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/traffic"
)

// job is in whole milliseconds, so that ties are common and the oracle is exact.
type job struct{ at, took int }

func bursty(random *rand.Rand, count int) (jobs []job) {
	for at, gap := 0, 0.0; len(jobs) < count; at += int(random.ExpFloat64() * gap) {
		if len(jobs)%40 == 0 {
			gap = []float64{0, 2, 30, 200}[random.IntN(4)]
		}
		jobs = append(jobs, job{at, int(random.ExpFloat64() * []float64{20, 20, 300}[random.IntN(3)])})
	}
	return jobs
}

func logOf(t testing.TB, jobs []job, batch bool) *traffic.Log {
	t.Helper()
	var text strings.Builder
	text.WriteString("at,took\n")
	for _, j := range jobs {
		fmt.Fprintf(&text, "%d,%d\n", j.at, j.took)
	}
	return read(t, traffic.Options{At: "at", Took: "took", Unit: "ms", Batch: batch}, text.String())
}

func read(t testing.TB, options traffic.Options, text string) *traffic.Log {
	t.Helper()
	reader, _ := traffic.NewReader(options)
	if err := reader.Read("log", strings.NewReader(text)); err != nil {
		t.Fatal(err)
	}
	log, err := reader.Log()
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func answer(t testing.TB, log *traffic.Log, plan Plan) *Report {
	t.Helper()
	question, err := Ask(plan)
	if err != nil {
		t.Fatal(err)
	}
	report, err := question.Answer(log, func() error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// recursion is the first-come queue of Kiefer and Wolfowitz: each job takes the worker that is free
// first. It gives the figures of the jobs that were done, and those with lost jobs as infinitely slow.
func recursion(jobs []job, workers int, plan Plan) (shown, judged map[string]float64) {
	free, timeout := make([]int, workers), int(plan.Timeout.Milliseconds())
	var starts []int
	times := map[string][]float64{}
	var rejected, timedOut, waited, busy, queued, last float64
	for _, j := range jobs {
		start := max(j.at, free[0])
		last = max(last, float64(j.at))
		if ahead, _ := slices.BinarySearch(starts, j.at+1); plan.Queue != nil && start > j.at && len(starts)-ahead >= *plan.Queue {
			rejected++
			continue
		}
		took := j.took
		if timeout > 0 && took >= timeout {
			took, timedOut = timeout, timedOut+1
		} else {
			times["wait"] = append(times["wait"], float64(start-j.at))
			times["response"] = append(times["response"], float64(start-j.at+took))
			waited += float64(min(1, start-j.at))
		}
		starts, free[0] = append(starts, start), start+took
		busy, queued, last = busy+float64(took), queued+float64(start-j.at), max(last, float64(start+took))
		slices.Sort(free)
	}
	all, done := float64(len(jobs)), len(times["wait"])
	shown = map[string]float64{
		"rejected": rejected / all, "timedOut": timedOut / all, "waited": waited / float64(done), "duration": last,
		"utilisation": busy / last / float64(workers), "queue": queued / last, "throughput": 1000 * float64(done) / last,
	}
	judged = map[string]float64{}
	for name, value := range shown {
		judged[name] = value
	}
	for name, values := range times {
		describe := func(into map[string]float64, values []float64) {
			slices.Sort(values)
			for _, value := range values {
				into[name+".mean"] += value / float64(len(values))
			}
			for ending, percent := range map[string]int{".p50": 50, ".p95": 95, ".p99": 99, ".max": 100} {
				into[name+ending] = values[(percent*len(values)+99)/100-1]
			}
		}
		describe(shown, values)
		describe(judged, append(values, slices.Repeat([]float64{math.Inf(1)}, len(jobs)-done)...))
	}
	return shown, judged
}

func TestAReplayIsTheExactFirstComeRecursion(t *testing.T) {
	targets := []string{
		"wait.p99<100", "wait.p50<=0", "response.p95<900", "wait.mean<20", "waited<10%", "wait.max<300", "response.p99<5",
		"utilisation<20%", "utilisation>10%", "queue<0.5", "rejected<2%", "duration<9s", "throughput>15/s",
	}
	for seed := range uint64(52) {
		random := rand.New(rand.NewPCG(seed, 0))
		jobs := bursty(random, 50+random.IntN(150))
		plan := Plan{Targets: []string{targets[int(seed)%len(targets)]}, Workers: "1,2,3,5,8,13,40"}
		if random.IntN(2) == 0 {
			plan.Targets = append(plan.Targets, targets[random.IntN(len(targets))])
		}
		if random.IntN(2) == 0 {
			plan.Queue = new(random.IntN(12))
		}
		if random.IntN(4) == 0 {
			plan.Timeout = time.Duration(100+random.IntN(900)) * time.Millisecond
		}
		meets := func(workers int) bool {
			_, judged := recursion(jobs, workers, plan)
			return !slices.ContainsFunc(plan.Targets, func(text string) bool {
				target, _ := capacity.ParseTarget(text)
				return !target.Holds(judged[target.Figure])
			})
		}
		report := answer(t, logOf(t, jobs, false), plan)
		for _, p := range report.Points {
			shown, _ := recursion(jobs, p.Workers, plan)
			for name, want := range shown {
				if got := p.Figures[name]; math.Abs(got-want) > 1e-9*want {
					t.Fatalf("seed %d, %d workers: %s is %v, want %v", seed, p.Workers, name, got, want)
				}
			}
			if (p.Target == capacity.Meets) != meets(p.Workers) {
				t.Fatalf("seed %d, %d workers: %s %v", seed, p.Workers, p.Target, plan.Targets)
			}
		}
		want, got := 0, 0
		for workers := 1; workers <= 2*len(jobs) && want == 0; workers++ {
			if meets(workers) {
				want = workers
			}
		}
		if report.Workers != nil {
			got = *report.Workers
		}
		if got != want || report.Answers[0].Untried != nil {
			t.Errorf("seed %d, %v: got %d workers, want %d: %s", seed, plan.Targets, got, want, report.Answers[0].Message)
		}
	}
}

func TestASmallerPoolThatRejectsLessIsFound(t *testing.T) {
	// One worker rejects the long jobs, and so has time for the short ones. Two workers get one each.
	jobs := []job{{0, 10}, {0, 10}, {1, 999}, {10, 1}, {11, 999}, {30, 1}, {31, 1}, {32, 1}, {33, 1}, {34, 1}, {35, 1}}
	report := answer(t, logOf(t, jobs, false), Plan{Targets: []string{"rejected<30%"}, Queue: new(1)})
	if *report.Workers != 1 || report.Points[1].Workers != 2 || report.Points[1].Target != capacity.Misses {
		t.Errorf("got %d workers, and %+v", *report.Workers, report.Points[1])
	}
}

func TestBurstsNeedMoreThanPoissonClaims(t *testing.T) {
	var jobs []job
	for i := range 3000 {
		jobs = append(jobs, job{i/100*60_000 + i%100, 1000}) // a hundred at the start of each minute
	}
	a := answer(t, logOf(t, jobs, false), Plan{Targets: []string{"wait.p99<1s"}}).Answers[0]
	// With 50 workers the second half waits 950 ms. At 1.7 erlangs, four would do.
	if *a.Workers != 50 || a.Poisson != 4 || a.Peak != 100 || *a.Worst != (Spell{From: 50, To: 99, Requests: 50, Wait: 950}) {
		t.Errorf("got %d workers: %+v, %+v", *a.Workers, a, a.Worst)
	}
}

// An access log has whole seconds, is stamped at the end, and counts the queue as work.
func TestAnAccessLogPredictsOtherSizes(t *testing.T) {
	for phase := 0; phase < 1000; phase += 250 {
		random := rand.New(rand.NewPCG(uint64(phase), 0))
		var jobs []job
		for at := 0.0; at < 45; at += random.ExpFloat64() / map[bool]float64{true: 120, false: 10}[int(at)%15 < 5] {
			jobs = append(jobs, job{int(1000*at) + phase, 50 + random.IntN(101)})
		}
		for _, sizes := range [][2]int{{32, 9}, {32, 6}, {9, 6}, {6, 9}} {
			var ends []job
			free := make([]int, sizes[0])
			for _, j := range jobs {
				free[0] = max(j.at, free[0]) + j.took
				ends = append(ends, job{free[0], free[0] - j.at})
				slices.Sort(free)
			}
			slices.SortStableFunc(ends, func(a, b job) int { return a.at - b.at })
			var text strings.Builder
			for _, end := range ends {
				fmt.Fprintf(&text, "::1 - - [%s] \"GET / HTTP/1.1\" 200 5 \"-\" \"-\" %.3f\n",
					time.Unix(1773478800+int64(end.at/1000), 0).UTC().Format("02/Jan/2006:15:04:05 -0700"), float64(end.took)/1000)
			}
			report := answer(t, read(t, traffic.Options{HadWorkers: sizes[0]}, text.String()), Plan{Workers: fmt.Sprint(sizes[1]), Targets: []string{"duration<1h"}})
			got := report.Points[slices.IndexFunc(report.Points, func(p Point) bool { return p.Workers == sizes[1] })].Figures["response.p95"]
			truth, _ := recursion(jobs, sizes[1], Plan{})
			if want := truth["response.p95"]; math.Abs(got-want) > 0.1*want {
				t.Errorf("bursts from %d ms, sizes %v: p95 is %.0f, want %.0f", phase, sizes, got, want)
			}
		}
	}
}

func TestTheAnswerNamesWhatWholeSecondsMayHide(t *testing.T) {
	// Sixty come at once, three times. Their ends fall into one second, or into two.
	var text strings.Builder
	for _, at := range []int{100, 3780, 7400} {
		for i := range 60 {
			fmt.Fprintf(&text, "::1 - - [%s] \"GET / HTTP/1.1\" 200 5 \"-\" \"-\" %.3f\n",
				time.Unix(1773478800+int64((at+200+i)/1000), 0).UTC().Format("02/Jan/2006:15:04:05 -0700"), float64(200+i)/1000)
		}
	}
	a := answer(t, read(t, traffic.Options{}, text.String()), Plan{Targets: []string{"wait.max<=0"}}).Answers[0]
	if *a.Workers >= 60 || !strings.HasSuffix(a.Message, "would take up to 60 workers") {
		t.Error(a.Message)
	}
}

func TestScaleMakesEveryBurstLarger(t *testing.T) {
	jobs := append(slices.Repeat([]job{{0, 100}}, 41), job{100_000, 100})
	report := answer(t, logOf(t, jobs, false), Plan{Targets: []string{"wait.max<=0"}, Scales: "1,2,0.5,1.5"})
	for i, want := range []int{41, 81, 21, 61} {
		if a := report.Answers[i]; *a.Workers != want {
			t.Errorf("%s; want %d", a.Message, want)
		}
	}
}

func TestABatchIsSizedByItsDuration(t *testing.T) {
	log := logOf(t, append(slices.Repeat([]job{{0, 1000}}, 12), job{5, 4000}), true)
	for target, want := range map[string]string{
		"duration<=7s": "4 workers is the smallest", "duration<=4s": "13 workers is the smallest",
		"duration<4s": "even with a worker for every job, duration is 4s",
	} {
		if got := answer(t, log, Plan{Targets: []string{target}}).Answers[0].Message; !strings.Contains(got, want) {
			t.Errorf("%s: %s", target, got)
		}
	}
}

func TestMistakesInAPlanAreRefused(t *testing.T) {
	for want, plan := range map[string]Plan{
		"no figure":  {Targets: []string{"wiat.p99<1"}},
		"wrong unit": {Targets: []string{"wait.p99<1%"}},
		"above 0":    {Scales: "0"},
		"whole":      {Workers: "1.5"},
		"0 or more":  {Queue: new(-1)},
	} {
		if _, err := Ask(plan); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", plan, err)
		}
	}
}

func TestThePulseEndsALongReplay(t *testing.T) {
	question, _ := Ask(Plan{Scales: "1000"})
	_, err := question.Answer(logOf(t, bursty(rand.New(rand.NewPCG(1, 1)), 100), false), func() error { return context.Canceled })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
