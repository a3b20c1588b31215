package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/jobscmd"
)

// mostAtOnce goes by the records of a run, whose times are the database's.
func (r *rig) mostAtOnce(run int) int {
	return r.number(fmt.Sprintf(`SELECT max(n) FROM (SELECT count(*) AS n FROM hocket_attempt a JOIN hocket_attempt b
		ON b.run = a.run AND b.started <= a.started AND a.started < b.ended
		WHERE a.run = %d GROUP BY a.id) AS counted`, run))
}

func limitedRun(r *rig) {
	r.worker(3)
	r.worker(3)
	r.write("input", numberLines(12))
	submitter := r.hocket("parallel", "--max-running", "2", "-j3", "-k", "--retries", "2", "-a", "input",
		heldJob+"sleep 0.05; [ {} != 5 ] && echo {}")
	r.awaitStarts(2)
	r.hocket("parallel", "--remote-only", "echo", ":::", "free").expect(0, "free\n")
	r.write("go", "")
	submitter.expect(1, strings.Replace(numberLines(12), "5\n", "", 1))
	if most := r.mostAtOnce(1); most != 2 {
		r.Errorf("%d commands ran at once", most)
	}

	args := []string{"-q", "--split-size", "8", "--mapper", "sleep 0.05; cat", "input"}
	want := r.locally(append([]string{"mapreduce"}, args...)...).stdout
	r.hocket("mapreduce", append([]string{"--max-running", "1"}, args...)...).expect(0, want)
	if most := r.mostAtOnce(3); most != 1 {
		r.Errorf("%d tasks ran at once", most)
	}
}

// The worker's two slots are shared among the runs, and never exceeded.
func smallRunPasses(r *rig) {
	r.write("input", numberLines(500))
	r.hocket("parallel", "--detach", "-a", "input", "sleep 0.3; : {}").expect(0, "1\n")
	r.worker(2)
	r.hocket("parallel", "--remote-only", "-k", "echo {} $(({%} <= 2))", ":::", "a", "b", "c").
		expect(0, "a 1\nb 1\nc 1\n")
	if run := r.listing().Runs[0]; run.Over() || run.Running > 2 {
		r.Errorf("the big run is %+v", run)
	}
}

func shownRun(r *rig) {
	r.hocket("parallel", "--detach", ":::", "true", "seq 5000 >&2; exit 3", "seq 5000; echo stuck >&2; "+heldJob).wait()
	r.worker(1)
	r.awaitStarts(1)
	r.awaitStored(2)
	var shown jobscmd.RunDetails
	r.must(json.Unmarshal([]byte(r.hocket("jobs", "show", "1", "--json").wait().stdout), &shown))
	if jobs := shown.Jobs; len(jobs) != 2 || jobs[0].Job != 3 || jobs[0].State != "running" || jobs[0].Seconds <= 0 ||
		jobs[1].Job != 2 || jobs[1].Error != "exit status 3" || !strings.HasSuffix(jobs[1].Stderr, "4999\n5000\n") ||
		!strings.HasPrefix(jobs[1].Worker, "1@") {
		r.Errorf("the jobs are %+v", jobs)
	}

	r.hocket("jobs", "cancel", "1").wait()
	r.await("the output is handed in", func() bool { return r.number("SELECT count(report) FROM hocket_attempt") == 3 })
	r.hocket("jobs", "show", "1", "3").expect(0, numberLines(5000), "stuck")
	text := r.hocket("jobs", "show", "1").wait().stdout
	if !strings.Contains(text, "| 5000\n     exit status 3\n3    1        cancelled") ||
		!strings.Contains(text, "| stuck\n     its run was stopped\n1    1        done") {
		r.Errorf("the run is shown as\n%s", text)
	}
	r.hocket("jobs", "results", "1").expect(255, "", "job 2 failed", "job 3 did not finish")
}

func (r *rig) expectShown(run, pattern string) {
	r.Helper()
	if text := r.hocket("jobs", "show", run).wait().stdout; !regexp.MustCompile(pattern).MatchString(text) {
		r.Errorf("the run is shown without %s:\n%s", pattern, text)
	}
}

