package httpd

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
)

// response is a worker's http.ResponseWriter. It gathers a small response whole, so that it leaves
// in one write and a failure can still replace it.
type response struct {
	worker *worker
	conn   *conn
	header http.Header
	names  []string
	head   []byte // the status line and the handler's headers
	body   []byte // what is not yet queued on the connection
	file   fileSpan

	status            int
	declared, written int64
	headOnly          bool // the request is HEAD
	closes            bool // the handler said Connection: close
	started, chunked  bool // the head is queued; it announced chunks
	failure           error
	departure         chan struct{}
}

func (r *response) reset(c *conn) {
	clear(r.header)
	*r = response{
		worker: r.worker, conn: c, header: r.header, names: r.names, head: r.head[:0], body: r.body[:0],
		declared: unknownLength, headOnly: c.x.method == http.MethodHead,
	}
}

func (r *response) Header() http.Header { return r.header }

func (r *response) WriteHeader(status int) {
	if r.status != 0 {
		return
	}
	if status < 200 || status > 999 {
		r.failure = fmt.Errorf("%d is not a final status", status)
	}
	r.status, r.head = status, appendStatusLine(r.head, status)
	r.names = r.names[:0]
	for name := range r.header {
		r.names = append(r.names, name)
	}
	slices.Sort(r.names)
	for _, name := range r.names {
		for _, value := range r.header[name] {
			r.addHeader(name, value)
		}
	}
}

// addHeader keeps framing to the server: a handler's word on it is at most a wish.
func (r *response) addHeader(name, value string) {
	switch {
	case !tokenBytes.spells(name):
		r.failure = fmt.Errorf("%q cannot be the name of a header", name)
	case !valueBytes.holds(value):
		r.failure = fmt.Errorf("the header %s holds a line break or another control character; encode its value", name)
	case isWord(name, "Content-Length"):
		length, err := strconv.ParseUint(value, 10, 63)
		if err != nil {
			r.failure = fmt.Errorf("%q cannot be a Content-Length", value)
		}
		r.declared = int64(length)
	case isWord(name, "Connection"):
		r.closes = r.closes || hasElement(value, "close")
	case isWord(name, "Transfer-Encoding"), isWord(name, "Date"):
	default:
		r.head = append(append(append(append(r.head, name...), ": "...), value...), "\r\n"...)
	}
}

func (r *response) bodiless() bool {
	return r.status == http.StatusNoContent || r.status == http.StatusResetContent || r.status == http.StatusNotModified
}

// Write blocks only if an earlier write has not reached the client, or the budget is spent.
func (r *response) Write(data []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	switch {
	case r.failure != nil:
		return 0, r.failure
	case r.bodiless():
		return 0, http.ErrBodyNotAllowed
	case r.declared >= 0 && r.written+int64(len(data)) > r.declared:
		r.failure = http.ErrContentLength
		return 0, r.failure
	}
	r.written += int64(len(data))
	switch {
	case r.headOnly:
	case len(r.body)+len(data) <= bigBuffer:
		r.body = append(r.body, data...)
	default:
		if err := r.stream(data); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// ReadFrom leaves a file to sendfile, if it is the whole declared body. Then the worker is free at
// once, however slow the reader.
func (r *response) ReadFrom(source io.Reader) (int64, error) {
	r.WriteHeader(http.StatusOK)
	if part, ok := source.(*io.LimitedReader); ok && part.N == r.declared && part.N > 0 && r.written == 0 && !r.headOnly && !r.bodiless() {
		if file, ok := part.R.(*os.File); ok {
			if offset, err := file.Seek(0, io.SeekCurrent); err == nil {
				if fd, err := duplicate(file); err == nil {
					r.file, r.written = fileSpan{fd, offset, part.N}, part.N
					return part.N, nil
				}
			}
		}
	}
	return io.Copy(struct{ io.Writer }{r}, source)
}

func (r *response) Flush() { _ = r.FlushError() }

// FlushError is Flush for [http.ResponseController].
func (r *response) FlushError() error {
	r.WriteHeader(http.StatusOK)
	if r.failure != nil {
		return r.failure
	}
	return r.stream(nil)
}

// stream sends what is gathered, and data after it, while the handler goes on.
func (r *response) stream(data []byte) error {
	c := r.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := r.awaitReader(); err != nil {
		return err
	}
	r.queue(data, r.declared)
	c.armed = false // it may have been waiting for the client to leave
	if c.server.config.Model == Proactor {
		c.server.post(c)
	} else if c.flush() {
		c.awaitDeparture()
	}
	if c.closed || c.server.overBudget() {
		return r.awaitReader()
	}
	return nil
}

// awaitReader blocks, with the connection unlocked, until its output is gone.
func (r *response) awaitReader() error {
	c, ctx := r.conn, r.worker.ctx
	for !c.closed && c.x.unsent() && ctx.Err() == nil {
		c.mu.Unlock()
		select {
		case <-r.worker.drained:
		case <-ctx.Done():
		}
		c.mu.Lock()
	}
	if c.closed {
		return net.ErrClosed
	}
	return context.Cause(ctx)
}

// queue moves the head, the gathered body and data to the connection.
func (r *response) queue(data []byte, length int64) {
	c, x := r.conn, r.conn.x
	if !r.started {
		if r.status == http.StatusResetContent { // clients read on after it, unless told the length
			length = 0
		} else if r.bodiless() || r.headOnly && length == unknownLength {
			length = noLength
		}
		r.started, r.chunked = true, length == unknownLength && !x.http10
		c.ending = c.usualEnding()
		if c.ending == keepOpen && (r.closes || length == unknownLength && x.http10) {
			c.ending = closeGently
		}
		x.out = append(x.out, r.head...)
		c.endHead(length, c.server.now())
	}
	if r.chunked {
		x.out = appendChunk(appendChunk(x.out, r.body), data)
	} else {
		x.out = append(append(x.out, r.body...), data...)
	}
	r.body = r.body[:0]
	c.account()
}

// checkLength fails a handler that wrote less than it declared.
func (r *response) checkLength() {
	if r.failure == nil && r.written < r.declared && !r.headOnly && !r.bodiless() {
		r.failure = fmt.Errorf("the handler wrote %d of the %d bytes that it declared", r.written, r.declared)
	}
}

// finish queues the rest of the response, or problem in its place. A response that has begun can
// only be broken off.
func (r *response) finish(problem *refusal) {
	c := r.conn
	switch {
	case c.closed:
	case problem != nil && r.started:
		c.reset()
	case problem != nil:
		r.status, r.written = problem.status, c.appendRefusal(problem, c.usualEnding())
	default:
		length := r.declared
		if length == unknownLength && (r.written > 0 || !r.headOnly) {
			length = r.written
		}
		r.queue(nil, length)
		if r.chunked {
			c.x.out = append(c.x.out, "0\r\n\r\n"...)
		}
		c.x.file, r.file = r.file, fileSpan{}
	}
	r.file.close()
	c.answered()
}
