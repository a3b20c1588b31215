package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hocket-dev/hocket/internal/system/poll"
)

func init() {
	register("size", inTemporaryFolder(benchSize))
	register("size-loop", inTemporaryFolder(benchSizeLoop))
}

// visit is a request: when it is due, and how many milliseconds its handler waits.
type visit struct {
	due time.Duration
	ms  int
}

// bursts is 10 requests a second, but 120 for some seconds of every period. They take 100 ms on
// average, so a burst keeps 12 workers busy.
type bursts struct{ seconds, period int }

func (b bursts) visits(each func(visit) bool) {
	random := rand.New(rand.NewPCG(1, 1))
	for at := 0.0; each(visit{time.Duration(at * 1e9), 50 + random.IntN(101)}); {
		rate := 10.0
		if second := int(at) % b.period; second >= 2 && second < 2+b.seconds {
			rate = 120
		}
		at += random.ExpFloat64() / rate
	}
}

var shortBursts, longBursts = bursts{3, 10}, bursts{5, 15}

func writeLog(path string, rows int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, isCSV := bufio.NewWriter(file), filepath.Ext(path) == ".csv"
	opening := time.Date(2026, time.March, 14, 0, 0, 0, 0, time.UTC)
	if isCSV {
		fmt.Fprintln(out, "time,path,ms")
	}
	for v := range longBursts.visits {
		rows--
		if rows < 0 {
			break
		}
		switch at := opening.Add(v.due); {
		case isCSV:
			fmt.Fprintf(out, "%s,/shop/cart,%d\n", at.Format("2006-01-02T15:04:05.000Z"), v.ms)
		case filepath.Base(path) == "haproxy.log":
			const line = `%s lb haproxy[9]: 10.0.0.1:4001 [%s] web shop/s1 0/0/0/%d/%[3]d 200 512 - - ---- 3/2/0/0/0 0/0 "GET /shop/cart HTTP/1.1"`
			fmt.Fprintf(out, line+"\n", at.Format(time.Stamp), at.Format("02/Jan/2006:15:04:05.000"), v.ms)
		default:
			const request = `"GET /shop/cart HTTP/1.1" 200 512 "-" "Mozilla/5.0 (X11; Linux x86_64)"`
			fmt.Fprintf(out, "10.0.0.1 - - [%s] %s 0.%03d\n", at.Format("02/Jan/2006:15:04:05 -0700"), request, v.ms)
		}
	}
	return errors.Join(out.Flush(), file.Close())
}

// benchSize times the answer for a million rows, and for ten million.
func benchSize(r *report, folder string) error {
	for name, flags := range map[string]string{"jobs.csv": "--at time --took ms --unit ms", "access.log": "", "haproxy.log": ""} {
		var seconds, megabytes [2]float64
		for i, rows := range []int{1_000_000, 10_000_000} {
			path := filepath.Join(folder, name)
			if err := writeLog(path, rows); err != nil {
				return err
			}
			times, err := medians([]int{3, 1}[i], func() error {
				args := append([]string{"size", path, "--target", "wait.p99<200ms"}, strings.Fields(flags)...)
				command, peak := measured(inRepo("bin/hocket"), args...)
				output, err := command.CombinedOutput()
				if err != nil {
					return fmt.Errorf("%w: %s", err, output)
				}
				megabytes[i] = max(megabytes[i], peak())
				return nil
			})
			if err := errors.Join(err, os.Remove(path)); err != nil {
				return err
			}
			seconds[i] = times[0]
		}
		r.atMost(name+", a million rows: time", seconds[0], 5, "s")
		r.atMost(name+", a million rows: peak memory", megabytes[0], 300, "MB")
		r.atMost(name+", time for ten times the rows", seconds[1]/seconds[0], 12, "×")
		r.note(name+", ten million rows: peak memory", megabytes[1], "MB")
	}
	return nil
}

const sleepingHandler = `import { sleep } from "hocket";
export function* handle(request) { yield* sleep(Number(request.query.ms)); return "done"; }`

