package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

func init() { register("sweep", inTemporaryFolder(benchSweep)) }

// erlangQueue is an M/M/c queue at 10 erlangs.
const erlangQueue = `import { loadTest, param, random, sleep, task } from "hocket";
const setting = { perSecond: 100, workers: param("workers", 12), count: param("jobs", 20000) };
task(() => loadTest(() => sleep(random.exp(100)), setting));
`

var erlangC = map[float64]float64{11: 0.6821, 12: 0.4494, 13: 0.2853, 14: 0.1741}

// benchSweep holds 10 seeds of 20,000 requests against Erlang C, then measures `hocket run` on the
// same load test, with no trace.
func benchSweep(r *report, folder string) error {
	file := filepath.Join(folder, "queue.ts")
	if err := os.WriteFile(file, []byte(erlangQueue), 0o600); err != nil {
		return err
	}
	if err := benchErlangC(r, file); err != nil {
		return err
	}
	var peaks []float64
	for _, jobs := range []int{100_000, 1_000_000} {
		command, peak := measured(inRepo("bin/hocket"), "run", file, "--param", fmt.Sprint("jobs=", jobs))
		start := time.Now()
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		peaks = append(peaks, peak())
		r.note(fmt.Sprintf("%d simulated requests: speed", jobs), float64(jobs)/time.Since(start).Seconds(), "/s")
		r.note(fmt.Sprintf("%d simulated requests: peak memory", jobs), peaks[len(peaks)-1], "MB")
	}
	r.atMost("peak memory for ten times the requests", peaks[1]/peaks[0], 1.5, "×")
	return nil
}

func benchErlangC(r *report, file string) error {
	output, err := exec.Command(inRepo("bin/hocket"), "sweep", file, "--param", "workers=11..14", "--seeds", "10", "--json").Output()
	if err != nil {
		return err
	}
	var sweep struct {
		Points []struct {
			Params  struct{ Workers float64 }
			Figures map[string]struct{ Value, Low, High float64 }
		}
	}
	if err := json.Unmarshal(output, &sweep); err != nil {
		return err
	}
	for _, point := range sweep.Points {
		waited, want := point.Figures["waited"], erlangC[point.Params.Workers]
		what := fmt.Sprintf("%v workers: %.4f wait (%.4f to %.4f), off Erlang C by", point.Params.Workers, waited.Value, waited.Low, waited.High)
		r.atMost(what, math.Abs(waited.Value-want), 0.02, "")
	}
	return nil
}
