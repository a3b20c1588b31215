package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hocket-dev/hocket/internal/system/poll"
)

func init() { register("serve-predict", benchPrediction) }

// waitingHandler is both the real server and its model. Eight workers serve 400 requests a second.
const waitingHandler = `import { loadTest, param, sleep, task } from "hocket";
const perSecond = param("perSecond", 200);
export function* handle() { yield* sleep(20); }
task(function* () {
  console.log(JSON.stringify(yield* loadTest(handle, { perSecond, count: 100000 })));
});`

type forecast struct {
	Throughput float64
	Response   struct{ P95 float64 }
}

func benchPrediction(r *report) error {
	return inFolder(map[string]string{"wait.js": waitingHandler}, func(folder string) error {
		file := filepath.Join(folder, "wait.js")
		server, err := hocketServer("hocket", file).start()
		if err != nil {
			return err
		}
		defer server.stop()
		// The loads take turns, so that a slow moment of the machine spoils a round and not a load.
		const rounds, span = 5, 8 * time.Second
		trials := []*loadTrial{{percent: 50}, {percent: 80}}
		for range rounds {
			for _, trial := range trials {
				measured, late, err := openLoop(server.address, trial.perSecond(), span)
				if err != nil {
					return err
				}
				trial.rates, trial.tails = append(trial.rates, measured.Throughput), append(trial.tails, measured.Response.P95)
				trial.lateness = append(trial.lateness, late)
			}
		}
		return errors.Join(trials[0].judge(r, file), trials[1].judge(r, file))
	})
}

// loadTrial is what each round measured at one load.
type loadTrial struct {
	percent                int
	rates, tails, lateness []float64
}

func (t *loadTrial) perSecond() float64 { return float64(400 * t.percent / 100) }

// judge compares the median round with what the file's loadTest predicts.
func (t *loadTrial) judge(r *report, file string) error {
	var predicted forecast
	output, err := exec.Command(inRepo("bin/hocket"), "run", file, "--param", fmt.Sprint("perSecond=", t.perSecond())).Output()
	if err := errors.Join(err, json.Unmarshal(output, &predicted)); err != nil {
		return err
	}
	compare := func(what string, predicted, measured float64) {
		label := fmt.Sprintf("%d%% load, %s: predicted %.1f, measured %.1f; off by", t.percent, what, predicted, measured)
		r.atMost(label, 100*math.Abs(predicted-measured)/measured, 15, "%")
	}
	compare("req/s", predicted.Throughput, median(t.rates))
	compare("p95 ms", predicted.Response.P95, median(t.tails))
	r.note(fmt.Sprintf("%d%% load, p95 of the worst round", t.percent), slices.Max(t.tails), "ms")
	r.note(fmt.Sprintf("%d%% load, p99 of the generator's own lateness, worst round", t.percent), slices.Max(t.lateness), "ms")
	return nil
}

// openLoop sends requests at Poisson arrivals, whether or not earlier ones have been answered. Each
// is timed from when it was due, so a late generator cannot hide a slow server. late is the p99
// of that lateness in milliseconds, which tells how quiet the machine was.
func openLoop(address string, perSecond float64, span time.Duration) (result forecast, late float64, err error) {
	client := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}, Timeout: span}
	defer client.CloseIdleConnections()
	var mu sync.Mutex
	var times, delays []float64
	var requests sync.WaitGroup
	start := time.Now()
	for due := start; due.Sub(start) < span; due = due.Add(time.Duration(rand.ExpFloat64() / perSecond * 1e9)) {
		release := poll.Punctual(due)
		time.Sleep(time.Until(due))
		release()
		delays = append(delays, time.Since(due).Seconds()*1000)
		requests.Go(func() {
			response, failure := client.Get("http://" + address)
			if failure == nil {
				response.Body.Close()
				if response.StatusCode != http.StatusOK {
					failure = errors.New(response.Status)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			times, err = append(times, time.Since(due).Seconds()*1000), cmp.Or(err, failure)
		})
	}
	requests.Wait()
	result.Throughput, result.Response.P95 = float64(len(times))/time.Since(start).Seconds(), quantile(times, 0.95)
	return result, quantile(delays, 0.99), err
}
