package main

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/jobscmd"
	"github.com/hocket-dev/hocket/internal/testenv"
)

// clusterPatience bounds every wait. It is only reached by a test that fails.
const clusterPatience = 90 * time.Second

// rig is an empty broker, and a folder in which to run real processes against it.
type rig struct {
	*testing.T
	url, dir string
	// server is nil for SQLite.
	server *testenv.Database
	db     *sql.DB
}

type rigScenario struct {
	name string
	play func(*rig)
}

var (
	rigDatabases atomic.Int64
	databaseName = regexp.MustCompile(`/(postgres|hocket)(\?|$)`)
)

// rigGroup has scenarios, of which so many play at once. They mostly wait, so t.Parallel, which goes
// by the number of cores, would be too strict.
type rigGroup struct {
	atOnce    int
	scenarios []rigScenario
}

// brokerKind is a database that can be a broker.
type brokerKind struct {
	name string
	// start is nil for SQLite.
	start func(testing.TB) *testenv.Database
}

var brokerKinds = []brokerKind{
	{"sqlite", nil}, {"postgres", testenv.PostgreSQL}, {"mariadb", testenv.MariaDB}, {"mysql", testenv.MySQL},
}

// TestCluster is the conformance suite: it plays every scenario on every kind of broker.
func TestCluster(t *testing.T) {
	var kinds sync.WaitGroup
	for _, kind := range brokerKinds {
		kinds.Go(func() { t.Run(kind.name, kind.play) })
	}
	kinds.Wait()
}

func (k brokerKind) play(t *testing.T) {
	var server *testenv.Database
	if k.start != nil {
		server = k.start(t)
	}
	var groups sync.WaitGroup
	for _, group := range []rigGroup{faultScenarios, everydayScenarios, ownScenarios[k.name]} {
		groups.Go(func() { group.play(t, server) })
	}
	groups.Wait()
	serverScenarios.play(t, server)
}

func (g rigGroup) play(t *testing.T, server *testenv.Database) {
	var playing sync.WaitGroup
	room := make(chan struct{}, g.atOnce)
	for _, scenario := range g.scenarios {
		room <- struct{}{}
		playing.Go(func() {
			defer func() { <-room }()
			t.Run(scenario.name, func(t *testing.T) { scenario.play(newRig(t, server)) })
		})
	}
	playing.Wait()
}

func newRig(t *testing.T, server *testenv.Database) *rig {
	r := &rig{T: t, dir: t.TempDir(), server: server}
	r.url = "sqlite:" + filepath.Join(t.TempDir(), "jobs.db")
	if server != nil {
		name := fmt.Sprint("broker", rigDatabases.Add(1))
		r.url = server.URL
		r.sql("CREATE DATABASE " + name)
		r.url = databaseName.ReplaceAllString(server.URL, "/"+name+"$2")
	} else {
		r.must(os.WriteFile(strings.TrimPrefix(r.url, "sqlite:"), r.migratedFile(), 0o600))
	}
	return r
}

var migrated struct {
	sync.Mutex
	file []byte
}

// migratedFile saves each scenario the migration of SQLite, which takes seconds under -race.
func (r *rig) migratedFile() []byte {
	migrated.Lock()
	defer migrated.Unlock()
	if migrated.file == nil {
		r.locally("jobs", "--broker", "sqlite:template.db")
		migrated.file = []byte(r.read("template.db"))
	}
	return migrated.file
}

// unused makes sure that the broker has no tables.
func (r *rig) unused() {
	if r.server == nil {
		r.must(os.Remove(strings.TrimPrefix(r.url, "sqlite:")))
	}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) isMySQL() bool { return strings.HasPrefix(r.url, "mysql:") }

// hasRiver tells whether River delivers the tickets.
func (r *rig) hasRiver() bool { return !r.isMySQL() }

func (r *rig) connect() *sql.DB {
	driver, source := "pgx", r.url
	if path, isFile := strings.CutPrefix(r.url, "sqlite:"); isFile {
		driver, source = "sqlite", path+"?_txlock=immediate&_pragma=busy_timeout(60000)"
	} else if r.isMySQL() {
		source = regexp.MustCompile(`^mysql://(.*)@(.*)/`).ReplaceAllString(r.url, "$1@tcp($2)/")
		driver, source = "mysql", source+"?multiStatements=true&sql_mode='ANSI_QUOTES'"
	}
	db, err := sql.Open(driver, source)
	r.must(err)
	return db
}