// benchSizeLoop serves a bursty load, predicts from the server's own access log how two smaller pools
// would fare, and serves the same load with those. The servers mostly sleep, so they run side by side.
func benchSizeLoop(r *report, folder string) error {
	handler := filepath.Join(folder, "sleep.js")
	if err := os.WriteFile(handler, []byte(sleepingHandler), 0o600); err != nil {
		return err
	}
	const ample, tight, tighter = 32, 9, 6
	loads, sizes := []bursts{longBursts, shortBursts}, []int{ample, tight, tighter}
	logOf := func(load bursts, workers int) string {
		return filepath.Join(folder, fmt.Sprintf("%d-%d.log", load.seconds, workers))
	}
	p95, errs := make([]float64, len(loads)*len(sizes)), make([]error, len(loads)*len(sizes))
	var servers sync.WaitGroup
	for i := range p95 {
		load, workers := loads[i/len(sizes)], sizes[i%len(sizes)]
		server, err := hocketServer("hocket", handler, "--workers", strconv.Itoa(workers), "--access-log", logOf(load, workers)).start()
		errs[i] = err
		if err != nil {
			break
		}
		servers.Go(func() {
			p95[i], errs[i] = sendVisits(server.address, load)
			// A server that is asked to stop writes out the rest of its log.
			errs[i] = errors.Join(errs[i], server.process.Process.Signal(syscall.SIGTERM), server.process.Wait())
		})
	}
	servers.Wait()
	if err := errors.Join(errs...); err != nil {
		return err
	}
	for i, load := range loads {
		for _, c := range [][2]int{{ample, tight}, {ample, tighter}, {tight, tighter}, {tighter, tight}} {
			logged, served := c[0], c[1]
			predicted, err := predictP95(logOf(load, logged), logged, served)
			if err != nil {
				return err
			}
			truth := p95[i*len(sizes)+slices.Index(sizes, served)]
			label := fmt.Sprintf("%d s bursts, %d workers from %d: p95 of %.0f ms, predicted %.0f; off by",
				load.seconds, served, logged, truth, predicted)
			r.atMost(label, 100*math.Abs(predicted-truth)/truth, 10, "%")
		}
	}
	return nil
}

func predictP95(log string, logged, workers int) (float64, error) {
	output, err := exec.Command(inRepo("bin/hocket"), "size", log, "--had-workers", strconv.Itoa(logged),
		"--workers", strconv.Itoa(workers), "--json").Output()
	var result struct {
		Points []struct {
			Workers int
			Figures map[string]float64
		}
	}
	if err := cmp.Or(err, json.Unmarshal(output, &result)); err != nil {
		return 0, err
	}
	for _, point := range result.Points {
		if point.Workers == workers {
			return point.Figures["response.p95"], nil
		}
	}
	return 0, fmt.Errorf("hocket size gave no point for %d workers", workers)
}

// sendVisits sends each request of 45 s when it is due, and gives the p95 of the milliseconds from then on.
func sendVisits(address string, load bursts) (float64, error) {
	var visits []visit
	for v := range load.visits {
		if v.due > 45*time.Second {
			break
		}
		visits = append(visits, v)
	}
	client := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}, Timeout: time.Minute}
	defer client.CloseIdleConnections()
	times, errs := make([]float64, len(visits)), make([]error, len(visits))
	var requests sync.WaitGroup
	start := time.Now()
	for i, v := range visits {
		due := start.Add(v.due)
		release := poll.Punctual(due)
		time.Sleep(time.Until(due))
		release()
		requests.Go(func() {
			response, err := client.Get(fmt.Sprintf("http://%s/?ms=%d", address, v.ms))
			errs[i] = err
			if err == nil {
				response.Body.Close()
				if response.StatusCode != http.StatusOK {
					errs[i] = errors.New(response.Status)
				}
			}
			times[i] = time.Since(due).Seconds() * 1000
		})
	}
	requests.Wait()
	return quantile(times, 0.95), cmp.Or(errs...)
}
