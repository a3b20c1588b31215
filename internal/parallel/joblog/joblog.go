// Package joblog writes the log of finished jobs in GNU parallel's format, and resumes from it.
package joblog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/hocket-dev/hocket/internal/system/proc"
)

const (
	header = "Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand"
	// A command that does not show all of its job's input ends in this shell comment, followed by a
	// digest. The number is the version of the digest.
	digestMark = " #hocket1:"
	// GNU parallel logs a job that timed out with this exit status.
	timedOut = -1
)

// Entry is one finished job.
type Entry struct {
	Seq int
	// Host is empty for this machine.
	Host           string
	Result         proc.Result
	Sent, Received int64
	Command        string
	// Digest is the job's [Identity.Digest].
	Digest string
}

// Log is an open job log.
type Log struct {
	name string
	out  io.Writer
	file *os.File
	// regular says that it is a file which can be read again.
	regular bool
}

// To returns a log on w, such as standard output.
func To(w io.Writer) *Log { return &Log{name: "-", out: w} }

// Open opens the log at path, and locks it against other runs. It changes nothing until [Log.Begin].
func Open(path string) (*Log, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	l := &Log{name: path, out: file, file: file}
	if err != nil {
		return nil, l.explain(err)
	}
	info, err := file.Stat()
	l.regular = err == nil && info.Mode().IsRegular() && !isStream(path)
	// Some network file systems have no locks, which is no reason to refuse.
	if l.regular && errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		file.Close()
		return nil, fmt.Errorf("another run is writing the job log %s; wait for it, or name another log", path)
	}
	return l, nil
}

// Find tells whether an entry has that Seq and Starttime, which a spreadsheet may have rounded. It
// also counts the entries, or gives -1 if no run has begun this log.
func (l *Log) Find(seq, started string) (found bool, count int, err error) {
	if !l.regular {
		return false, -1, nil
	}
	_, decimals, _ := strings.Cut(started, ".")
	wanted, _ := strconv.ParseFloat(started, 64) // no job started at 0
	size, err := scan(l.name, func(entry line) {
		count++
		if strconv.Itoa(entry.seq) == seq {
			logged, err := strconv.ParseFloat(entry.started, 64)
			found = found || err == nil && math.Abs(logged-wanted) < 0.6*math.Pow10(-len(decimals))
		}
	})
	if size == 0 {
		count = -1
	}
	return found, count, err
}

// Begin readies the log for entries. With keep, the old ones stay, except for a last one that was
// cut off; otherwise it starts afresh.
func (l *Log) Begin(keep bool) (err error) {
	var size int64
	if l.regular && keep {
		size, err = scan(l.name, func(line) {})
	}
	if l.regular && err == nil {
		err = l.explain(l.file.Truncate(size))
	}
	if err != nil || size > 0 {
		return err
	}
	return l.write(header + "\n")
}

// Columns returns the names of the log's columns.
func Columns() []string { return strings.Split(header, "\t") }

// Columns returns the entry's texts for those, without its digest.
func (e Entry) Columns() []string {
	result := e.Result
	if result.TimedOut {
		result.Code, result.Signal = timedOut, cmp.Or(result.Signal, syscall.SIGTERM)
	}
	return []string{
		strconv.Itoa(e.Seq), cmp.Or(e.Host, ":"), fmt.Sprintf("%.3f", float64(result.Started.UnixMilli())/1000),
		fmt.Sprintf("%.3f", result.Runtime.Seconds()), fmt.Sprint(e.Sent), fmt.Sprint(e.Received),
		strconv.Itoa(result.Code), strconv.Itoa(int(result.Signal)), e.Command,
	}
}

// Add logs a job with one write, so that a kill can cut off at most the last line.
func (l *Log) Add(entry Entry) error {
	columns := entry.Columns()
	columns[3] = fmt.Sprintf("%10s", columns[3])
	line := oneLine(strings.Join(columns, "\t"))
	if entry.Digest != "" {
		line += digestMark + entry.Digest
	}
	return l.write(line + "\n")
}

// oneLine writes line ends as GNU parallel does.
func oneLine(command string) string { return strings.ReplaceAll(command, "\n", "\x00") }

func (l *Log) write(text string) error {
	_, err := io.WriteString(l.out, text)
	return l.explain(err)
}

// Close ends the log.
func (l *Log) Close() error {
	if l.file == nil {
		return nil
	}
	return l.explain(l.file.Close())
}

func (l *Log) explain(err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot write the job log %s: %w", l.name, err)
}

// isStream tells whether path names an open descriptor, whose file is not the log's to empty.
func isStream(path string) bool {
	return strings.HasPrefix(path, "/dev/std") || strings.HasPrefix(path, "/dev/fd/")
}
