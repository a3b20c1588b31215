package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/hocket-dev/hocket/internal/testenv"
)

func init() { register("mapreduce-spark", inTemporaryFolder(sparkAgainstLocal)) }

// sparkAgainstLocal has no target. It says what Spark costs where it has no more cores to offer.
func sparkAgainstLocal(r *report, folder string) error {
	submit, err := testenv.Find("spark-submit")
	if err != nil {
		return fmt.Errorf("%w; conda-forge has it in pyspark", err)
	}
	path, job := filepath.Join(folder, "text"), filepath.Join(folder, "words.js")
	for _, size := range []int{1, 200} {
		if err := errors.Join(writeZipfText(path, size*megabyte), os.WriteFile(job, []byte(wordsBySplit+summed), 0o666)); err != nil {
			return err
		}
		output := filepath.Join(folder, fmt.Sprint("counts-", size))
		spark := exec.Command(submit, "--master=local[*]", "--conf=spark.ui.enabled=false",
			inRepo("spark/driver.py"), "--hocket", inRepo("bin/hocket"), job, path, "-o", output)
		spark.Env = append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1", "PATH="+filepath.Dir(submit)+string(os.PathListSeparator)+os.Getenv("PATH"))
		var local, parts []byte
		times, err := medians(1, captureTo(&local, inRepo("bin/hocket"), "mapreduce", "-q", job, path), spark.Run)
		err = errors.Join(err, captureTo(&parts, "sh", "-c", `sort "$0"/part-*`, output)())
		if err != nil {
			return err
		}
		if !bytes.Equal(local, parts) {
			return errors.New("the counts on Spark differ from the local ones")
		}
		r.note(fmt.Sprintf("word count on Spark in local mode, %d MB", size), times[1], "s")
		r.note("  hocket mapreduce alone", times[0], "s")
	}
	return nil
}
