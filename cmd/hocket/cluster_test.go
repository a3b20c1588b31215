package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/testenv"
)

var everydayScenarios = rigGroup{1, []rigScenario{
	{"commands give what they give locally", commandsAsLocally},
	{"map and reduce give what they give locally", mapReduceAsLocally},
	{"variables and delays reach the workers", variablesAndDelays},
	{"a worker that joins late gets tasks, and backs one up", lateWorker},
	{"several processes start at once", firstUse},
	{"workers drain", drainingWorkers},
	{"a detached run is managed", detachedRun},
	{"an interrupted submitter cancels its own run alone", interruptedSubmitter},
	{"a long queue is cancelled in steps", longQueue},
	{"a failed map is retried", failedMapReduce},
	{"a run's data is limited, unless it has a folder", fullRun},
	{"a run keeps to its limit on all workers together", limitedRun},
	{"a small run passes a big one", smallRunPasses},
	{"running, failed and cancelled jobs are shown", shownRun},
	{"what a worker lacks is said", lackingWorker},
	{"single jobs are retried", singleRetries},
	{"a job gets the time that --termseq gives it", patientStop},
	{"schema 3 opens and a newer one does not", func(r *rig) { storedSchema(r, "schema3") }},
}}

// olderSchemas are for the databases that were brokers then.
var olderSchemas = []rigScenario{
	{"a migration that is killed is finished by others", killedMigration},
	{"schema 1 opens", func(r *rig) { storedSchema(r, "schema1") }},
	{"schema 2 opens", func(r *rig) { storedSchema(r, "schema2") }},
	{"work that was running under the first schema goes on", storedRunningWork},
}

// ownScenarios has what only some kinds of broker can play.
var ownScenarios = map[string]rigGroup{
	"sqlite": {1, append([]rigScenario{{"the files are private unless shared on purpose", privateFiles}}, olderSchemas...)},
	"postgres": {1, append([]rigScenario{
		{"the manual's reader can watch and run nothing", manualsRoles},
		{"a schema is found through PgBouncer", pooledSchema},
	}, olderSchemas...)},
	"mariadb": {1, []rigScenario{{"the manual's reader can watch and run nothing", manualsUsers}}},
	"mysql":   {1, []rigScenario{{"the manual's reader can watch and run nothing", manualsUsers}}},
}

func commandsAsLocally(r *rig) {
	r.write("numbers", numberLines(60_000))
	r.worker(1)
	for _, args := range [][]string{
		{"-v", "--tagstring", "{%}:{}", "echo {}; echo $PWD >&2; exit {}", ":::", "0", "1", "0", "2"},
		{"-k", "--pipe", "--block", "300k", "-a", "numbers", "tee /dev/stderr"},
		{"-k", `printf '%s\0\377' {}`, ":::", "caf\xe9", "a b'\"$x"},
		{"--halt", "now,fail=1", "echo {}; exit {}", ":::", "0", "3", "0", "4"},
		{"--retries", "3", "--timeout", "1m", "echo {}; {}", ":::", "exit 5", "true"},
		{"--timeout", "200ms", "sleep", ":::", "60"},
	} {
		want := r.locally(slices.Concat([]string{"parallel", "-j1"}, args)...)
		if got := r.hocket("parallel", slices.Concat([]string{"--remote-only"}, args)...).wait(); got != want {
			r.Errorf("%q gave %.400v, want %.400v", args, got, want)
		}
	}
	if attempts := r.number("SELECT count(*) FROM hocket_attempt WHERE run = 5"); attempts != 4 {
		r.Errorf("--retries 3 made %d attempts, want 3 and 1", attempts)
	}
	r.hocket("parallel", "--joblog", "log", "echo", ":::", "1").expect(0, "1\n")
	r.hocket("parallel", "--joblog", "log", "--resume", "echo", ":::", "1", "2").expect(0, "2\n")
	if log := r.read("log"); strings.Count(log, "\techo ") != 2 || r.number("SELECT jobs FROM hocket_run WHERE id = 8") != 1 {
		r.Errorf("a resumed job was submitted, or the log is wrong:\n%s", log)
	}
}

