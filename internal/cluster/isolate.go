package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"sync"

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
	opOpen
	opRemove
	opRead
	opWrite
	opClose
	opLog
	// opReport ends the attempt, with a taskReport as its data.
	opReport
)

// call is what the child asks for. Handle names a blob that it has open.
type call struct {
	Op           operation
	Name         string
	Handle       int
	Offset, Size int64
	Data         []byte
}

type reply struct {
	Handle int
	Data   []byte
	// Error is the text of the call's error, unless that is EOF.
	Error          string
	EOF, Permanent bool
}

// crash is the error of an attempt whose process ended without a report.
type crash string

func (c crash) Error() string { return "its process crashed: " + string(c) }

// Go's last words begin with one of these.
var causeOfCrash = regexp.MustCompile(`(?m)^(?:fatal error|panic): (.{1,200})`)

// doIsolated is [assignment.do] in a child process.
func (a assignment) doIsolated(ctx context.Context, store shuffle.Store, log io.Writer) (mr.Result, error) {
	replies, toChild := io.Pipe()
	fromChild, calls := io.Pipe()
	server := attemptServer{ctx: ctx, store: store, log: log, open: map[int]io.Closer{}}
	var serving sync.WaitGroup
	serving.Go(func() {
		server.serve(gob.NewDecoder(fromChild), gob.NewEncoder(toChild), encode(a))
		toChild.Close()
		_, _ = io.Copy(io.Discard, fromChild) // it ends when calls is closed
	})
	var lastWords taskLog
	ended, err := proc.Run(ctx, proc.Command{
		Path: proc.Self(), Args: []string{os.Args[0], "worker", AttemptCommand},
		Stdin: replies, Stdout: calls, Stderr: &lastWords,
	})
	replies.Close()
	calls.Close()
	serving.Wait()

	report, damaged := decode[taskReport](server.report)
	if server.report != nil && damaged == nil {
		return report.Result, report.err()
	}
	server.removeCreated()
	if cause := causeOfCrash.FindSubmatch(lastWords.text); cause != nil {
		return mr.Result{}, crash(bytes.ToValidUTF8(cause[1], nil))
	}
	return mr.Result{}, cmp.Or(err, context.Cause(ctx), error(crash(ended.String())))
}

// attemptServer is the worker's side of an attempt in a child process.
type attemptServer struct {
	ctx   context.Context
	store shuffle.Store
	log   io.Writer

	open    map[int]io.Closer
	handles int
	created []string
	report  []byte
}

func (s *attemptServer) serve(calls *gob.Decoder, replies *gob.Encoder, assignment []byte) {
	defer func() {
		for _, blob := range s.open {
			blob.Close()
		}
	}()
	for answer := (reply{Data: assignment}); replies.Encode(answer) == nil; {
		var c call
		if calls.Decode(&c) != nil {
			return
		}
		var err error
		answer, err = s.answer(c)
		answer.EOF = c.Op == opRead && errors.Is(err, io.EOF)
		if err != nil && !answer.EOF {
			answer.Error, answer.Permanent = err.Error(), isPermanent(err)
		}
	}
}

func (s *attemptServer) answer(c call) (r reply, err error) {
	var opened io.Closer
	switch c.Op {
	case opCreate:
		s.created = append(s.created, c.Name)
		opened, err = s.store.Create(s.ctx, c.Name)
	case opOpen:
		opened, err = s.store.Open(s.ctx, c.Name, c.Offset, c.Size)
	case opRemove:
		s.store.Remove(context.WithoutCancel(s.ctx), c.Name)
	case opRead:
		r.Data = make([]byte, c.Size)
		n, err := s.open[c.Handle].(io.Reader).Read(r.Data)
		return reply{Data: r.Data[:n]}, err
	case opWrite:
		_, err = s.open[c.Handle].(io.Writer).Write(c.Data)
	case opClose:
		if blob := s.open[c.Handle]; blob != nil {
			delete(s.open, c.Handle)
			err = blob.Close()
		}
	case opLog:
		_, err = s.log.Write(c.Data)
	case opReport:
		s.report = c.Data
	}
	if opened != nil && err == nil {
		s.handles++
		r.Handle, s.open[s.handles] = s.handles, opened
	}
	return r, err
}

func (s *attemptServer) removeCreated() {
	for _, name := range s.created {
		s.store.Remove(context.WithoutCancel(s.ctx), name)
	}
}

// ServeAttempt is the child's side: it makes the one attempt that its worker writes to in.
func ServeAttempt(ctx context.Context, in io.Reader, out io.Writer) error {
	worker := &workerLink{replies: gob.NewDecoder(in), calls: gob.NewEncoder(out)}
	var first reply
	if err := worker.replies.Decode(&first); err != nil {
		return fmt.Errorf("only `hocket worker` can use this command: %w", err)
	}
	a, err := decode[assignment](first.Data)
	if err != nil {
		return err
	}
	report := reportOfTask(a.do(ctx, worker, remoteBlob{worker, call{Op: opLog}}))
	_, err = worker.ask(call{Op: opReport, Data: encode(report)})
	return err
}

// workerLink is a [shuffle.Store] whose calls the worker makes. It is safe for concurrent use.
type workerLink struct {
	mutex   sync.Mutex
	calls   *gob.Encoder
	replies *gob.Decoder
}

func (l *workerLink) ask(c call) (r reply, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	err = l.calls.Encode(c)
	if err == nil {
		err = l.replies.Decode(&r)
	}
	switch {
	case err != nil:
		return r, fmt.Errorf("the worker has gone: %s", err.Error()) // an EOF here is not the end of a blob
	case r.EOF:
		return r, io.EOF
	}
	return r, taskReport{Error: r.Error, Permanent: r.Permanent}.err()
}

func (l *workerLink) Create(_ context.Context, name string) (io.WriteCloser, error) {
	r, err := l.ask(call{Op: opCreate, Name: name})
	return remoteBlob{l, call{Op: opWrite, Handle: r.Handle}}, err
}

func (l *workerLink) Open(_ context.Context, name string, offset, size int64) (io.ReadCloser, error) {
	r, err := l.ask(call{Op: opOpen, Name: name, Offset: offset, Size: size})
	return remoteBlob{l, call{Handle: r.Handle}}, err
}

func (l *workerLink) Remove(_ context.Context, name string) {
	_, _ = l.ask(call{Op: opRemove, Name: name}) // what is left goes when the run ends
}

// remoteBlob is one that the worker has open, or its log.
type remoteBlob struct {
	worker *workerLink
	// write is the call that takes its data.
	write call
}

func (b remoteBlob) Read(buffer []byte) (int, error) {
	r, err := b.worker.ask(call{Op: opRead, Handle: b.write.Handle, Size: int64(len(buffer))})
	return copy(buffer, r.Data), err
}

func (b remoteBlob) Write(data []byte) (int, error) {
	b.write.Data = data
	if _, err := b.worker.ask(b.write); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (b remoteBlob) Close() error {
	_, err := b.worker.ask(call{Op: opClose, Handle: b.write.Handle})
	return err
}
