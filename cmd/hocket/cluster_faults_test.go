package main

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/testenv"
)

var faultScenarios = rigGroup{3, []rigScenario{
	{"a job that kills every worker fails alone", poisonJob},
	{"a map that kills its driver too fails after its attempts", poisonMap},
	{"a job that kills workers spares another's map", poisonNeighbour},
	{"a task that kills its process costs only that attempt", crashingTask},
	{"a big list crosses a slow link", slowLink},
	{"a killed worker's job goes to another", killedWorker},
	{"a frozen worker loses its jobs", frozenWorker},
	{"a long job is not restarted", longJob},
	{"a job whose lease ran out goes on if nobody has taken it", reclaimedJob},
	{"a long lease outlasts a frozen worker", longLease},
	{"a killed submitter attaches again", killedSubmitter},
	{"a submitter killed in mid-input leaves an incomplete run", submitterKilledEarly},
	{"map and reduce outlive a worker and the submitter", killedMapReduce},
}}

// serverScenarios disturb the whole server, so each has it to itself.
var serverScenarios = rigGroup{1, []rigScenario{
	{"the database only reads for a while", readOnlyDatabase},
	{"jobs go on through a restart of the database", databaseOutage},
}}

func killedWorker(r *rig) {
	first := r.worker(1)
	submitter := r.hocket("parallel", "--remote-only", "-k", heldJob+"echo {}", ":::", "1", "2", "3")
	_, job := r.awaitStarts(1)
	first.signal(syscall.SIGKILL)
	r.awaitExit(job)
	r.write("go", "")
	r.worker(2)
	submitter.expect(0, numberLines(3))
	r.expectOutcomes(map[string]int{"lost": 1, "done": 3})
	r.expectShown("1", `(?m)^1 +1 +lost +1@.*\n +its worker was silent for longer than the lease of 5s\n1 +2 +done +2@.*\n2 +1 +done`)
	if workers := r.listing().Workers; len(workers) != 2 || workers[0].State != broker.Gone || workers[1].State == broker.Gone {
		r.Errorf("the workers are %+v", workers)
	}
}

// One job finishes while its worker is frozen, and the other still runs when it wakes.
func frozenWorker(r *rig) {
	frozen := r.worker(2)
	submitter := r.hocket("parallel", "--remote-only", "-k",
		`echo $PARALLEL_PID $$ >> starts; echo $$ > pid{}-$PARALLEL_PID; until [ -e go{}-$PARALLEL_PID ]; do sleep 0.1; done; echo {} $PARALLEL_PID`, ":::", "1", "2")
	pidOf := func(job int) (pid int) {
		r.await("the job has started", func() bool {
			_, err := fmt.Sscan(r.read(fmt.Sprintf("pid%d-%d", job, frozen.Process.Pid)), &pid)
			return err == nil
		})
		return pid
	}
	finishing, running := pidOf(1), pidOf(2)
	r.freeze(frozen)
	r.write(fmt.Sprint("go1-", frozen.Process.Pid), "")
	r.awaitExit(finishing)
	other := r.worker(2).Process.Pid
	r.awaitStarts(4)

	frozen.signal(syscall.SIGCONT)
	frozen.awaitSaying("job 1: dropped").awaitSaying("job 2: dropped")
	r.awaitExit(running)
	r.write(fmt.Sprint("go1-", other), "")
	r.write(fmt.Sprint("go2-", other), "")
	submitter.expect(0, fmt.Sprintf("1 %d\n2 %[1]d\n", other))
	r.expectOutcomes(map[string]int{"lost": 2, "done": 2})
}

func longJob(r *rig) {
	r.worker(2)
	seconds := (2*broker.Lease + 2*broker.Beat).Seconds()
	r.hocket("parallel", "--remote-only", "sleep {}; echo slept", ":::", fmt.Sprint(seconds)).expect(0, "slept\n")
	r.expectOutcomes(map[string]int{"done": 1})
}