func variablesAndDelays(r *rig) {
	submitter := r.prepare("parallel", "--broker", r.url, "--remote-only", "--env", "SENT,greet", "--retries", "3", "--delay", "200ms", "greet", ":::", "you")
	submitter.Env = append(submitter.Env, "PARALLEL_SHELL=", "SENT=caf\xe9", "KEPT=secret", `BASH_FUNC_greet%%=() { echo "$SENT $1$KEPT"; false; }`)
	submitter.start().awaitSaying("waiting for a worker")
	r.await("the job is queued", func() bool { return r.number("SELECT count(*) FROM hocket_ticket") == 1 })
	if r.hasRiver() && r.number("SELECT count(*) FROM river_job WHERE scheduled_at < '1971-01-01'") != 1 {
		r.Error("the job's start depends on its submitter's clock")
	}
	r.worker(1)
	submitter.expect(1, "caf\xe9 you\n", "uses $KEPT", "add --env KEPT")
	for id, least := range map[int]int{2: 200, 3: 400} {
		micros := r.number(fmt.Sprintf("SELECT a.started - b.ended FROM hocket_attempt a, hocket_attempt b WHERE a.id = %d AND b.id = a.id - 1", id))
		if micros < (least-1)*1000 { // SQLite rounds to milliseconds
			r.Errorf("attempt %d came after %d µs, want %d ms", id, micros, least)
		}
	}
}

// The first attempt to start never ends, and holds the submitter's only slot.
func lateWorker(r *rig) {
	r.withWords()
	args := []string{"-q", "-j1", "--backups", "--split-size", "3000", "--mapper", "[ -e starts ] || { " + heldJob + "}; cat", "words.txt"}
	submitter := r.hocket("mapreduce", args...)
	_, held := r.awaitStarts(1)
	r.worker(1)
	submitter.expect(0, r.locally(append([]string{"mapreduce"}, args...)...).stdout)
	r.awaitExit(held)
}

func mapReduceAsLocally(r *rig) {
	args := r.withWords()
	want := r.locally(append([]string{"mapreduce"}, args...)...).stdout
	if !strings.Contains(want, "café\t1200\n") {
		r.Fatalf("the local run gave %q", want)
	}
	r.hocket("mapreduce", append([]string{"--trace", "trace"}, args...)...).expect(0, want)
	r.expectTrace(r.read("trace"), "ok", "map 1", "reduce 2")
	if blobs := r.number("SELECT count(DISTINCT name) FROM hocket_chunk"); blobs != 2 {
		r.Errorf("%d blobs are left, want the two parts", blobs)
	}

	// The worker comes when neither the task file nor the input is left.
	r.hocket("mapreduce", append([]string{"--detach"}, args...)...).expect(0, "2\n")
	for _, name := range []string{"words.ts", "split.ts", "words.txt"} {
		r.must(os.Remove(filepath.Join(r.dir, name)))
	}
	r.worker(2)
	r.hocket("jobs", "follow", "2").expect(0, want)
	r.hocket("jobs", "results", "2", "-o", "parts").expect(0, "")
	if parts := r.read("parts/part-00000") + r.read("parts/part-00001"); len(parts) != len(want) {
		r.Errorf("the parts hold %q", parts)
	}
}

func (r *rig) expectTrace(text, verdict string, names ...string) {
	r.Helper()
	_, events, err := trace.Read(strings.NewReader(text))
	r.must(err)
	var last trace.Event
	busy := map[[2]int]bool{}
	for event, err := range events {
		r.must(err)
		if lane := [2]int{event.Object, event.Lane}; event.Lane > 0 {
			busy[lane] = !busy[lane]
			if busy[lane] != (event.Kind == trace.Occupy) || event.At < last.At {
				r.Errorf("%+v is out of turn", event)
			}
		}
		last, names = event, slices.DeleteFunc(names, func(name string) bool { return name == event.Name })
	}
	if last.Op != verdict || len(names) > 0 || strings.Contains(text, testenv.DatabasePassword) {
		r.Errorf("the trace lacks %q or the verdict %s, or has the password:\n%s", names, verdict, text)
	}
}

