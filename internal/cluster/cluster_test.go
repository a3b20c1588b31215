package cluster

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/manage"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/parallel"
	"github.com/hocket-dev/hocket/internal/system/proc"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// echoing stands in for a shell. It prints the command, and fails those that start with "fail".
func echoing(string, proc.TermSeq, ...string) parallel.Executor {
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
	big := strings.Repeat("x", message.MostInline+1)
	id := must(client.Detach(ctx, workOf("one", "fail", big), parallel.Options{Attempts: 2, KeepOrder: true})).ID
	run := func() broker.Run { return must(b.Run(ctx, id)) }
	expect := func(state string, done, failed int) {
		t.Helper()
		if got := must(manage.Describe(ctx, b, run())); got.State != state || got.Done != done || got.Failed != failed {
			t.Fatalf("the run is %+v, want %s with %d done and %d failed", got, state, done, failed)
		}
	}
	expect("waiting", 0, 0)
	if _, err := manage.PruneRuns(ctx, b, []broker.Run{run()}); err == nil {
		t.Error("an open run was pruned")
	}

	var out bytes.Buffer
	status := must(client.Follow(ctx, run(), parallel.Options{Stdout: &out, Stderr: io.Discard}))
	if want := "one\nfail\n" + big + "\n"; status != 1 || out.String() != want {
		t.Errorf("following gave status %d and %.100q", status, out.String())
	}
	expect("failed", 2, 1)
	if attempts := len(must(b.Records(ctx, id, nil, 1, 3))); attempts != 4 {
		t.Errorf("there were %d attempts, want one more than jobs", attempts)
	}

	if retried := must(manage.Retry(ctx, b, run())); retried != 1 {
		t.Errorf("%d jobs were retried", retried)
	}
	expect("waiting", 2, 0)
	must(manage.Cancel(ctx, b, run()))
	expect("cancelled", 2, 0)
	must(manage.PruneRuns(ctx, b, []broker.Run{run()}))
	if left := must(manage.Latest(ctx, b, 10)); len(left) > 0 {
		t.Errorf("pruning left %+v", left)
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