func (r *rig) reader() *sql.DB {
	if r.db == nil {
		r.db = r.connect()
		r.Cleanup(func() { r.db.Close() })
	}
	return r.db
}

func (r *rig) sql(statement string) {
	r.Helper()
	db := r.connect()
	defer db.Close()
	_, err := db.Exec(statement)
	r.must(err)
}

func (r *rig) number(query string) (n int) {
	r.Helper()
	r.must(r.reader().QueryRow(query).Scan(&n))
	return n
}

func (r *rig) write(name, text string) {
	r.must(os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o644))
}

func (r *rig) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(text)
}

func (r *rig) await(what string, happened func() bool) {
	r.Helper()
	for giveUp := time.Now().Add(clusterPatience); !happened(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(giveUp) {
			r.Fatalf("gave up waiting until %s", what)
		}
	}
}

// heldJob notes its worker and itself in the file "starts", and runs until the file "go" exists.
const heldJob = `echo ${PARALLEL_PID:-0} $$ >> starts; until [ -e go ]; do sleep 0.1; done; `

// awaitStarts returns the processes of the worker and of the job for the nth start of a heldJob.
func (r *rig) awaitStarts(n int) (worker, job int) {
	r.Helper()
	r.await(fmt.Sprint(n, " jobs have started"), func() bool { return r.starts() >= n })
	_, err := fmt.Sscan(strings.Split(r.read("starts"), "\n")[n-1], &worker, &job)
	r.must(err)
	return worker, job
}

// awaitStored waits until the only run has all its jobs, and so many attempts have ended.
func (r *rig) awaitStored(attempts int) {
	r.Helper()
	r.await("the run is stored", func() bool {
		return r.number("SELECT count(*) FROM hocket_run WHERE sealed") == 1 && r.number("SELECT count(*) FROM hocket_attempt") == attempts
	})
}

func (r *rig) starts() int { return strings.Count(r.read("starts"), "\n") }

func (r *rig) awaitExit(pid int) {
	r.Helper()
	r.await("the job's process is gone", func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return syscall.Kill(pid, 0) != nil || bytes.Contains(stat, []byte(") Z "))
	})
}

type rigProcess struct {
	*exec.Cmd
	rig            *rig
	stdout, stderr string
	exited         chan struct{}
}

type rigResult struct {
	stdout, stderr string
	status         int
}

// prepare makes a process whose output goes to files, which can be read while it runs.
func (r *rig) prepare(args ...string) *rigProcess {
	logs := r.TempDir()
	p := &rigProcess{exec.Command("hocket", args...), r, filepath.Join(logs, "stdout"), filepath.Join(logs, "stderr"), make(chan struct{})}
	p.Dir, p.Env = r.dir, append(os.Environ(), "PARALLEL_SHELL=/bin/sh", "MAKEFLAGS=", "GORACE=atexit_sleep_ms=0", "HOCKET_BROKER=")
	return p
}

func (p *rigProcess) start() *rigProcess {
	stdout, err := os.Create(p.stdout)
	p.rig.must(err)
	defer stdout.Close()
	stderr, err := os.Create(p.stderr)
	p.rig.must(err)
	defer stderr.Close()
	p.Stdout, p.Stderr = stdout, stderr
	p.rig.must(p.Start())
	go func() {
		_ = p.Wait()
		close(p.exited)
	}()
	p.rig.Cleanup(func() {
		_ = p.Process.Kill()
		<-p.exited
		said := p.soFar().stderr
		if strings.Contains(said, "DATA RACE") || strings.Contains(said, testenv.DatabasePassword) {
			p.rig.Errorf("a process found a race, or showed the password")
		}
		if p.rig.Failed() {
			p.rig.Logf("%.300q said:\n%.3000s", p.Args, said)
		}
	})
	return p
}

