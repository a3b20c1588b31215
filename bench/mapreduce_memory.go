package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"
)

func init() { register("mapreduce-memory", inTemporaryFolder(distinctKeysInBoundedMemory)) }

// measured returns a command to start at once, and a function that gives its peak resident memory,
// in MB, when it has ended.
func measured(program string, args ...string) (command *exec.Cmd, peakMB func() float64) {
	// On Linux a child's peak starts at its parent's, which earlier suites have raised.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	command = exec.Command(program, args...)
	return command, func() float64 {
		peak := float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		if runtime.GOOS != "darwin" {
			peak *= 1024
		}
		return peak / megabyte
	}
}

// countDistinct counts size bytes of lines that rarely repeat, and checks that none was lost.
func countDistinct(folder string, size int) (seconds, peakMB float64, err error) {
	path, job := filepath.Join(folder, "keys"), filepath.Join(folder, "count.js")
	random, lines := rand.New(rand.NewPCG(1, 1)), 0
	err = errors.Join(os.WriteFile(job, []byte(wordsBySplit+summed), 0o666), writeLines(path, size, func(line []byte) []byte {
		lines++
		return strconv.AppendUint(append(line, "https://example.org/item/"...), (1+random.Uint64N(uint64(size/4)))*0x9E3779B97F4A7C15, 36)
	}))
	if err != nil {
		return 0, 0, err
	}
	command, peak := measured(inRepo("bin/hocket"), "mapreduce", "-q", job, path, "--memory", "256MB")
	command.Stderr = os.Stderr
	stdout, err := command.StdoutPipe()
	start := time.Now()
	err = errors.Join(err, command.Start())
	if err != nil {
		return 0, 0, err
	}
	for results := bufio.NewScanner(stdout); results.Scan(); {
		count, _ := strconv.Atoi(string(results.Bytes()[bytes.IndexByte(results.Bytes(), '\t')+1:]))
		lines -= count
	}
	if err := command.Wait(); err != nil {
		return 0, 0, err
	}
	if lines != 0 {
		return 0, 0, fmt.Errorf("the counts are off by %d", lines)
	}
	return time.Since(start).Seconds(), peak(), nil
}

// distinctKeysInBoundedMemory counts URLs of about 39 bytes with a JavaScript job, and reads the
// sorted results from a pipe. "About ten times the time" is taken to be at most twelve.
func distinctKeysInBoundedMemory(r *report, folder string) error {
	small, _, err := countDistinct(folder, 200*megabyte)
	if err != nil {
		return err
	}
	big, peak, err := countDistinct(folder, 2000*megabyte)
	if err != nil {
		return err
	}
	r.note("200 MB of mostly distinct keys, with --memory 256MB", small, "s")
	r.note("2 GB of mostly distinct keys, with --memory 256MB", big, "s")
	r.atMost("  peak resident memory", peak, 400, "MB")
	r.atMost("  against the time for 200 MB", big/small, 12, "×")
	return nil
}