func poisonJob(r *rig) {
	// The neighbour is running whenever its worker is killed, until its last chance.
	submitter := r.hocket("parallel", "--remote-only", "-k", ":::", "kill -9 $PARALLEL_PID; sleep 60", "until [ -e go ]; do sleep 0.1; done; sleep 1; echo spared")
	submitter.awaitSaying("waiting for a worker")
	r.await("both are queued", func() bool { return r.number("SELECT count(*) FROM hocket_ticket") == 2 })
	for i := range broker.LeastLosses {
		if i == broker.LeastLosses-1 {
			r.write("go", "")
		}
		r.hocket("worker", "-j2").expect(-1, "")
	}
	r.worker(2)
	submitter.expect(1, "spared\n", "job 1: every attempt lost its worker")
	if lost := r.number("SELECT count(*) FROM hocket_attempt WHERE seq = 1"); lost != broker.LeastLosses {
		r.Errorf("the job had %d attempts", lost)
	}
}

// No process lives to see both attempts. A retry forgives them.
func poisonMap(r *rig) {
	r.write("input", "a\n")
	r.hocket("mapreduce", "--detach", "--attempts", "2", "--mapper", "[ -e go ] || kill -9 $PPID; cat", "input").expect(0, "1\n")
	for range 2 {
		r.hocket("worker", "-j1").expect(-1, "")
	}
	r.hocket("jobs", "follow", "1").expect(1, "", "map 1 failed 2 times")
	r.expectOutcomes(map[string]int{"lost": 2})
	r.write("go", "")
	r.hocket("jobs", "retry", "1").wait()
	r.hocket("jobs", "follow", "1", "-j1").expect(0, "a\n")
}

// A server is restarted. SQLite is locked by a stranger instead. A worker with free slots stands by,
// and one that knows nothing of the outage starts right after it.
func databaseOutage(r *rig) {
	worker := r.worker(2)
	r.write("input", numberLines(40))
	submitter := r.hocket("parallel", "--remote-only", "-k", "-a", "input",
		"case {} in 39) "+earlyJob+"; 40) "+heldJob+"esac; echo {}")
	r.awaitStarts(2)
	r.awaitStored(38)
	r.worker(2)
	restore := r.cutOff()
	cut := time.Now()
	worker.awaitSaying("does not answer").awaitSaying("cannot renew the leases of 2 jobs")
	r.write("early", "") // one job ends meanwhile
	time.Sleep(time.Until(cut.Add(broker.Lease + 2*broker.Beat)))
	restore()
	r.worker(1)
	worker.awaitSaying("of run 1 went on")
	r.await("the run has a note", func() bool { return r.number("SELECT count(*) FROM hocket_note") > 0 })
	r.write("go", "")
	submitter.expect(0, numberLines(40), "out of touch with the broker")
	r.expectOutcomes(map[string]int{"done": 40})
	r.expectShown("1", `worker 1@.* was out of touch with the broker for`)
}

// earlyJob is a heldJob that waits for the file "early".
const earlyJob = "echo 0 $$ >> starts; until [ -e early ]; do sleep 0.1; done;"

// With no other worker, the retries wait. One job ends while its worker is frozen, and the worker
// wakes with slots to take the retries itself.
func reclaimedJob(r *rig) {
	frozen := r.worker(4)
	submitter := r.hocket("parallel", "--remote-only", "--lease", "3s", "--max-running", "2", "-k", ":::",
		heldJob+"echo 1", earlyJob+"echo 2")
	r.awaitStarts(2)
	r.freeze(frozen)
	r.write("early", "")
	r.awaitStored(2)
	r.expectOutcomes(map[string]int{"lost": 2})
	frozen.signal(syscall.SIGCONT)
	r.await("both are taken back", func() bool { return r.number("SELECT count(*) FROM hocket_attempt WHERE outcome = 'lost'") == 0 })
	r.write("go", "")
	submitter.expect(0, numberLines(2))
	r.expectOutcomes(map[string]int{"done": 2})
	if r.starts() != 2 || r.number("SELECT count(*) FROM hocket_ticket") != 0 {
		r.Errorf("the jobs started %d times, or a retry is left", r.starts())
	}
}

func longLease(r *rig) {
	frozen := r.worker(1)
	submitter := r.hocket("parallel", "--remote-only", "--lease", "10m", ":::", heldJob+"echo once")
	r.awaitStarts(1)
	r.worker(1)
	r.freeze(frozen)
	time.Sleep(broker.Lease + 2*broker.Beat)
	frozen.signal(syscall.SIGCONT)
	r.write("go", "")
	submitter.expect(0, "once\n")
	r.expectOutcomes(map[string]int{"done": 1})
}

