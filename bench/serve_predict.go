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
	"sync"
	"time"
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
		for _, percent := range []int{50, 80} {
			perSecond := 400 * percent / 100
			var predicted forecast
			output, err := exec.Command(inRepo("bin/hocket"), "run", file, "--param", fmt.Sprint("perSecond=", perSecond)).Output()
			if err := errors.Join(err, json.Unmarshal(output, &predicted)); err != nil {
				return err
			}
			measured, err := openLoop(server.address, float64(perSecond), 20*time.Second)
			if err != nil {
				return err
			}
			compare := func(what string, predicted, measured float64) {
				label := fmt.Sprintf("%d%% load, %s: predicted %.1f, measured %.1f; off by", percent, what, predicted, measured)
				r.atMost(label, 100*math.Abs(predicted-measured)/measured, 15, "%")
			}
			compare("req/s", predicted.Throughput, measured.Throughput)
			compare("p95 ms", predicted.Response.P95, measured.Response.P95)
		}
		return nil
	})
}

// openLoop sends requests at Poisson arrivals, whether or not earlier ones have been answered. Each
// is timed from when it was due, so a late generator cannot hide a slow server.
func openLoop(address string, perSecond float64, span time.Duration) (result forecast, err error) {
	client := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}, Timeout: span}
	defer client.CloseIdleConnections()
	var mu sync.Mutex
	var times []float64
	var requests sync.WaitGroup
	start := time.Now()
	for due := start; due.Sub(start) < span; due = due.Add(time.Duration(rand.ExpFloat64() / perSecond * 1e9)) {
		time.Sleep(time.Until(due))
		requests.Go(func() {
			response, failure := client.Get("http://" + address)
			if failure == nil {
				if response.Body.Close(); response.StatusCode != http.StatusOK {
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
	return result, err
}
