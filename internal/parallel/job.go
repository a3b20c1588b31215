// Package parallel is `hocket parallel`: it makes jobs from input, runs them under the rules of
// core/pool, and delivers their output in order.
//
// A [Plan] gives the [Work], and [Run] does it. Only an [Executor] touches a job's process, so
// another one can run jobs elsewhere while ordering, output, the job log and halting stay the same.
package parallel

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hocket-dev/hocket/internal/parallel/joblog"
	"github.com/hocket-dev/hocket/internal/parallel/template"
	"github.com/hocket-dev/hocket/internal/system/proc"
)

// Job is one command with its input. Its strings need not be UTF-8, and have a NUL byte wherever the slot number belongs.
type Job struct {
	// Seq counts from 1, in the order of the input.
	Seq     int
	Command string
	Dir     string
	// Args are the values of which the command was made.
	Args []string
	// Stdin is nil unless the job was cut from a stream by --pipe. Open, if set, gives its input
	// instead, from the start. Size is that of either, if it is known.
	Stdin []byte
	Open  func() io.Reader
	Size  int64
	// Tag begins each line of the output.
	Tag string
	// Results says where the output is saved instead: in a folder, if it ends in a slash.
	Results string
	// Digest tells the job from others with the same Command, where the command alone cannot.
	Digest string
	// Refusal, if set, says why the job must fail without running.
	Refusal string
}

func (j *Job) identity() joblog.Identity {
	return joblog.Identity{Command: j.Command, Digest: j.Digest, Piped: j.piped()}
}

func (j *Job) piped() bool { return j.Stdin != nil || j.Open != nil }

// weight is roughly the memory that the job takes.
func (j *Job) weight() int64 {
	const fixed, perValue = 260, 16
	size := fixed
	for _, value := range j.Args {
		size += perValue + len(value)
	}
	return int64(size + len(j.Command) + len(j.Dir) + cap(j.Stdin) + len(j.Tag) + len(j.Results))
}

// Work is the jobs of one run.
type Work struct {
	// Jobs can be ranged over once. It may block, and an error ends it.
	Jobs iter.Seq2[Job, error]
	// Count, if set, counts the jobs without using them up.
	Count func() (int, error)
	// Columns are the names of the jobs' Args, if the lists have headers.
	Columns []string
}

// Outcome is the end of one attempt at a job.
type Outcome struct {
	proc.Result
	// Host is empty for this machine.
	Host string
	// Slot, if not 0, is where the job really ran. It replaces the given one in what is reported.
	Slot int
}

// Executor runs one attempt at a job, in a slot counted from 1, and blocks until it is over. Many
// calls run at once. When ctx ends it must stop the job, and return an Outcome marked Stopped.
//
// A job that fails gives only an Outcome. An error means that no job can be expected to run, and
// ends the whole run.
type Executor func(ctx context.Context, job Job, slot int, stdout, stderr io.Writer) (Outcome, error)

// Local returns the Executor that runs jobs on this machine, with env added to their environment.
// A deadline on its ctx is a time-out.
func Local(shell string, stop proc.TermSeq, env ...string) Executor {
	pid := "PARALLEL_PID=" + strconv.Itoa(os.Getpid())
	scratch := scratchNames(env)
	return func(ctx context.Context, job Job, slot int, stdout, stderr io.Writer) (Outcome, error) {
		command := proc.Command{
			Line: template.InSlot(job.Command, slot), Shell: shell, Dir: template.InSlot(job.Dir, slot), Stdout: stdout, Stderr: stderr,
			TermSeq: stop,
			Env:     append([]string{"PARALLEL_SEQ=" + strconv.Itoa(job.Seq), "PARALLEL_JOBSLOT=" + strconv.Itoa(slot), pid}, env...),
		}
		temporary := scratch()
		defer removeIfMade(temporary)
		command.Env = append(command.Env, "PARALLEL_TMP="+temporary)
		if job.Open != nil {
			command.Stdin = job.Open()
		} else if job.Stdin != nil {
			command.Stdin = bytes.NewReader(job.Stdin)
		}
		if job.Refusal != "" {
			return refuse(job, job.Refusal, stderr)
		}
		if strings.Contains(job.Command, AsFile.setUp) { // the shell would let everyone read the block
			if err := os.WriteFile(temporary, nil, 0o600); err != nil {
				return refuse(job, "cannot keep its input: "+err.Error(), stderr)
			}
		}
		if command.Dir != "" {
			if err := os.MkdirAll(command.Dir, 0o777); err != nil {
				return refuse(job, "cannot make its folder: "+err.Error(), stderr)
			}
		}
		result, err := proc.Run(ctx, command)
		if _, unstarted := errors.AsType[*proc.StartError](err); unstarted && (errors.Is(err, syscall.E2BIG) || errors.Is(err, os.ErrPermission)) {
			return refuse(job, err.Error(), stderr)
		}
		return Outcome{Result: result}, err
	}
}

// removeIfMade takes one system call for the many jobs that make nothing there.
func removeIfMade(path string) {
	if err := syscall.Unlink(path); err != nil && !errors.Is(err, syscall.ENOENT) {
		os.RemoveAll(path)
	}
}

// scratchNames returns a source of names for $PARALLEL_TMP, in the jobs' own $TMPDIR.
func scratchNames(env []string) func() string {
	folder := os.TempDir()
	for _, entry := range env {
		if value, found := strings.CutPrefix(entry, "TMPDIR="); found {
			folder = value
		}
	}
	folder, _ = filepath.Abs(folder) // jobs may run in another folder; without a current one, none can run
	return func() string { return filepath.Join(folder, "par"+rand.Text()) }
}

// adjusted is execute with what Options.Nice and Options.SlotVariable add to each command.
func adjusted(execute Executor, shell string, options Options) Executor {
	return func(ctx context.Context, job Job, slot int, stdout, stderr io.Writer) (Outcome, error) {
		if options.SlotVariable != "" { // it counts from 0, as in xargs
			job.Command = fmt.Sprintf("export %s=%d; %s", options.SlotVariable, slot-1, job.Command)
		}
		if options.Nice != 0 {
			script := template.Quote(" " + template.InSlot(job.Command, slot))
			job.Command = fmt.Sprintf("exec nice -n %d %s -c %s", options.Nice, template.Quote(shell), script)
		}
		return execute(ctx, job, slot, stdout, stderr)
	}
}

// refuse fails a job as a shell fails a command that it cannot execute.
func refuse(job Job, reason string, stderr io.Writer) (Outcome, error) {
	_, err := fmt.Fprintf(stderr, "hocket: job %d: %s\n", job.Seq, reason)
	return Outcome{Result: proc.Result{Code: 126, Started: time.Now()}}, err
}
