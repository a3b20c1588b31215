// Package streaming runs commands as the stages of a job, in Hadoop Streaming's format.
//
// A command reads and writes lines. What comes before the first tab of a line is its key, and the
// rest its value. A line with no tab is a key alone, and is passed on as it was written.
package streaming

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
	"github.com/hocket-dev/hocket/internal/engine/record"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/system/proc"
)

// Command is a line for /bin/sh, and how to talk to it.
type Command struct {
	Line string
	// Dir is the folder in which it runs; by default, the current one.
	Dir string
	// KeyFields is how many tab-separated fields of an output line make its key. 0 means 1.
	KeyFields int
	// Log gets what the command writes to standard error, other than counters. What it wrote last
	// before failing goes into the error instead.
	Log io.Writer
	// Timeout, if above 0, fails a command that neither reads nor writes for that long.
	Timeout time.Duration
}

// Mapper runs the command once for each piece of a split, so that it can be told the file's name.
func (c Command) Mapper(task *mr.MapTask) error {
	return task.Pieces(func(piece mr.Piece, reader *record.Reader) error {
		env := []string{"mapreduce_map_input_file=" + piece.File, "map_input_file=" + piece.File}
		err := c.run(task.Task, "mapper", env, func(stdin *bufio.Writer) error {
			for {
				if ok, err := task.Next(reader); !ok {
					return err
				}
				_, _ = stdin.WriteString(reader.Text()) // an error sticks, and the next write returns it
				if err := stdin.WriteByte('\n'); err != nil {
					return err
				}
			}
		}, func(key, value []byte) error { return task.Emit(string(key), value) })
		if errors.As(err, new(*failure)) {
			return fmt.Errorf("%s, lines %d to %d: %w", piece.File, max(piece.Line, 1), max(piece.Line, reader.Line(), 1), err)
		}
		return err
	})
}

// Identity is the map of a job that has none: each line of input is a pair.
func (c Command) Identity(task *mr.MapTask) error {
	use := c.pairsTo(func(key, value []byte) error { return task.Emit(string(key), value) })
	return task.Records(func(reader *record.Reader) error { return use([]byte(reader.Text())) })
}

// Stage runs the command once over all the groups that it is given. role names it in messages.
func (c Command) Stage(role string) mr.Stage {
	return func(task *mr.Task, in shuffle.Groups, out shuffle.Sink) error {
		return c.run(task, role, nil, func(stdin *bufio.Writer) error {
			return shuffle.Copy(in, func(key, value []byte) error {
				_, err := stdin.Write(mr.AppendLine(stdin.AvailableBuffer(), key, value))
				return err
			})
		}, out)
	}
}

// failure is a command that ran and did not succeed.
type failure struct {
	role, line string
	result     proc.Result
	stderr     []byte
}

func (f *failure) Error() string {
	message := fmt.Sprintf("the %s `%s` ended with %v", f.role, f.line, f.result)
	if said := bytes.TrimSpace(f.stderr); len(said) > 0 {
		message += ", and wrote:\n  " + string(bytes.ReplaceAll(said, []byte("\n"), []byte("\n  ")))
	}
	return message
}

// run starts the command, feeds it from another goroutine, and gives its output to out.
func (c Command) run(task *mr.Task, role string, env []string, feed func(*bufio.Writer) error, out shuffle.Sink) error {
	stdin, feeder := io.Pipe()
	fed := make(chan error)
	go func() {
		buffered := bufio.NewWriterSize(feeder, 64<<10)
		err := feed(buffered)
		if err == nil {
			err = buffered.Flush()
		}
		feeder.CloseWithError(err)
		fed <- err
	}()
	log := stderrLog{counters: &task.Counters, to: c.Log}
	stdout, stderr := lineWriter{use: c.pairsTo(out)}, lineWriter{use: log.add}
	result, err := runWatched(task.Ctx, c.Timeout, proc.Command{
		Line: c.Line, Dir: c.Dir, Env: append(env, environment(task)...), Stdin: stdin, Stdout: &stdout, Stderr: &stderr,
	})
	if err == nil && result.OK() {
		// Like head(1), it may stop reading early. The rest still has to be checked and counted.
		_, _ = io.Copy(io.Discard, stdin)
		err = stdout.Close()
	}
	stdin.Close()
	if feedErr := <-fed; feedErr != nil && !errors.Is(feedErr, io.ErrClosedPipe) {
		return feedErr
	}
	err = cmp.Or(stdout.err, err, stderr.Close())
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission) {
		return mr.Permanent(err)
	} else if err != nil {
		return err
	}
	if result.OK() {
		log.pass(len(log.held))
		return nil
	}
	err = &failure{role, c.Line, result, log.held}
	if result.TimedOut {
		return mr.Permanent(fmt.Errorf("the %s `%s` neither read nor wrote for %s; raise --timeout if it needs longer",
			role, c.Line, units.FormatDuration(c.Timeout)))
	}
	if result.Code == 126 || result.Code == 127 { // the shell could not start it
		return mr.Permanent(err)
	}
	return err
}

// environment has the settings that Hadoop gives its commands.
func environment(task *mr.Task) []string {
	id := fmt.Sprintf("hocket_0001_%c_%06d", task.Phase[0], task.Index)
	return []string{
		"mapreduce_task_id=task_" + id,
		fmt.Sprintf("mapreduce_task_attempt_id=attempt_%s_%d", id, task.Number-1),
		fmt.Sprint("mapreduce_task_partition=", task.Index),
		fmt.Sprint("mapreduce_task_ismap=", task.Phase == tracker.Map),
		fmt.Sprint("mapreduce_job_reduces=", task.Reducers),
	}
}

func (c Command) pairsTo(out shuffle.Sink) func(line []byte) error {
	var value []byte
	return func(line []byte) error {
		end := -1
		for range max(c.KeyFields, 1) {
			field := bytes.IndexByte(line[end+1:], '\t')
			if field < 0 {
				return out(line, nil)
			}
			end += 1 + field
		}
		value = mr.AppendString(value[:0], line[end+1:])
		return out(line[:end], value)
	}
}
