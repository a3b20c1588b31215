package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/internal/testenv"
)

// lifeline is a pipe whose writing end a command and all its descendants inherit as descriptor 9.
// They report through it, and it ends only when the last of them has.
type lifeline struct {
	t     *testing.T
	lines *bufio.Reader
}

func startWithLifeline(t *testing.T, command *exec.Cmd) lifeline {
	t.Helper()
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer write.Close()
	t.Cleanup(func() { read.Close() })
	command.ExtraFiles = append(make([]*os.File, 9-3), write)
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	_ = read.SetReadDeadline(time.Now().Add(time.Minute))
	return lifeline{t, bufio.NewReader(read)}
}

func (l lifeline) await(lines int) {
	l.t.Helper()
	for range lines {
		if _, err := l.lines.ReadString('\n'); err != nil {
			l.t.Fatalf("no word from the jobs: %v", err)
		}
	}
}

// rest waits until every process is gone.
func (l lifeline) rest() string {
	l.t.Helper()
	text, err := io.ReadAll(l.lines)
	if err != nil {
		l.t.Fatalf("a process outlives the runner: %v", err)
	}
	return string(text)
}

func send(t *testing.T, command *exec.Cmd, signal syscall.Signal) {
	t.Helper()
	if err := command.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
}

func exitStatus(command *exec.Cmd) int {
	_ = command.Wait()
	return command.ProcessState.ExitCode()
}

func TestParallelLeavesNothingRunningAndResumesExactly(t *testing.T) {
	// Jobs c and d hang, in a grandchild that ignores SIGTERM, until the file "go" exists.
	const job = `case {} in c|d) [ -e go ] || { sh -c 'trap "" TERM; echo >&9; exec sleep 600' & wait; };; esac; echo {}`
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			args := []string{"-k", "-j2", "--joblog", "log", "--resume", job, ":::", "a", "b", "c", "d", "e"}
			first := parallelIn(t, dir, args...)
			var stdout, stderr strings.Builder
			first.Stdout, first.Stderr = &stdout, &stderr
			jobs := startWithLifeline(t, first)
			jobs.await(2)
			send(t, first, signal)
			if got := exitStatus(first); got != status || jobs.rest() != "" {
				t.Errorf("exit status %d", got)
			}
			if signal != syscall.SIGKILL && (stdout.String() != "a\nb\n" || !strings.Contains(stderr.String(), "To resume, run the same command again")) {
				t.Errorf("printed %q and %q", &stdout, &stderr)
			}

			log, _ := os.ReadFile(filepath.Join(dir, "log"))
			logged := strings.Count(string(log), "\n") - 1 // a kill may come before a and b are logged
			if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o600); err != nil {
				t.Fatal(err)
			}
			out, err := parallelIn(t, dir, args...).Output()
			if err != nil || logged > 2 || logged < 2 && signal != syscall.SIGKILL || string(out) != "a\nb\nc\nd\ne\n"[2*logged:] {
				t.Errorf("after %q, resuming printed %q, %v", log, out, err)
			}
		})
	}
}

func TestParallelStartsBeforeItsInputEndsAndStopsWithItsReader(t *testing.T) {
	t.Parallel()
	command := parallelIn(t, t.TempDir(), "-j2", "echo {} >&9; [ {} = 2 ] || exec sleep 600; echo {}")
	stdin, _ := command.StdinPipe()
	stdout, _ := command.StdoutPipe()
	var stderr strings.Builder
	command.Stderr = &stderr
	jobs := startWithLifeline(t, command)
	fmt.Fprintln(stdin, 1)
	jobs.await(1)
	stdout.Close()
	fmt.Fprintln(stdin, 2)
	if status := exitStatus(command); status != 141 || stderr.Len() > 0 || jobs.rest() != "2\n" {
		t.Errorf("exit status %d, %q", status, &stderr)
	}
}

func TestParallelCanBeStoppedWhileItsReaderIsStuck(t *testing.T) {
	t.Parallel()
	command := parallelIn(t, t.TempDir(), "--line-buffer", "yes", ":::", "a")
	stdout, _ := command.StdoutPipe()
	jobs := startWithLifeline(t, command)
	if _, err := stdout.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	send(t, command, syscall.SIGTERM)
	jobs.rest()
	if exitStatus(command) != 143 {
		t.Errorf("it ended with %v", command.ProcessState)
	}
}

