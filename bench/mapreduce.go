package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hocket-dev/hocket/core/mapreduce"
	"github.com/hocket-dev/hocket/internal/testenv"
)

func init() {
	register("mapreduce-go", inTemporaryFolder(goAgainstDuckDB))
	register("mapreduce-js", inTemporaryFolder(javaScriptAgainstSort))
}

const (
	megabyte   = 1_000_000
	vocabulary = 200_000
)

// The two usual ways to find the words of a line in JavaScript.
const (
	wordsBySplit = `export function map(line, emit) { for (const word of line.split(" ")) emit(word, 1); }`
	wordsByMatch = `export function map(line, emit) { for (const word of line.toLowerCase().match(/[a-z]+/g) ?? []) emit(word, 1); }`
	summed       = `export const combine = "sum", reduce = "sum";`
)

func inTemporaryFolder(suite func(r *report, folder string) error) func(*report) error {
	return func(r *report) error {
		folder, err := os.MkdirTemp("", "hocket-bench")
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
		return suite(r, folder)
	}
}

// writeLines writes about size bytes of lines, each made by appendLine.
func writeLines(path string, size int, appendLine func([]byte) []byte) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<20)
	for written := 0; written < size && err == nil; {
		line := append(appendLine(buffered.AvailableBuffer()), '\n')
		_, err = buffered.Write(line)
		written += len(line)
	}
	return errors.Join(err, buffered.Flush(), file.Close())
}

// writeZipfText writes lines of twelve words. Words have 2 to 11 letters, and ranks by Zipf's law.
func writeZipfText(path string, size int) error {
	random := rand.New(rand.NewPCG(1, 1))
	words := make([][]byte, vocabulary)
	for i := range words {
		for range 2 + random.IntN(10) {
			words[i] = append(words[i], byte('a'+random.IntN(26)))
		}
	}
	ranks := rand.NewZipf(random, 1.1, 1, vocabulary-1)
	return writeLines(path, size, func(line []byte) []byte {
		for range 12 {
			line = append(append(line, words[ranks.Uint64()]...), ' ')
		}
		return line[:len(line)-1]
	})
}

// captureTo returns a rival that runs a program, and keeps what it prints.
func captureTo(output *[]byte, program string, args ...string) func() error {
	return func() (err error) {
		command := exec.Command(program, args...)
		command.Env, command.Stderr = append(os.Environ(), "LC_ALL=C"), os.Stderr
		*output, err = command.Output()
		return err
	}
}

func countWordsInGo(path string) ([]byte, error) {
	text, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	scratch, err := os.Create(path + ".scratch")
	if err != nil {
		return nil, err
	}
	defer scratch.Close()
	job := mapreduce.Job[int, int]{
		Map: func(_, line string, emit func(string, int)) error {
			for word := range strings.SplitSeq(line, " ") {
				emit(word, 1)
			}
			return nil
		},
		Combine: func(a, b int) int { return a + b },
		Reduce: func(_ string, counts iter.Seq[int]) (total int, _ error) {
			for count := range counts {
				total += count
			}
			return total, nil
		},
	}
	var counts []byte
	err = job.Run(context.Background(), mapreduce.Options{Scratch: scratch}, []mapreduce.Input{{Name: path, Text: text}},
		func(word string, count int) error {
			counts = fmt.Appendf(counts, "%s\t%d\n", word, count)
			return nil
		})
	return counts, err
}

// goAgainstDuckDB takes the median of three rounds. Both use all cores, and give sorted counts.
func goAgainstDuckDB(r *report, folder string) error {
	duckdb, err := testenv.Find("duckdb")
	if err != nil {
		return fmt.Errorf("%w; conda-forge has it as duckdb-cli", err)
	}
	path := filepath.Join(folder, "text")
	if err := writeZipfText(path, 200*megabyte); err != nil {
		return err
	}
	query := fmt.Sprintf(`SELECT word, count(*) FROM (
		SELECT unnest(string_split(line, ' ')) AS word
		FROM read_csv('%s', columns = {line: 'VARCHAR'}, header = false, auto_detect = false)
	) GROUP BY word ORDER BY word`, path)
	var ours, theirs []byte
	times, err := medians(3,
		func() (err error) { ours, err = countWordsInGo(path); return err },
		captureTo(&theirs, duckdb, "-noheader", "-list", "-separator", "\t", "-c", query))
	if err != nil {
		return err
	}
	if !bytes.Equal(ours, theirs) {
		return errors.New("the counts differ from DuckDB's")
	}
	r.note("word count in Go, 200 MB", times[0], "s")
	r.atMost("  against DuckDB", times[0]/times[1], 1, "×")
	return nil
}

// javaScriptAgainstSort takes the median of five rounds of whole commands, under LC_ALL=C.
func javaScriptAgainstSort(r *report, folder string) error {
	path, bySplit, byMatch := filepath.Join(folder, "text"), filepath.Join(folder, "split.js"), filepath.Join(folder, "match.js")
	err := errors.Join(writeZipfText(path, 20*megabyte),
		os.WriteFile(bySplit, []byte(wordsBySplit+summed), 0o666), os.WriteFile(byMatch, []byte(wordsByMatch+summed), 0o666))
	if err != nil {
		return err
	}
	var split, matched, piped, want []byte
	times, err := medians(5,
		captureTo(&split, inRepo("bin/hocket"), "mapreduce", "-q", bySplit, path),
		captureTo(&matched, inRepo("bin/hocket"), "mapreduce", "-q", byMatch, path),
		captureTo(&piped, "sh", "-c", `tr ' ' '\n' < "$0" | sort | uniq -c`, path))
	if err != nil {
		return err
	}
	for line := range bytes.Lines(piped) {
		fields := bytes.Fields(line)
		want = fmt.Appendf(want, "%s\t%s\n", fields[1], fields[0])
	}
	if !bytes.Equal(split, want) || !bytes.Equal(matched, want) {
		return errors.New("the counts differ from those of uniq -c")
	}
	r.note("word count in JavaScript, 20 MB", times[0], "s")
	r.atMost("  against tr | sort | uniq -c", times[0]/times[2], 1.25, "×")
	r.atMost("  the same, with toLowerCase and a regular expression", times[1]/times[2], 1.25, "×")
	return nil
}
