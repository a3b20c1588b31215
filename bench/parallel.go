package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

func init() {
	register("parallel", shortJobsAgainstXargs)
	register("parallel-memory", inTemporaryFolder(runnerMemory))
	register("pipepart", inTemporaryFolder(pipepartAgainstGNU))
	register("real", realRuns)
}

func numberedLines(count int) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strconv.Itoa(i+1) + "\n")
	}
	return text.String()
}

func shortJobsAgainstXargs(r *report) error {
	input := numberedLines(2000)
	fed := func(program string, args ...string) func() error {
		return func() error {
			command := exec.Command(program, args...)
			command.Stdin, command.Stderr = strings.NewReader(input), os.Stderr
			return command.Run()
		}
	}
	times, err := medians(5, fed(inRepo("bin/hocket"), "parallel", "-j2", "true"), fed("xargs", "-P2", "-n1", "true"))
	if err != nil {
		return err
	}
	r.note("2,000 runs of true, two at once: xargs -P2 -n1", times[1], "s")
	r.atMost("hocket parallel -j2, against xargs", times[0]/times[1], 0.9, "×")
	gnu, err := medians(1, fed("parallel", "-j2", "true"))
	if err != nil {
		return err
	}
	r.note("GNU parallel -j2, against xargs", gnu[0]/times[1], "×")
	return nil
}

func pipepartAgainstGNU(r *report, folder string) error {
	const lines = 10_000_000
	data := filepath.Join(folder, "data")
	script := `yes "$(printf %099d 0)" | head -n "$1" > "$2"`
	if err := exec.Command("sh", "-c", script, "sh", strconv.Itoa(lines), data).Run(); err != nil {
		return err
	}
	counting := func(command ...string) func() error {
		return func() error {
			output, err := exec.Command(command[0], append(command[1:], "-j2", "--pipepart", "-a", data, "wc", "-l")...).Output()
			total := 0
			for _, word := range strings.Fields(string(output)) {
				count, _ := strconv.Atoi(word) // anything else shows in the total
				total += count
			}
			if err != nil || total != lines {
				return fmt.Errorf("%s counted %d lines of %d: %w", command[0], total, lines, err)
			}
			return nil
		}
	}
	times, err := medians(5, counting(inRepo("bin/hocket"), "parallel"), counting("parallel"))
	if err != nil {
		return err
	}
	r.note("wc -l on 1 GB in parts, two at once: GNU parallel", times[1], "s")
	r.atMost("hocket parallel --pipepart, against GNU", times[0]/times[1], 1, "×")
	return nil
}

func runnerMemory(r *report, folder string) error {
	const million = 1_000_000
	list, log := filepath.Join(folder, "list"), filepath.Join(folder, "log")
	// The log has all but the last thousand jobs.
	script := `seq "$1" > "$2"; awk -v n="$1" '$1 <= n - 1000 { printf "%d\t:\t0\t0\t0\t0\t0\t0\techo %d\n", $1, $1 }' "$2" > "$3"`
	if err := exec.Command("sh", "-c", script, "sh", strconv.Itoa(million), list, log).Run(); err != nil {
		return err
	}
	for _, c := range []struct {
		what  string
		bytes int64
		args  []string
	}{
		{"a million inputs, a job each, with --dry-run", 11_888_896, []string{"--dry-run", "-a", list, "echo"}},
		{"a million inputs, run a thousand to a job", 6_888_896, []string{"-k", "-n1000", "-a", list, "echo"}},
		{"a million inputs, resumed for the last thousand", 7001, []string{"--joblog", log, "--resume", "-a", list, "echo"}},
		{"1 GB of output under -k, waiting for a slow first job", 1e9, []string{
			"-k", "-j8", "[ {} != 1 ] || sleep 3; head -c 10000000 /dev/zero", ":::", strings.TrimSpace(numberedLines(100)),
		}},
	} {
		printed, peak, err := outputAndPeak(append([]string{"parallel"}, c.args...))
		if err != nil || printed != c.bytes {
			return fmt.Errorf("%s: printed %d bytes of %d: %w", c.what, printed, c.bytes, err)
		}
		r.atMost("peak memory: "+c.what, peak, 100, "MB")
	}
	return nil
}

func outputAndPeak(args []string) (printed int64, peakMB float64, err error) {
	command, peak := measured(inRepo("bin/hocket"), args...)
	command.Stderr = os.Stderr
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return 0, 0, err
	}
	printed, _ = io.Copy(io.Discard, output) // a failure shows in the count
	if err := command.Wait(); err != nil {
		return printed, 0, err
	}
	return printed, peak(), nil
}

var secondsTaken = regexp.MustCompile(` in ([\d.]+) s\n$`)

// exampleSeconds runs an example, and returns the time that it reports.
func exampleSeconds(name string, flags ...string) (float64, error) {
	output, err := exec.Command(inRepo("bin/hocket"), append([]string{"run", inRepo("examples/real/" + name)}, flags...)...).Output()
	match := secondsTaken.FindSubmatch(output)
	if err != nil || match == nil {
		return 0, fmt.Errorf("%s printed %q: %w", name, output, err)
	}
	return strconv.ParseFloat(string(match[1]), 64)
}

func realRuns(r *report) error {
	const scale = 2000 // five minutes become 0.15 s
	var seconds [4]float64
	for i, run := range [][]string{
		{"download.ts", "--real", "--param", "workers=1"},
		{"download.ts", "--real", "--param", "workers=20"},
		{"backfill.ts"},
		{"backfill.ts", "--real", "--param", fmt.Sprint("seconds=", 300.0/scale)},
	} {
		var err error
		seconds[i], err = exampleSeconds(run[0], run[1:]...)
		if err != nil {
			return err
		}
	}
	r.atLeast("thumbnails with downloads of 1 s: 20 workers against one", seconds[0]/seconds[1], 15, "×")
	predicted := seconds[2] / scale
	r.note("backfill at 1/2,000 of the time: simulated", predicted, "s")
	r.note("backfill at 1/2,000 of the time: real", seconds[3], "s")
	r.atMost("error of the prediction", 100*math.Abs(predicted-seconds[3])/seconds[3], 10, "%")
	return nil
}