func TestParallelGivesTokensBack(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "tokens")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	fifo, err := syscall.Open(path, syscall.O_RDWR|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(fifo)
	for _, c := range []struct {
		flag, makeflags string
		jobs            int
	}{{"--tokens=" + path, "", 2}, {"-j9", "-j3 --jobserver-auth=fifo:" + path, 3}} {
		_, _ = syscall.Write(fifo, []byte("xx"))
		command := parallelIn(t, "", c.flag, "echo >&9; sleep", ":::", "600", "600", "600", "600")
		command.Env = append(command.Env, "MAKEFLAGS="+c.makeflags)
		jobs := startWithLifeline(t, command)
		jobs.await(c.jobs)
		send(t, command, syscall.SIGINT)
		status, extra := exitStatus(command), jobs.rest()
		tokens := make([]byte, 9)
		n, _ := syscall.Read(fifo, tokens)
		if status != 130 || extra != "" || string(tokens[:max(n, 0)]) != "xx" {
			t.Errorf("%s: exit status %d, %d jobs too many, tokens %q", c.flag, status, len(extra), tokens)
		}
	}
}

func TestParallelSharesOneLimitWithMake(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "make")
	// Each job logs its start and end. The first three wait for one another, so the limit is reached.
	const job = `echo + >> events; until [ $(grep -c + events) -ge 3 ]; do sleep 0.01; done; sleep 0.03; echo - >> events`
	const makefile = "all: a b\na b:\n\t+hocket parallel -j8 -N0 sh job ::: 1 2 3 4\nwork: 1 2 3 4\n1 2 3 4:\n\tsh job\n"
	for _, line := range []string{
		"make -j3",
		"hocket parallel -j3 --jobserver make ::: work work",
		"hocket parallel -j3 --jobserver=fifo -N0 'seq 4 | hocket parallel -N0 sh job' ::: a b",
		"for i in 1 2; do hocket parallel -j3 --tokens fifo -N0 sh job ::: 1 2 3 4 & done; wait",
	} {
		dir := t.TempDir()
		_ = os.WriteFile(filepath.Join(dir, "job"), []byte(job), 0o600)
		_ = os.WriteFile(filepath.Join(dir, "Makefile"), []byte(makefile), 0o600)
		command := exec.CommandContext(t.Context(), "sh", "-c", line)
		command.Dir, command.Env = dir, parallelIn(t, dir).Env
		out, err := command.CombinedOutput()
		events, _ := os.ReadFile(filepath.Join(dir, "events"))
		running, peak := 0, 0
		for _, event := range strings.Fields(string(events)) {
			running += map[string]int{"+": 1, "-": -1}[event]
			peak = max(peak, running)
		}
		if err != nil || peak != 3 || len(events) != 8*4 || strings.Contains(string(out), "jobserver") {
			t.Errorf("%s: %v, %d at once in %q\n%s", line, err, peak, events, out)
		}
	}
}

func TestParallelJobsCannotHangOnTheTerminal(t *testing.T) {
	t.Parallel()
	command := exec.CommandContext(t.Context(), testenv.Need(t, "script"), "-qec", "hocket parallel 'cat /dev/tty;' ::: false", os.DevNull)
	command.Env = parallelIn(t, "").Env
	stdin, _ := command.StdinPipe()
	defer stdin.Close()
	out, _ := command.Output()
	for _, want := range []string{"/dev/tty: No such device", "1 of 1 job failed", "job 1, exit status 1: cat /dev/tty; false"} {
		if !strings.Contains(string(out), want) {
			t.Errorf("no %q in %q", want, out)
		}
	}
}

func TestRealRunCancelsItsTasksOrDiesWithThem(t *testing.T) {
	for signal, want := range map[syscall.Signal]string{syscall.SIGINT: "cleaned up\n", syscall.SIGKILL: ""} {
		file := filepath.Join(t.TempDir(), "tasks.ts")
		_ = os.WriteFile(file, []byte(`import { exec, task } from "hocket";
			task(function* () {
				try { yield* exec("sleep 600 & echo >&9; wait"); } finally { yield* exec("echo cleaned up >&9"); }
			});`), 0o600)
		command := exec.CommandContext(t.Context(), "hocket", "run", "--real", file)
		tasks := startWithLifeline(t, command)
		tasks.await(1)
		send(t, command, signal)
		if got := tasks.rest(); got != want || exitStatus(command) == 0 {
			t.Errorf("%v: %q, %v", signal, got, command.ProcessState)
		}
	}
}