func firstUse(r *rig) {
	r.unused()
	var submitters []*rigProcess
	for i := range 4 {
		submitters = append(submitters, r.hocket("parallel", "echo $PARALLEL_PID", ":::", fmt.Sprint(i)))
	}
	for i, submitter := range submitters {
		submitter.expect(0, fmt.Sprintln(submitter.Process.Pid, i))
	}
}

func (r *rig) awaitWorkerState(index int, state broker.WorkerState) {
	r.Helper()
	r.await("the worker is "+string(state), func() bool {
		return r.number(fmt.Sprintf("SELECT count(*) FROM hocket_worker WHERE id = %d AND state = '%s'", index+1, state)) == 1
	})
	if got := r.listing().Workers[index]; got.State != state || got.Heartbeat.IsZero() {
		r.Errorf("the worker is listed as %+v", got)
	}
}

func drainingWorkers(r *rig) {
	submitter := r.hocket("parallel", "--remote-only", "-k", heldJob+"echo {} $PARALLEL_PID", ":::", "1", "2").awaitSaying("waiting for a worker")
	patient := r.worker(1)
	r.awaitWorkerState(0, broker.Busy)
	patient.signal(syscall.SIGTERM)
	r.awaitWorkerState(0, broker.Draining)

	hasty := r.worker(1)
	_, job := r.awaitStarts(2)
	hasty.signal(syscall.SIGINT)
	hasty.awaitSaying("draining").signal(syscall.SIGINT)
	hasty.expect(0, "")
	r.awaitExit(job)

	r.write("go", "")
	patient.expect(0, "", "is gone, after 1 job")
	last := r.worker(1)
	submitter.expect(0, fmt.Sprintf("1 %d\n2 %d\n", patient.Process.Pid, last.Process.Pid))
	r.expectOutcomes(map[string]int{"done": 2, "returned": 1})
	r.hocket("jobs", "stop", "3").expect(0, "Asked 1 worker to exit.\n")
	last.expect(0, "")
	r.awaitWorkerState(2, broker.Gone)
}

func detachedRun(r *rig) {
	r.hocket("parallel", "--detach", "-k", ":::", "echo 1", "echo 2; test -e go", heldJob+"echo 3", "echo 4").expect(0, "1\n")
	r.worker(1)
	_, job := r.awaitStarts(1)
	r.awaitStored(2)
	r.hocket("jobs", "results", "1").expect(255, numberLines(2), "run 1 is not over")
	r.hocket("jobs", "prune", "1").expect(1, "", "hocket jobs cancel 1")
	follower := r.hocket("jobs", "follow", "1")
	r.hocket("jobs", "cancel", "1", "--json").expect(0, `{"cancelled":true,"run":1}`+"\n")
	r.awaitExit(job)
	follower.expect(255, numberLines(2), "run 1 was cancelled")
	if run := r.listing().Runs[0]; run.State != "cancelled" || run.Jobs != 4 || run.Done != 1 || run.Failed != 1 {
		r.Errorf("the run is listed as %+v", run)
	}

	r.write("go", "")
	r.hocket("jobs", "retry", "1", "--json").expect(0, `{"retried":3,"run":1}`+"\n")
	r.hocket("jobs", "follow", "1").expect(0, numberLines(4))
	r.expectOutcomes(map[string]int{"done": 4, "failed": 1, "cancelled": 1})
	var line struct {
		Job             int
		Command, Stdout string
	}
	r.must(json.NewDecoder(strings.NewReader(r.hocket("jobs", "results", "1", "--json").wait().stdout)).Decode(&line))
	if line.Job != 1 || line.Command != "echo 1" || line.Stdout != "1\n" {
		r.Errorf("the first result is %+v", line)
	}
	r.expectTrace(r.hocket("jobs", "trace", "1").wait().stdout, "ok", "echo 1", "echo 4")

	r.hocket("jobs", "prune", "--json").expect(0, `{"runs":[],"workers":[]}`+"\n")
	r.hocket("jobs", "prune", "--older-than", "0").expect(0, "Pruned 1 run and 0 workers.\n")
	for _, table := range []string{"hocket_run", "hocket_job", "hocket_attempt", "hocket_ticket", "hocket_note"} {
		if left := r.number("SELECT count(*) FROM " + table); left != 0 {
			r.Errorf("%d rows are left in %s", left, table)
		}
	}
	r.await("River has nothing left", func() bool { return !r.hasRiver() || r.number("SELECT count(*) FROM river_job") == 0 })
}

