package cluster

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
	"github.com/hocket-dev/hocket/internal/parallel"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// echoing stands in for a shell. It prints the command, and fails those that start with "fail".
func echoing(string, ...string) parallel.Executor {
	return func(_ context.Context, job parallel.Job, _ int, out, _ io.Writer) (outcome parallel.Outcome, err error) {
		if strings.HasPrefix(job.Command, "fail") {
			outcome.Code = 1
		}
		_, err = fmt.Fprintln(out, job.Command)
		return outcome, err
	}
}

func workOf(commands ...string) parallel.Work {
	return parallel.Work{Jobs: func(yield func(parallel.Job, error) bool) {
		for i, command := range commands {
			if !yield(parallel.Job{Seq: i + 1, Command: command}, nil) {
				return
			}
		}
	}}
}

// The scenarios that need real processes, and PostgreSQL, are in cmd/hocket.
func TestARunsLife(t *testing.T) {
	ctx, say := t.Context(), func(line string) { t.Log(line) }
	b := must(broker.Open(ctx, must(broker.ParseURL("sqlite:"+filepath.Join(t.TempDir(), "jobs.db"))), say))
	defer b.Close()
	client := Client{Broker: b, Slots: 2, Say: say, Local: echoing}
	big := strings.Repeat("x", mostInline+1)
	id := must(client.Detach(ctx, workOf("one", "fail", big), parallel.Options{Attempts: 2, KeepOrder: true})).ID
	run := func() broker.Run { return must(b.Run(ctx, id)) }
	expect := func(state string, done, failed int) {
		t.Helper()
		if got := must(Describe(ctx, b, run())); got.State != state || got.Done != done || got.Failed != failed {
			t.Fatalf("the run is %+v, want %s with %d done and %d failed", got, state, done, failed)
		}
	}
	expect("waiting", 0, 0)
	if _, err := PruneRuns(ctx, b, []broker.Run{run()}); err == nil {
		t.Error("an open run was pruned")
	}

	var out bytes.Buffer
	status := must(client.Follow(ctx, run(), parallel.Options{Stdout: &out, Stderr: io.Discard}))
	if want := "one\nfail\n" + big + "\n"; status != 1 || out.String() != want {
		t.Errorf("following gave status %d and %.100q", status, out.String())
	}
	expect("failed", 2, 1)
	if attempts := len(must(b.History(ctx, id, 0))); attempts != 4 {
		t.Errorf("there were %d attempts, want one more than jobs", attempts)
	}

	if retried := must(Retry(ctx, b, run())); retried != 1 {
		t.Errorf("%d jobs were retried", retried)
	}
	expect("waiting", 2, 0)
	must(Cancel(ctx, b, run()))
	expect("cancelled", 2, 0)
	must(PruneRuns(ctx, b, []broker.Run{run()}))
	if left := must(Latest(ctx, b, 10)); len(left) > 0 {
		t.Errorf("pruning left %+v", left)
	}
}

func TestAPayloadLeavesItsRowOnlyWhenItIsTooBig(t *testing.T) {
	store := new(broker.Broker).Blobs(broker.Run{Folder: t.TempDir()})
	for _, size := range []int{0, 1, mostInline, mostInline + 1, 10 * mostInline} {
		text := strings.Repeat("abc", size)[:size]
		writer := payloadWriter{ctx: t.Context(), store: store, name: "blob"}
		must(io.WriteString(&writer, text[:size/2]))
		must(io.WriteString(&writer, text[size/2:]))
		stored := must(writer.finish())
		var back strings.Builder
		err := stored.copyTo(t.Context(), store, &back)
		if err != nil || back.String() != text || (stored.Blob != "") != (size > mostInline) {
			t.Errorf("%d bytes came back as %d from the blob %q: %v", size, back.Len(), stored.Blob, err)
		}
	}
}

func TestTheLowestFreeSlotIsTaken(t *testing.T) {
	var s slots
	taken := []int{s.take(), s.take(), s.take()}
	s.free(2)
	taken = append(taken, s.take(), s.take())
	if fmt.Sprint(taken) != "[1 2 3 2 4]" || s.count() != 4 {
		t.Errorf("the slots were %v, and %d are busy", taken, s.count())
	}
}

func TestATaskIsFoundFromItsNumber(t *testing.T) {
	for _, task := range []tracker.Task{{Phase: tracker.Map}, {Phase: tracker.Map, Index: 9}, {Phase: tracker.Reduce}} {
		if got := taskOf(seqOf(task)); got != task {
			t.Errorf("%v came back as %v", task, got)
		}
	}
}

func TestATraceReusesALaneOnceItIsFree(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	spans := []span{
		{worker: "1@a", name: "third", started: at(2), ended: at(3)},
		{worker: "1@a", name: "first", started: at(0), ended: at(2)},
		{worker: "1@a", name: "second", started: at(1), ended: at(4)},
	}
	lanes := map[string]int{}
	for _, event := range layOut(spans, at(0)) {
		if event.Kind == trace.Occupy {
			lanes[event.Name] = event.Lane
		}
	}
	if got := fmt.Sprint(lanes); got != "map[first:1 second:2 third:1]" {
		t.Errorf("the lanes are %s", got)
	}
}

func TestABatchIsBoundedByRowsAndBytes(t *testing.T) {
	for size, want := range map[int]int{1: mostInBatch, fullBatch / 4: 4, 2 * fullBatch: 1} {
		more := make(chan int, 2*mostInBatch)
		for len(more) < cap(more) {
			more <- size
		}
		if got := len(withWaiting(size, more, func(size int) int { return size })); got != want {
			t.Errorf("a batch has %d rows of %d bytes, want %d", got, size, want)
		}
	}
}

func TestJobsAreNamedInASentence(t *testing.T) {
	for want, seqs := range map[string][]int{
		"job 3": {3}, "jobs 3 and 4": {3, 4}, "jobs 1, 2 and 7": {1, 2, 7},
		"jobs " + strings.Repeat("0, ", 19) + "0 and 5 more": make([]int, 25),
	} {
		if got := nameJobs(seqs); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
