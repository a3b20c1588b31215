package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/testenv"
)

func TestSparkRunsATaskFileAndFailsWithIt(t *testing.T) {
	t.Parallel()
	submit, folder := testenv.Need(t, "spark-submit"), t.TempDir()
	driver, err := filepath.Abs("../../spark/driver.py")
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"a.txt": "\uFEFFto be or\r\nnot to be", "b.txt": "être\tou be\n", "lib.js": `export const words = (line) => line.split(" ");`,
		"job.js": `import { param } from "hocket";
			import { words } from "./lib.js";
			const refused = param("refused", "");
			export function map(line, emit) { for (const word of words(line)) emit(word, 1); }
			export const combine = "sum";
			export function reduce(word, counts) {
				if (word === refused) throw new Error("no good");
				return { count: [...counts].reduce((a, b) => a + b) };
			}`,
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	run := func(program string, args ...string) (string, error) {
		command := exec.Command(program, args...)
		// Spark needs the Python that it was installed with.
		command.Dir, command.Env = folder, append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1", "GORACE=atexit_sleep_ms=0",
			"JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC", // Java starts in half the time
			"PATH="+filepath.Dir(submit)+string(os.PathListSeparator)+os.Getenv("PATH"))
		output, err := command.CombinedOutput()
		return string(output), err
	}
	spark := []string{"--master=local[2]", "--conf=spark.ui.enabled=false", "--files=lib.js", driver, "job.js", "a.txt", "b.txt"}

	if output, err := run(submit, append(spark, "-o", "good")...); err != nil {
		t.Fatal(err, output)
	}
	want, _ := run("hocket", "mapreduce", "-q", "job.js", "a.txt", "b.txt")
	if got, err := run("sh", "-c", "cat good/_SUCCESS good/part-* | LC_ALL=C sort"); err != nil || got != want || !strings.Contains(got, `{"count":3}`) {
		t.Errorf("Spark gave %q, %v; want %q", got, err, want)
	}

	output, err := run(submit, append(spark, "-o", "bad", "--param=refused=not")...)
	if err == nil || !strings.Contains(output, `reduce of the key "not": Error: no good`) {
		t.Errorf("a failing stage gave %v, and:\n%s", err, output)
	}
	if _, err := os.Stat(filepath.Join(folder, "bad", "_SUCCESS")); err == nil {
		t.Error("the failed job wrote _SUCCESS")
	}
}