func interruptedSubmitter(r *rig) {
	r.hocket("parallel", "--detach", "echo", ":::", "another's").expect(0, "1\n")
	submitter := r.hocket("parallel", "-j1", ":::", "echo 1", heldJob, "echo 3")
	_, job := r.awaitStarts(1)
	r.await("it has printed", func() bool { return submitter.soFar().stdout != "" })
	submitter.signal(syscall.SIGINT)
	submitter.expect(130, "1\n", "SIGINT")
	r.awaitExit(job)
	if runs := r.listing().Runs; runs[0].State != "waiting" || runs[0].Done != 0 || runs[1].State != "cancelled" ||
		r.number("SELECT count(*) FROM hocket_ticket") != 1 {
		r.Errorf("the runs are %+v", runs)
	}
}

func longQueue(r *rig) {
	queued := func() int { return r.number("SELECT count(*) FROM hocket_ticket") }
	r.hocket("parallel", "--detach", ":::", heldJob).expect(0, "1\n")
	r.sql(`INSERT INTO hocket_ticket (id, state, run, seq, due, attempts, backoff, failures, losses, last_chance, limited)
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 46)
		SELECT -(100 * a.i + b.i), state, run, seq, due, attempts, backoff, failures, losses, last_chance, limited
		FROM hocket_ticket, n a, n b`)
	r.hocket("jobs", "cancel", "1").expect(0, "Cancelled run 1.\n")
	if queued() != 0 {
		r.Errorf("%d attempts are left", queued())
	}

	// Others finish the work of a canceller that died after its first step.
	const halfCancelled = "UPDATE hocket_run SET verdict = 'cancelled', closed = created, clearing = true"
	r.hocket("jobs", "retry", "1").wait()
	r.sql(halfCancelled)
	r.hocket("jobs", "retry", "1").wait()
	if queued() != 1 {
		r.Errorf("the job is queued %d times", queued())
	}
	r.worker(1)
	_, job := r.awaitStarts(1)
	r.sql(halfCancelled)
	r.awaitExit(job)
	r.expectOutcomes(map[string]int{"cancelled": 1})
}

func failedMapReduce(r *rig) {
	r.write("input", "b\na\n")
	r.hocket("mapreduce", "--mapper", "echo oops >&2; test -e go && cat", "input").expect(1, "", "oops", "map 1 failed 3 times")
	r.write("go", "")
	r.hocket("jobs", "retry", "1").wait()
	r.hocket("worker", "-v").awaitSaying("run 1, map 1: done")
	r.hocket("jobs", "follow", "1").expect(0, r.locally("mapreduce", "--mapper", "cat", "input").stdout)

	r.write("bad.js", `export function map(line) { throw new Error("no " + line); }`)
	if got, want := r.hocket("mapreduce", "bad.js", "input").wait(), r.locally("mapreduce", "bad.js", "input"); got != want || want.status != 1 {
		r.Errorf("a map that throws gave %+v, want %+v", got, want)
	}
}