func (r *rig) cutOff() (restore func()) {
	if r.server != nil {
		r.server.Stop()
		return r.server.Start
	}
	db := r.connect()
	tx, err := db.Begin()
	r.must(err)
	return func() {
		r.must(tx.Rollback())
		db.Close()
	}
}

func killedSubmitter(r *rig) {
	r.write("input", numberLines(20))
	args := []string{"-j2", "-k", "--tag", "-a", "input", "case {} in 5|6) " + heldJob + "esac; echo out {}; echo err {} >&2; [ {} != 7 ]"}
	submitter := r.hocket("parallel", args...)
	r.awaitStarts(2)
	r.awaitStored(4)
	submitter.signal(syscall.SIGKILL)
	submitter.wait()
	r.write("go", "")
	want := r.locally(append([]string{"parallel"}, args...)...)
	if got := r.hocket("jobs", "follow", "1", "-j2").wait(); got != want || want.status != 1 {
		r.Errorf("following gave %+v, want %+v", got, want)
	}
	r.expectOutcomes(map[string]int{"lost": 2, "done": 19, "failed": 1})
}

func submitterKilledEarly(r *rig) {
	input, feed, err := os.Pipe()
	r.must(err)
	defer input.Close()
	defer feed.Close()
	submitter := r.prepare("parallel", "--broker", r.url, "-j1", "echo")
	submitter.Stdin = input
	submitter.start()
	_, err = feed.WriteString(numberLines(3))
	r.must(err)
	r.await("it prints what it has read", func() bool { return submitter.soFar().stdout == numberLines(3) })
	submitter.signal(syscall.SIGKILL)
	r.hocket("jobs", "follow", "1").expect(255, numberLines(3), "ended before all its input was read, after job 3")
	if state := r.listing().Runs[0].State; state != "incomplete" {
		r.Errorf("the run is %s", state)
	}
}

func killedMapReduce(r *rig) {
	r.withWords()
	args := []string{"-q", "--split-size", "3000", "--reducers", "2", "--reducer", "uniq -c",
		"--mapper", `echo 0 $$ >> starts; [ $(wc -l < starts) -lt 2 ] || until [ -e go ]; do sleep 0.1; done; tr ' ' '\n'`, "words.txt"}
	worker := r.worker(1)
	submitter := r.hocket("mapreduce", slices.Concat([]string{"--remote-only"}, args)...)
	r.awaitStarts(2)
	r.awaitStored(1)
	submitter.signal(syscall.SIGKILL)
	worker.signal(syscall.SIGKILL)
	worker.wait()
	r.write("go", "")

	r.worker(2)
	r.await("a worker has driven the run to its end", func() bool {
		return r.number("SELECT count(*) FROM hocket_run WHERE verdict = 'done'") == 1
	})
	maps := r.number("SELECT jobs FROM hocket_run")
	r.expectOutcomes(map[string]int{"lost": 1, "done": maps + 2})
	want := r.locally(append([]string{"mapreduce"}, args...)...).stdout
	r.hocket("jobs", "results", "1").expect(0, want)
	if !strings.Contains(want, "600 café") {
		r.Errorf("the local run gave %q", want)
	}
}

// Each worker has a slot for the map and one for the command, which kills it once the map has started.
func poisonNeighbour(r *rig) {
	r.write("input", "a\n")
	r.hocket("mapreduce", "--detach", "--attempts", "2", "--mapper", heldJob+"cat", "input").expect(0, "1\n")
	const poison = "until [ -e starts ]; do sleep 0.1; done; kill -9 $PARALLEL_PID; sleep 60"
	r.hocket("parallel", "--detach", ":::", poison).wait()
	r.hocket("worker", "-j2").expect(-1, "")
	r.hocket("jobs", "follow", "1") // it takes over the tracking
	r.await("both wait again", func() bool {
		return r.number("SELECT count(*) FROM hocket_ticket WHERE worker = ''") == 2
	})

	// Either may go first. Once the map runs on its last chance, the command must wait.
	r.sql("UPDATE hocket_ticket SET due = due + 4000000000000000 WHERE run = 2")
	worker := r.worker(2)
	r.awaitStarts(2)
	r.sql("UPDATE hocket_ticket SET due = due - 4000000000000000 WHERE run = 2")
	r.hocket("parallel", "--remote-only", "echo", ":::", "innocent").expect(0, "innocent\n")
	if r.number("SELECT count(*) FROM hocket_ticket WHERE run = 2 AND worker = ''") != 1 {
		r.Error("the command runs beside the map")
	}
	r.write("go", "")
	worker.expect(-1, "")
	r.hocket("jobs", "follow", "1", "-j1").expect(0, "a\n")
}

