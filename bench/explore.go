package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

func init() { register("explore", exploreSuite) }

// searched has far more schedules than a search of this length covers.
const (
	searched = `let total = 0;
		function* add() { for (let i = 0; i < 3; i++) { const seen = total; yield; total = seen + 1; yield; } }
		task(add); task(add); task(add);`
	searchTime = 700 * time.Millisecond
)

func exploreSuite(r *report) error {
	for _, name := range []string{"plain-variable-race", "philosophers", "notify-one", "rare-order"} {
		times, err := medians(3, func() error {
			err := exec.Command(inRepo("bin/hocket"), "explore", inRepo("cmd/hocket/testdata/cases/"+name+".js")).Run()
			if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
				return fmt.Errorf("no bug found in %s: %w", name, err)
			}
			return nil
		})
		if err != nil {
			return err
		}
		r.atMost("find, shrink and tell the bug in "+name, times[0], 1, "s")
	}
	for _, name := range []string{"own-keys", "service-lock"} {
		times, err := medians(3, func() error {
			return exec.Command(inRepo("bin/hocket"), "explore", inRepo("cmd/hocket/testdata/cases/"+name+".mjs")).Run()
		})
		if err != nil {
			return err
		}
		r.atMost("a pass by reduction for "+name, times[0], 10, "s")
	}
	if err := exploreCounts(r); err != nil {
		return err
	}
	return exploreRates(r)
}

// exploreCounts sets the schedules of a reduced search beside the number of classes, which is the optimum.
func exploreCounts(r *report) error {
	for _, c := range []struct {
		name       string
		n, classes int
	}{{"joins", 10, 1}, {"pipe", 10, 1}, {"locks", 5, 120}, {"readers", 13, 8192}, {"lastzero", 10, 3328}} {
		source, err := os.ReadFile(inRepo("internal/engine/search/testdata/classes/" + c.name + ".js"))
		if err != nil {
			return err
		}
		program, err := session.Compile(c.name+".js", source, compile.Options{})
		if err != nil {
			return err
		}
		options := taskfile.Options{Params: map[string]any{"N": float64(c.n)}}
		found, _ := program.Explore(context.Background(), options, search.Options{Reduce: true, Budget: time.Minute})
		if found.Verdict != search.Pass {
			return fmt.Errorf("%s: %s", c.name, found.Message)
		}
		r.atMost(fmt.Sprintf("--dpor on %s of %d, against its classes", c.name, c.n), float64(found.Schedules), float64(c.classes), "schedules")
	}
	return nil
}

func exploreRates(r *report) error {
	program, err := session.Compile("add.js", []byte(`import { task, outcome } from "hocket"; outcome(() => total);`+searched), compile.Options{})
	if err != nil {
		return err
	}
	bare := goja.MustCompile("add.js", "(function (task) {"+searched+"})", true)
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // as `hocket explore` does, and for the peer too
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	searchRate := func(cores int) float64 {
		runtime.GOMAXPROCS(cores)
		runtime.GC()
		found, _ := program.Explore(context.Background(), taskfile.Options{}, search.Options{Budget: searchTime, Workers: cores, Enumerate: true})
		return float64(found.Schedules) / searchTime.Seconds()
	}
	var reruns, one, two []float64
	for range 5 {
		runtime.GOMAXPROCS(1)
		runtime.GC()
		count := 0
		for began := time.Now(); time.Since(began) < searchTime; count++ {
			if err := runBare(bare); err != nil {
				return err
			}
		}
		reruns, one, two = append(reruns, float64(count)/searchTime.Seconds()), append(one, searchRate(1)), append(two, searchRate(2))
	}
	r.note("bare goja rerunning a program of 21 turns, on one core", median(reruns), "/s")
	r.note("schedules searched on one core", median(one), "/s")
	r.atLeast("schedules searched on one core, against bare goja", median(one)/median(reruns), 0.8, "×")
	r.atLeast("schedules searched on two cores, against one", median(two)/median(one), 1.6, "×")
	return nil
}
