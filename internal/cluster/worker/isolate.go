package worker

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"regexp"
	"sync"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/system/proc"
)

// JavaScript can end the process that runs it, as by overflowing Go's stack inside a built-in. So a
// worker makes each attempt that has a task file in a child process. The child has no connection to
// the broker: it calls on the worker for the run's data, over its standard input and output.

// AttemptCommand is the subcommand of `hocket worker` that must call [ServeAttempt].
const AttemptCommand = "attempt"

type operation int

const (
	opCreate operation = iota
	opWrite
	opClose
	opRead
	opRemove
	opLog
	// opReport ends the attempt, with a message.TaskReport as its data.
	opReport
)

// call is what the child asks for. Name is that of a blob.
type call struct {
	Op           operation
	Name         string
	Offset, Size int64
	Data         []byte
}

type reply struct {
	Data    []byte
	Failure message.TaskReport
}

// crash is the error of an attempt whose process ended without a report.
type crash string

func (c crash) Error() string { return "its process crashed: " + string(c) }

// Go's report of a crash begins with one of these.
var causeOfCrash = regexp.MustCompile(`(?m)^(?:fatal error|panic): (.{1,200})`)

// doIsolated is [assignment.do] in a child process.
func (a assignment) doIsolated(ctx context.Context, store shuffle.Store, log io.Writer) (mr.Result, error) {
	replies, toChild := io.Pipe()
	fromChild, calls := io.Pipe()
	server := attemptServer{ctx: ctx, store: store, log: log, created: map[string]io.WriteCloser{}}
	var serving sync.WaitGroup
	serving.Go(func() {
		server.serve(gob.NewDecoder(fromChild), gob.NewEncoder(toChild), message.Encode(a))
		toChild.Close()
		_, _ = io.Copy(io.Discard, fromChild) // it ends when calls is closed
	})
	var stderr taskLog
	ended, err := proc.Run(ctx, proc.Command{
		Path: proc.Self(), Args: []string{os.Args[0], "worker", AttemptCommand},
		Stdin: replies, Stdout: calls, Stderr: &stderr,
	})
	replies.Close()
	calls.Close()
	serving.Wait()

	report, damaged := message.Decode[message.TaskReport](server.report)
	if server.report != nil && damaged == nil {
		return report.Result, report.Err()
	}
	for name := range server.created {
		store.Remove(context.WithoutCancel(ctx), name)
	}
	if cause := causeOfCrash.FindSubmatch(stderr.text); cause != nil {
		return mr.Result{}, crash(bytes.ToValidUTF8(cause[1], nil))
	}
	return mr.Result{}, cmp.Or(err, context.Cause(ctx), error(crash(ended.String())))
}

// attemptServer is the worker's side of an attempt in a child process.
type attemptServer struct {
	ctx   context.Context
	store shuffle.Store
	log   io.Writer

	// created has nil for the blobs that have been closed.
	created map[string]io.WriteCloser
	report  []byte
}

func (s *attemptServer) serve(calls *gob.Decoder, replies *gob.Encoder, assignment []byte) {
	for answer := (reply{Data: assignment}); replies.Encode(answer) == nil; {
		var c call
		if calls.Decode(&c) != nil {
			break
		}
		data, err := s.answer(c)
		answer = reply{data, message.ReportOfTask(mr.Result{}, err)}
	}
	for name := range s.created {
		_, _ = s.answer(call{Op: opClose, Name: name}) // an open one is of a failed attempt
	}
}

func (s *attemptServer) answer(c call) (data []byte, err error) {
	switch c.Op {
	case opCreate:
		s.created[c.Name], err = s.store.Create(s.ctx, c.Name)
	case opWrite:
		_, err = s.created[c.Name].Write(c.Data)
	case opClose:
		if blob := s.created[c.Name]; blob != nil {
			s.created[c.Name], err = nil, blob.Close()
		}
	case opRead:
		blob, err := s.store.Open(s.ctx, c.Name, c.Offset, c.Size)
		if err != nil {
			return nil, err
		}
		defer blob.Close()
		data = make([]byte, c.Size)
		_, err = io.ReadFull(blob, data)
		return data, err
	case opRemove:
		s.store.Remove(context.WithoutCancel(s.ctx), c.Name)
	case opLog:
		_, err = s.log.Write(c.Data)
	case opReport:
		s.report = c.Data
	}
	return nil, err
}

// ServeAttempt is the child's side: it makes the one attempt that its worker writes to in.
func ServeAttempt(ctx context.Context, in io.Reader, out io.Writer) error {
	link := &workerLink{replies: gob.NewDecoder(in), calls: gob.NewEncoder(out)}
	var first reply
	if err := link.replies.Decode(&first); err != nil {
		return fmt.Errorf("only `hocket worker` can use this command: %w", err)
	}
	a, err := message.Decode[assignment](first.Data)
	if err != nil {
		return err
	}
	report := message.ReportOfTask(a.do(ctx, link, remoteBlob{worker: link, write: opLog}))
	_, err = link.ask(call{Op: opReport, Data: message.Encode(report)})
	return err
}

// workerLink is a [shuffle.Store] whose calls the worker makes. It is safe for concurrent use.
type workerLink struct {
	mutex   sync.Mutex
	calls   *gob.Encoder
	replies *gob.Decoder
}

func (l *workerLink) ask(c call) ([]byte, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var r reply
	err := l.calls.Encode(c)
	if err == nil {
		err = l.replies.Decode(&r)
	}
	if err != nil {
		return nil, fmt.Errorf("the worker has gone: %s", err.Error()) // an EOF here is not the end of a blob
	}
	return r.Data, r.Failure.Err()
}

func (l *workerLink) Create(_ context.Context, name string) (io.WriteCloser, error) {
	_, err := l.ask(call{Op: opCreate, Name: name})
	return remoteBlob{l, name, opWrite}, err
}

func (l *workerLink) Open(_ context.Context, name string, offset, size int64) (io.ReadCloser, error) {
	section := io.NewSectionReader(remoteBlob{worker: l, name: name}, offset, size)
	return io.NopCloser(bufio.NewReaderSize(section, int(min(size, broker.ChunkSize)))), nil
}

func (l *workerLink) Remove(_ context.Context, name string) {
	_, _ = l.ask(call{Op: opRemove, Name: name}) // what is left goes when the run ends
}

// remoteBlob is one of the worker's store, or its log.
type remoteBlob struct {
	worker *workerLink
	name   string
	write  operation
}

func (b remoteBlob) ReadAt(buffer []byte, offset int64) (int, error) {
	data, err := b.worker.ask(call{Op: opRead, Name: b.name, Offset: offset, Size: int64(len(buffer))})
	if err != nil {
		return 0, err
	}
	return copy(buffer, data), nil
}

func (b remoteBlob) Write(data []byte) (int, error) {
	if _, err := b.worker.ask(call{Op: b.write, Name: b.name, Data: data}); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (b remoteBlob) Close() error {
	_, err := b.worker.ask(call{Op: opClose, Name: b.name})
	return err
}