func singleRetries(r *rig) {
	const fails = "test -e fixed && echo "
	r.hocket("parallel", "--detach", "-k", ":::", "echo 1", fails+"2", fails+"3", heldJob+"echo 4", "echo 5").wait()
	r.worker(1)
	r.awaitStarts(1)
	r.awaitStored(3)
	for job, complaint := range map[string]string{"1": "has succeeded", "4": "still waiting or running", "9": "has no job 9"} {
		r.hocket("jobs", "retry", "1", "2", job).expect(1, "", complaint)
	}
	r.hocket("jobs", "cancel", "1").wait()
	r.write("fixed", "")
	r.hocket("jobs", "retry", "1", "3", "5", "3", "--json").expect(0, `{"retried":2,"run":1}`+"\n")
	r.hocket("jobs", "follow", "1").expect(255, "1\n3\n5\n", "run 1 was cancelled")
	r.expectShown("1", `(?m)^3 +1 +failed .*\n +exit status 1\n3 +2 +done`)

	r.write("go", "")
	r.hocket("jobs", "retry", "1", "4").wait()
	r.hocket("jobs", "follow", "1").expect(1, "1\n3\n4\n5\n")
	r.hocket("jobs", "retry", "1", "--json").expect(0, `{"retried":1,"run":1}`+"\n")
	r.hocket("jobs", "follow", "1").expect(0, numberLines(5))
	r.expectOutcomes(map[string]int{"done": 5, "failed": 2, "cancelled": 1})
}

// The rollback takes longer than a worker otherwise waits for anything once it is told to stop.
func patientStop(r *rig) {
	const job = `trap 'sleep 4; seq 5000; echo rolled back >&2; exit 1' USR1; ` + heldJob
	r.hocket("parallel", "--detach", "--termseq", "USR1,60000,KILL,25", ":::", job).wait()
	worker := r.worker(1)
	r.awaitStarts(1)
	worker.signal(syscall.SIGQUIT)
	worker.expect(0, "", "job 1: returned")
	r.hocket("jobs", "show", "1", "1").expect(0, numberLines(5000), "rolled back")
	r.expectShown("1", `returned .*\n(.*\n)* +its worker was stopped, and gave it back`)
}

func lackingWorker(r *rig) {
	r.must(os.Mkdir(filepath.Join(r.dir, "own"), 0o755))
	submitter := r.prepare("parallel", "--broker", r.url, "--detach", "--store", "../store",
		"seq 5000; echo $OUTDIR/{}", ":::", "1")
	submitter.Dir, submitter.Env = filepath.Join(r.dir, "own"), append(submitter.Env, "OUTDIR=/data")
	submitter.start().expect(0, "1\n", "uses $OUTDIR", "--env OUTDIR")
	r.must(os.Remove(submitter.Dir))
	r.must(os.Rename(filepath.Join(r.dir, "store"), filepath.Join(r.dir, "unmounted")))

	worker := r.worker(1).awaitSaying("leaves run 1 to other workers")
	follower := r.hocket("jobs", "follow", "1").awaitSaying("leaves run 1 to other workers")
	r.expectOutcomes(nil)
	r.must(os.Rename(filepath.Join(r.dir, "unmounted"), filepath.Join(r.dir, "store")))
	follower.expect(0, numberLines(5000)+"/1\n", "has no folder "+submitter.Dir)
	worker.awaitSaying("has no folder")
}

// The old queue is long enough to take several transactions.
func killedMigration(r *rig) {
	const copies = 1200
	r.restore("schema1")
	r.sql(fmt.Sprintf(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO river_job (args, kind, max_attempts, queue, state)
		SELECT args, kind, max_attempts, queue, state FROM river_job, n`, copies))
	first := r.hocket("jobs")
	r.await("the tables have changed", func() bool { return r.number("SELECT version FROM hocket_schema") > 1 })
	_ = first.Process.Signal(syscall.SIGKILL) // it may have finished
	r.hocket("jobs", "follow", "3")
	r.hocket("jobs", "follow", "3")
	r.await("every attempt has a ticket", func() bool {
		return r.number("SELECT count(*) FROM river_job WHERE kind = 'hocket'") == 0
	})
	if tickets := r.number("SELECT count(*) FROM hocket_ticket JOIN river_job USING (id)"); tickets != copies+1 {
		r.Errorf("%d attempts became %d tickets", copies+1, tickets)
	}
}