func (p *rigProcess) soFar() rigResult {
	stdout, _ := os.ReadFile(p.stdout)
	stderr, _ := os.ReadFile(p.stderr)
	return rigResult{stdout: string(stdout), stderr: string(stderr)}
}

func (p *rigProcess) awaitSaying(text string) *rigProcess {
	p.rig.Helper()
	p.rig.await("it says "+text, func() bool { return strings.Contains(p.soFar().stderr, text) })
	return p
}

func (p *rigProcess) signal(signal syscall.Signal) { p.rig.must(p.Process.Signal(signal)) }

func (p *rigProcess) wait() rigResult {
	p.rig.Helper()
	select {
	case <-p.exited:
	case <-time.After(clusterPatience):
		p.rig.Fatalf("%q does not end", p.Args)
	}
	result := p.soFar()
	result.status = p.ProcessState.ExitCode()
	return result
}

// expect waits for the end, and checks the status, the whole output and parts of what was said.
func (p *rigProcess) expect(status int, stdout string, said ...string) {
	p.rig.Helper()
	got := p.wait()
	if got.status != status || got.stdout != stdout || slices.ContainsFunc(said, func(text string) bool { return !strings.Contains(got.stderr, text) }) {
		p.rig.Fatalf("%.200q gave status %d, output %.300q and %.500q;\nwant %d, %.300q and %q", p.Args, got.status, got.stdout, got.stderr, status, stdout, said)
	}
}

func (r *rig) locally(args ...string) rigResult { return r.prepare(args...).start().wait() }

// hocket starts a command with --broker.
func (r *rig) hocket(command string, args ...string) *rigProcess {
	return r.prepare(append([]string{command, "--broker", r.url}, args...)...).start()
}

// worker starts one in a folder of its own.
func (r *rig) worker(slots int) *rigProcess {
	p := r.prepare("worker", "--broker", r.url, "-j", strconv.Itoa(slots))
	p.Dir = r.TempDir()
	return p.start().awaitSaying("is ready")
}

// freeze stops a worker between its transactions: on SQLite, one that it left open would stop all.
func (r *rig) freeze(worker *rigProcess) {
	db := r.connect()
	defer db.Close()
	tx, err := db.Begin()
	r.must(err)
	worker.signal(syscall.SIGSTOP)
	r.await("the worker has stopped", func() bool {
		state, _ := exec.Command("ps", "-o", "state=", "-p", strconv.Itoa(worker.Process.Pid)).Output()
		return bytes.HasPrefix(bytes.TrimSpace(state), []byte("T"))
	})
	r.must(tx.Rollback())
}

func (r *rig) listing() (listing jobscmd.Listing) {
	r.Helper()
	r.must(json.Unmarshal([]byte(r.hocket("jobs", "--json").wait().stdout), &listing))
	return listing
}

// expectOutcomes checks how all the stored attempts ended.
func (r *rig) expectOutcomes(want map[string]int) {
	r.Helper()
	total := 0
	for outcome, count := range want {
		if got := r.number("SELECT count(*) FROM hocket_attempt WHERE outcome = '" + outcome + "'"); got != count {
			r.Errorf("%d attempts are %s, want %d", got, outcome, count)
		}
		total += count
	}
	if got := r.number("SELECT count(*) FROM hocket_attempt"); got != total {
		r.Errorf("there are %d attempts, want %d", got, total)
	}
}

func numberLines(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintln(&text, i+1)
	}
	return text.String()
}

// withWords writes a word count and an input of several splits, and returns the job's arguments.
func (r *rig) withWords() []string {
	r.write("split.ts", `export const split = (line: string) => line.split(" ");`)
	r.write("words.ts", `import { param } from "hocket";
import { split } from "./split.ts";
const weight = param("weight", 1);
export function map(line, emit, { file }) { for (const word of split(line)) emit(word, weight); }
export const combine = "sum";
export function reduce(key, values) { let sum = 0; for (const v of values) sum += v; return sum; }`)
	var text strings.Builder
	for i := range 600 {
		fmt.Fprintf(&text, "café w%d v%d\n", i%97, i%7)
	}
	r.write("words.txt", text.String())
	return []string{"-q", "--param", "weight=2", "--reducers", "2", "--split-size", "3000", "words.ts", "words.txt"}
}
