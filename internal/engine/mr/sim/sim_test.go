package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/record"
	"github.com/hocket-dev/hocket/internal/testenv/property"
)

var lineNumbers = mr.Job{Map: func(task *mr.MapTask) error {
	return task.Records(func(line *record.Reader) error {
		return task.Emit(line.Text(), mr.AppendNumber(nil, float64(line.Line())))
	})
}}

func simulate(options Options) (pairs []string, took time.Duration, events []trace.Event, err error) {
	s, err := start(options, &mr.Journal{Write: func(event trace.Event) { events = append(events, event) }})
	for over := false; !over && err == nil; {
		over, err = s.step()
		if !over {
			s.now = s.nextEvent()
		}
	}
	results, err := s.pairs(err)
	for _, pair := range results {
		pairs = append(pairs, pair.Key+" "+string(pair.Value))
	}
	return pairs, s.now, events, err
}

func TestFaultsNeverChangeTheResultWhileOneWorkerLives(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.StringMatching(`[ab]{1,2}`), 0, 40).Draw(t, "lines")
		options := Options{
			Job: lineNumbers, Inputs: []Input{{"input", strings.Join(lines, "\n")}}, Attempts: 5, Backups: rapid.Bool().Draw(t, "backups"),
			Workers: rapid.IntRange(1, 5).Draw(t, "workers"), Reducers: rapid.IntRange(1, 4).Draw(t, "reducers"), Splits: rapid.IntRange(1, 9).Draw(t, "splits"),
		}
		survivor := rapid.IntRange(0, options.Workers-1).Draw(t, "survivor")
		for range rapid.IntRange(0, 6).Draw(t, "faults") {
			fault := Fault{
				Worker: rapid.IntRange(0, options.Workers-1).Draw(t, "worker"), At: time.Duration(rapid.IntRange(0, 90).Draw(t, "at")) * 10 * time.Millisecond,
				Slowdown: rapid.SampledFrom([]float64{0, 0, 0.5, 10}).Draw(t, "slowdown"),
			}
			if fault.Worker != survivor || fault.Slowdown > 0 {
				options.Faults = append(options.Faults, fault)
			}
		}
		places := map[string][]string{}
		for i, line := range lines {
			places[line] = append(places[line], fmt.Sprint(line, " ", i+1))
		}
		var want []string
		for _, line := range slices.Sorted(maps.Keys(places)) {
			want = append(want, places[line]...)
		}
		got, _, events, err := simulate(options)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
		busy := map[int]bool{}
		for _, event := range events {
			if event.Kind == trace.Occupy || event.Kind == trace.Vacate {
				busy[event.Lane] = !busy[event.Lane]
				if busy[event.Lane] != (event.Kind == trace.Occupy) {
					t.Fatal("a lane is out of step at", event)
				}
			}
		}
	})
}

func TestTimes(t *testing.T) {
	const ms = time.Millisecond
	for name, test := range map[string]struct {
		backups bool
		faults  []Fault
		want    time.Duration
	}{
		// Two maps of 20 + 300 ms side by side, then one reduce of 20 + 600 ms on the first worker.
		"healthy": {want: 940 * ms},
		// Its last heartbeat is at 50 ms, and the third worker starts over at 200.
		"crash": {faults: []Fault{{Worker: 1, At: 60 * ms}}, want: (200 + 320 + 620) * ms},
		"slow":  {faults: []Fault{{Worker: 1, At: 20 * ms, Slowdown: 10}}, want: (20 + 3000 + 620) * ms},
		// The first heartbeat past twice the other map's time is at 650 ms.
		"backup": {backups: true, faults: []Fault{{Worker: 1, Slowdown: 10}}, want: (650 + 320 + 620) * ms},
	} {
		_, took, _, err := simulate(Options{
			Job: lineNumbers, Inputs: []Input{{"a", "a\n"}, {"b", "b\n"}},
			Workers: 3, Reducers: 1, Splits: 1, Attempts: 2, Backups: test.backups, Faults: test.faults,
		})
		if err != nil || took != test.want {
			t.Errorf("%s took %v, want %v; %v", name, took, test.want, err)
		}
	}
}
