package httpd

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"runtime/debug"
	"time"

	"github.com/hocket-dev/hocket/core/pool"
)

var (
	errOverdue = fmt.Errorf("the handler is overdue: %w", context.DeadlineExceeded)
	errAborted = errors.New("the server is stopping")

	handlerFailed  = &refusal{http.StatusInternalServerError, "the handler failed"}
	handlerOverdue = &refusal{http.StatusGatewayTimeout, "the handler took too long"}
)

// worker is one lane of the pool: a handler, and all that is reused from request to request.
type worker struct {
	server  *Server
	lane    int
	handler http.Handler
	drained chan struct{}

	// The pool sets these, under its lock.
	job      job
	ticket   pool.Ticket
	ctx      context.Context
	cancel   context.CancelCauseFunc
	blank    *http.Request // carries ctx
	giveUpAt time.Duration
	// displaced: another worker has the lane. Unless it was released by its handler, that is stuck.
	displaced, released bool

	request  http.Request
	url      url.URL
	header   http.Header
	values   []string
	response response
	record   Record
}

func newWorker(s *Server, lane int) *worker {
	w := &worker{server: s, lane: lane, drained: make(chan struct{}, 1), header: http.Header{}}
	w.response = response{worker: w, header: http.Header{}}
	return w
}

// assign gives the worker a job, and a fresh context if the last one was cancelled.
func (w *worker) assign(start pool.Decision[job]) {
	w.job, w.ticket = start.Job, start.Ticket
	if w.ctx == nil || w.ctx.Err() != nil {
		w.ctx, w.cancel = context.WithCancelCause(w.server.ctx)
		w.blank = new(http.Request).WithContext(w.ctx)
	}
}

// work does the job, up to the queueing of a response. It reports false if there was no request.
func (w *worker) work() (answered bool) {
	c, observed := w.job.conn, len(w.server.observers) > 0
	c.mu.Lock()
	if c.closed || !w.job.whole && !c.advance(true) {
		c.mu.Unlock()
		return false
	}
	c.worker = w
	w.prepare(c)
	if observed {
		w.record = c.record()
		w.record.Worker, w.record.Wait = w.lane, w.server.now()-w.job.since
	}
	c.mu.Unlock()

	if observed {
		w.server.observeStart(&w.record)
	}
	problem := w.handle()

	c.mu.Lock()
	givenUp := c.worker != w
	w.response.finish(problem)
	c.mu.Unlock()
	if observed && !givenUp {
		w.report(problem)
	}
	w.request.Body = nil
	return true
}

// prepare copies what the handler needs, so that it shares nothing with the connection.
func (w *worker) prepare(c *conn) {
	m := &c.x.message
	w.response.reset(c)
	w.url, w.request, w.values = m.url, *w.blank, w.values[:0]
	clear(w.header)
	r := &w.request
	r.Method, r.RequestURI, r.URL, r.Host, r.RemoteAddr = m.method, m.target, &w.url, m.host, cmp.Or(m.client, c.peer)
	if m.secure {
		r.TLS = &tls.ConnectionState{}
	}
	r.Proto, r.ProtoMajor, r.ProtoMinor = m.proto, 1, int(m.proto[len(m.proto)-1]-'0')
	r.Header, r.Close = w.header, !m.keepAlive
	w.fill(r.Header, m.headers)
	if len(m.trailers) > 0 {
		r.Trailer = http.Header{}
		w.fill(r.Trailer, m.trailers)
	}
	r.Body, r.ContentLength = http.NoBody, m.body.size
	if m.body.size > 0 {
		r.Body = m.body.reader()
	}
}

func (w *worker) fill(header http.Header, fields []field) {
	for _, f := range fields {
		if f.name == "Host" || f.name == "Transfer-Encoding" {
			continue
		}
		if earlier := header[f.name]; earlier != nil {
			header[f.name] = append(earlier, f.value)
			continue
		}
		w.values = append(w.values, f.value)
		n := len(w.values)
		header[f.name] = w.values[n-1 : n : n]
	}
}

// handle runs the handler, and returns what to answer if its response will not do.
func (w *worker) handle() *refusal {
	r := &w.response
	w.callHandler()
	r.WriteHeader(http.StatusOK)
	overdue := w.ctx.Err() != nil
	if overdue && (!r.started || r.written != r.declared) {
		if errors.Is(context.Cause(w.ctx), errOverdue) {
			w.warn(fmt.Errorf("the handler took over %v, and was stopped", w.server.config.HandlerTimeout))
		}
		return handlerOverdue
	}
	r.checkLength()
	if r.failure != nil {
		if !errors.Is(r.failure, http.ErrAbortHandler) && !r.conn.isClosed() {
			w.warn(r.failure)
		}
		return handlerFailed
	}
	return nil
}

func (w *worker) callHandler() {
	defer func() {
		if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // as net/http compares it
			w.response.failure = http.ErrAbortHandler
		} else if cause != nil {
			w.response.failure = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if w.handler == nil {
		w.handler = w.server.config.NewHandler()
	}
	w.handler.ServeHTTP(&w.response, &w.request)
}

func (w *worker) warn(err error) {
	w.server.warn(fmt.Errorf("%s %s: %w", w.request.Method, w.url.EscapedPath(), err))
}

func (w *worker) report(problem *refusal) {
	record := &w.record
	record.Status, record.Bytes = w.response.status, w.response.written
	if w.response.headOnly {
		record.Bytes = 0
	}
	if problem != nil && !w.released { // a long response mostly ends with its client leaving
		record.Status = problem.status
	}
	record.Overdue = problem == handlerOverdue
	record.Elapsed = w.server.now() - w.job.since
	w.server.observe(record)
}

func (w *worker) retire() {
	if w.cancel != nil {
		w.cancel(nil)
	}
	if closer, ok := w.handler.(io.Closer); ok {
		if err := closer.Close(); err != nil {
			w.server.warn(err)
		}
	}
}
