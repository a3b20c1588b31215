package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/internal/testenv"
)

func init() {
	register("cluster-recovery", onEachBroker(deadWorkersJob))
	register("cluster-throughput", withBrokers(emptyJobsOnEachBroker))
	register("cluster-speedup", onEachBroker(eightWorkersAgainstOne))
	register("cluster-workers", onEachBroker(manyWorkers))
	register("cluster-data", onEachBroker(dataThroughTheBroker))
}

// benchBroker is a database, and a folder to work in.
type benchBroker struct{ name, url, folder string }

// serverOwner lets a benchmark start the tests' servers.
type serverOwner struct {
	testing.TB
	cleanups []func()
}

func (*serverOwner) Helper()                            {}
func (o *serverOwner) Cleanup(cleanup func())           { o.cleanups = append(o.cleanups, cleanup) }
func (*serverOwner) Fatal(args ...any)                  { panic(fmt.Sprint(args...)) }
func (*serverOwner) Fatalf(format string, args ...any)  { panic(fmt.Sprintf(format, args...)) }
func (o *serverOwner) Skip(args ...any)                 { o.Fatal(args...) }
func (o *serverOwner) Skipf(format string, args ...any) { o.Fatalf(format, args...) }

var benchServers = []struct {
	name, program string
	start         func(testing.TB) *testenv.Database
}{{"PostgreSQL", "postgres", testenv.PostgreSQL}, {"MariaDB", "mariadbd", testenv.MariaDB}, {"MySQL", "", testenv.MySQL}}

// withBrokers starts a broker of each kind.
func withBrokers(use func(*report, []benchBroker) error) func(*report) error {
	return inTemporaryFolder(func(r *report, folder string) error {
		owner := &serverOwner{}
		defer func() {
			for _, cleanup := range owner.cleanups {
				cleanup()
			}
		}()
		brokers := []benchBroker{{"SQLite", "sqlite:" + filepath.Join(folder, "jobs.db"), folder}}
		for _, server := range benchServers {
			_, err := testenv.FindMySQL()
			if server.program != "" {
				_, err = testenv.Find(server.program)
			}
			if err != nil {
				return err
			}
			brokers = append(brokers, benchBroker{server.name, server.start(owner).URL, folder})
		}
		return use(r, brokers)
	})
}

func onEachBroker(suite func(*report, benchBroker) error) func(*report) error {
	return withBrokers(func(r *report, brokers []benchBroker) error {
		for _, b := range brokers {
			if err := suite(r, b); err != nil {
				return err
			}
		}
		return nil
	})
}

func (b benchBroker) hocket(args ...string) *exec.Cmd {
	command := exec.Command(inRepo("bin/hocket"), args...)
	command.Dir = b.folder
	return command
}

// timed runs hocket on some input, and returns the seconds that it took and what it printed.
func (b benchBroker) timed(input string, args ...string) (float64, []byte, error) {
	var said bytes.Buffer
	command := b.hocket(args...)
	command.Stdin, command.Stderr = strings.NewReader(input), &said
	start := time.Now()
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("hocket %s: %w: %s", args[0], err, said.Bytes())
	}
	return time.Since(start).Seconds(), output, err
}

// benchWorkers are processes with one slot each.
type benchWorkers []*exec.Cmd

func (b benchBroker) startWorkers(count int) (workers benchWorkers, err error) {
	for range count {
		worker := b.hocket("worker", "--broker", b.url, "-j1")
		log, err := worker.StderrPipe()
		if err == nil {
			err = worker.Start()
		}
		if err != nil {
			return workers, err
		}
		workers = append(workers, worker)
		if err := awaitReady(log); err != nil {
			return workers, err
		}
	}
	return workers, nil
}

func awaitReady(log io.Reader) error {
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(lines.Text(), "is ready") {
			return nil
		}
		said = append(said, lines.Text())
	}
	return errors.New("a worker said: " + strings.Join(said, "\n"))
}

func (workers benchWorkers) stop() {
	for _, worker := range workers {
		_ = worker.Process.Signal(syscall.SIGQUIT) // one may have been killed
	}
	for _, worker := range workers {
		_ = worker.Wait()
	}
}

// withWorkers times so many copies of a command on so many workers.
func (b benchBroker) withWorkers(count, jobs int, command string) (float64, error) {
	workers, err := b.startWorkers(count)
	defer workers.stop()
	if err != nil {
		return 0, err
	}
	seconds, _, err := b.timed(strings.Repeat(command+"\n", jobs), "parallel", "--broker", b.url, "--remote-only")
	return seconds, err
}

// deadWorkersJob kills a worker as soon as its job has started, when the lease has longest to run.
func deadWorkersJob(r *report, b benchBroker) error {
	workers, err := b.startWorkers(2)
	defer workers.stop()
	if err != nil {
		return err
	}
	mark := filepath.Join(b.folder, "killed-"+b.name)
	job := fmt.Sprintf("[ -e %s ] || { : > %[1]s; kill -9 $PARALLEL_PID; sleep 60; }\n", filepath.Base(mark))
	if _, _, err := b.timed(job, "parallel", "--broker", b.url, "--remote-only"); err != nil {
		return err
	}
	killed, err := os.Stat(mark)
	if err == nil {
		r.atMost(b.name+": from kill -9 until the job has run again", time.Since(killed.ModTime()).Seconds(), 6, "s")
	}
	return err
}

func eightWorkersAgainstOne(r *report, b benchBroker) error {
	const jobs, job = 32, "sleep 0.5"
	one, err := b.withWorkers(1, jobs, job)
	if err != nil {
		return err
	}
	eight, err := b.withWorkers(8, jobs, job)
	if err == nil {
		r.atLeast(fmt.Sprintf("%s: %d × `%s`, 8 workers against 1", b.name, jobs, job), one/eight, 7, "×")
	}
	return err
}

// manyWorkers finds where the broker, and not the jobs, sets the pace.
func manyWorkers(r *report, b benchBroker) error {
	const jobs = 2000
	for _, count := range []int{1, 4, 16} {
		seconds, err := b.withWorkers(count, jobs, "true")
		if err != nil {
			return err
		}
		r.note(b.name+": `true`, workers: "+strconv.Itoa(count), jobs/seconds, "jobs/s")
	}
	return nil
}

func dataThroughTheBroker(r *report, b benchBroker) error {
	const size = 100 * megabyte
	if err := writeZipfText(filepath.Join(b.folder, "text"), size); err != nil {
		return err
	}
	// Every line is a key, so all of the input is shuffled, and all of it is output.
	sort := []string{"mapreduce", "-q", "--mapper", "cat", "text"}
	local, want, err := b.timed("", sort...)
	if err != nil {
		return err
	}
	r.note("sorting 100 MB with no broker", local, "s")
	for _, way := range [][]string{{"--broker", b.url}, {"--broker", b.url, "--store", "shared"}} {
		seconds, got, err := b.timed("", slices.Concat(sort, way)...)
		if err != nil {
			return err
		} else if !bytes.Equal(got, want) {
			return errors.New("the broker changed the output")
		}
		r.note(strings.Join(append([]string{b.name + ": the same"}, way[2:]...), " "), seconds, "s")
	}
	return nil
}