func fullRun(r *rig) {
	r.write("huge", "")
	r.must(os.Truncate(filepath.Join(r.dir, "huge"), broker.MostStored+1))
	r.hocket("mapreduce", "--mapper", "cat", "huge").expect(1, "", "2.0 GB", "--store DIR")

	r.hocket("parallel", "--detach", "-k", "seq", ":::", "5000", "2").expect(0, "1\n")
	r.sql(fmt.Sprint(`UPDATE hocket_run SET "stored" = `, broker.MostStored-1000))
	r.hocket("jobs", "follow", "1", "-j1").expect(1, numberLines(2), "job 1: a run may keep 2.0 GB")

	args := r.withWords()
	r.hocket("mapreduce", append([]string{"--store", "shared"}, args...)...).expect(0, r.locally(append([]string{"mapreduce"}, args...)...).stdout)
	kept := func() int {
		files, _ := filepath.Glob(filepath.Join(r.dir, "shared", "*", "*"))
		return len(files)
	}
	if chunks := r.number("SELECT count(*) FROM hocket_chunk"); chunks != 0 || kept() != 2 {
		r.Errorf("there are %d chunks and %d files, want 0 and the two parts", chunks, kept())
	}
	r.hocket("jobs", "prune", "2").wait()
	if kept() != 0 {
		r.Errorf("pruning left %d files", kept())
	}
}

// restore fills the broker from a dump.
func (r *rig) restore(fixture string) {
	r.unused()
	kind, _, _ := strings.Cut(r.url, ":")
	dump, err := os.ReadFile("testdata/cluster/" + fixture + "-" + kind + ".sql")
	r.must(err)
	r.sql(string(dump))
}

// make-running-fixtures.sh says what the runs are.
func storedRunningWork(r *rig) {
	r.restore("schema1-running")
	r.sql(`UPDATE river_job SET scheduled_at = '2000-01-01 00:00:00';
		UPDATE river_job SET attempted_at = scheduled_at WHERE state = 'running';
		UPDATE hocket_run SET driven = 0`) // the dump is old, whatever this machine's clock says
	// All of these find the old schema.
	r.hocket("worker", "-j2")
	followers := map[string]*rigProcess{}
	for i, output := range []string{"last\n", numberLines(3), "a\nb\nc\n"} {
		followers[output] = r.hocket("jobs", "follow", fmt.Sprint(i+1))
	}
	for output, follower := range followers {
		follower.expect(0, output)
	}
	r.await("the retry is done", func() bool { return r.number("SELECT count(*) FROM hocket_attempt WHERE run = 4") == 2 })
	r.hocket("jobs", "results", "4").expect(255, "a\n", "results of 1 of 2 jobs")
	r.expectOutcomes(map[string]int{"done": 9, "failed": 1, "lost": 4})
}

// Each fixture has, of commands and of map/reduce, a run that is over and one that waits.
func storedSchema(r *rig, fixture string) {
	r.restore(fixture)
	r.hocket("jobs", "results", "1").expect(1, "a\tout a\nb\tout b\n", "b\terr b\n")
	r.hocket("jobs", "results", "2").expect(0, "be\t2\nnot\t1\nor\t1\nto\t2\n")
	worker := r.worker(1)
	r.hocket("jobs", "follow", "3").expect(0, "2500\n")
	r.hocket("jobs", "follow", "4").expect(0, "be\t2\nnot\t1\nor\t1\nto\t2\n")

	r.sql("UPDATE hocket_schema SET version = 1000")
	r.hocket("jobs").expect(1, "", "its schema has version 1000", "upgrade Hocket")
	worker.expect(1, "", "any more: its schema has version 1000")
}

func TestClusterGivesTheParallelCases(t *testing.T) {
	var cases []struct {
		Name, Stdin, Stdout string
		Args                []string
		Files               map[string]string
		Exit                int
	}
	text, err := os.ReadFile("testdata/parallel/cases.json")
	shared := newRig(t, nil)
	shared.must(err)
	shared.must(json.Unmarshal(text, &cases))
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			r := &rig{T: t, url: shared.url, dir: t.TempDir()}
			for name, text := range c.Files {
				r.write(name, text)
			}
			submitter := r.prepare(append([]string{"parallel", "--broker", r.url}, c.Args...)...)
			submitter.Stdin = strings.NewReader(c.Stdin)
			submitter.start().expect(c.Exit, c.Stdout)
		})
	}
}