func crashingTask(r *rig) {
	r.write("input", "a\n")
	r.write("job.js", `export function map(line, emit) { console.log("mapped"); emit(line, 1); }`)
	worker := r.worker(1)
	const onceFatal = "[ -e go ] || { : > go; kill -9 $PPID; }; cat"
	r.hocket("mapreduce", "--remote-only", "--reducer", onceFatal, "job.js", "input").expect(0, "a\t1\n", "mapped")
	worker.awaitSaying("run 1, reduce 1: its process crashed: signal 9")
	r.expectOutcomes(map[string]int{"done": 2, "failed": 1})
}

// Sessions that begin meanwhile stay read-only for good, as do those with a primary that was demoted.
func readOnlyDatabase(r *rig) {
	if r.server == nil {
		return
	}
	if r.isMySQL() {
		readOnlyMySQL(r)
		return
	}
	worker := r.worker(1)
	var name string
	r.must(r.reader().QueryRow("SELECT current_database()").Scan(&name))
	admin := &rig{T: r.T, url: r.server.URL}
	admin.sql("ALTER DATABASE " + name + " SET default_transaction_read_only = on")
	admin.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '" + name + "'")
	r.await("a write has been refused", func() bool {
		return admin.number("SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'INSERT INTO hocket_worker%' "+
			"AND datname = '"+name+"'") > 0 || strings.Contains(worker.soFar().stderr, "read-only")
	})
	admin.sql("ALTER DATABASE " + name + " RESET default_transaction_read_only")
	r.hocket("parallel", "--remote-only", "echo", ":::", "again").expect(0, "again\n")
}

func readOnlyMySQL(r *rig) {
	r.listing()
	// The rule does not bind an administrator.
	r.sql("CREATE USER plain@'127.0.0.1' IDENTIFIED BY 'plain-pass'; GRANT SELECT, INSERT, UPDATE, DELETE ON *.* TO plain@'127.0.0.1'")
	r.sql("SET GLOBAL read_only = on")
	admin := &rig{T: r.T, url: r.url}
	defer admin.sql("SET GLOBAL read_only = off")
	r.url = strings.Replace(r.url, "hocket:"+testenv.DatabasePassword, "plain:plain-pass", 1)
	submitter := r.hocket("parallel", "echo", ":::", "again").awaitSaying("read-only")
	admin.sql("SET GLOBAL read_only = off")
	submitter.expect(0, "again\n")
}

// The list takes longer to upload than a server lets a transaction idle.
func slowLink(r *rig) {
	if r.server == nil {
		return
	}
	r.write("list", strings.Repeat(strings.Repeat("x", 99)+"\n", 30_000))
	r.url = r.throttled(500_000)
	submitter := r.hocket("parallel", "--detach", "-n", "200", "-a", "list", "echo")
	if got := submitter.wait(); got != (rigResult{stdout: "1\n"}) || r.listing().Runs[0].Jobs != 150 {
		r.Errorf("submitting gave %+v", got)
	}
}

// throttled returns a URL through which the server gets so many bytes a second.
func (r *rig) throttled(rate time.Duration) string {
	link, err := url.Parse(r.url)
	r.must(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	r.Cleanup(func() { listener.Close() })
	relay := func(client net.Conn, address string) {
		defer client.Close()
		server, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(client, server); client.Close() }()
		for buffer := make([]byte, 16<<10); err == nil; {
			var n int
			n, err = client.Read(buffer)
			if n > 0 {
				time.Sleep(time.Duration(n) * time.Second / rate)
				_, err = server.Write(buffer[:n])
			}
		}
	}
	go func(address string) {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, address)
		}
	}(link.Host)
	link.Host = listener.Addr().String()
	return link.String()
}
