package scripted

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hocket-dev/hocket/internal/serve/httpd"
	"github.com/hocket-dev/hocket/internal/serve/supervisor"
	"github.com/hocket-dev/hocket/internal/taskfile/module"
)

const (
	// turnPatience is how long the answer to an overdue request waits for its clean-up.
	turnPatience = 250 * time.Millisecond
	// streamBuffer is how far a stream may run ahead of the connection.
	streamBuffer = 64 << 10
)

// worker carries one request at a time between the server and a runtime.
type worker struct {
	app *App
	row supervisor.Row
	// wake says that the exchange has news. An earlier one may ring it too.
	wake chan struct{}
}

func (w *worker) Close() error {
	w.app.Board.Return(w.row)
	return nil
}

func (w *worker) ServeHTTP(writer http.ResponseWriter, request *http.Request) {
	if w.app.Static != nil && w.app.Static.Try(writer, request) {
		return
	}
	w.row.Show(request)
	defer w.row.Clear()
	e := &exchange{worker: w, writer: writer, request: request}
	e.Client = e
	convertRequest(request, &e.Request)
	e.serve()
}

// news is what the runtime has said of an exchange.
type news struct {
	response *module.Response
	// body is what has been streamed, and not yet taken. paused says that the stream waits for that.
	body                      []byte
	paused, whole, busy       bool
	failed, watched, finished bool
}

// exchange is a request at its worker, and the [module.Client] through which the runtime answers.
type exchange struct {
	module.Exchange
	worker  *worker
	runtime *runtime
	// claimed is set by whoever comes first: the runtime that begins the request, or the worker that takes it back.
	claimed *atomic.Bool

	mu   sync.Mutex
	news news

	// These are the worker's alone.
	writer             http.ResponseWriter
	request            *http.Request
	sentHead, stream   bool
	sentAll, left      bool
	departure          <-chan struct{}
	stopping, replaced <-chan struct{}
	cutOff             <-chan time.Time
}

func (e *exchange) tell(change func(*news)) {
	e.mu.Lock()
	change(&e.news)
	e.mu.Unlock()
	select {
	case e.worker.wake <- struct{}{}:
	default:
	}
}

func (e *exchange) Send(chunk []byte) (more bool) {
	e.tell(func(n *news) {
		n.body = append(n.body, chunk...)
		n.paused = len(n.body) >= streamBuffer
		more = !n.paused
	})
	return more
}

func (e *exchange) Respond(response *module.Response, whole, busy bool) {
	e.tell(func(n *news) { n.response, n.whole, n.busy = response, whole, busy })
}

func (e *exchange) EndBody() { e.tell(func(n *news) { n.whole = true }) }
func (e *exchange) Watch()   { e.tell(func(n *news) { n.watched = true }) }
func (e *exchange) Finish()  { e.tell(func(n *news) { n.finished = true }) }

func (e *exchange) Fail(err error) {
	e.worker.app.Warn(fmt.Errorf("%s: %w", e.name(), err))
	e.tell(func(n *news) { n.failed = true })
}

// name leaves out the query, which may hold a secret.
func (e *exchange) name() string {
	path, _, _ := strings.Cut(e.Request.Target, "?")
	return e.Request.Method + " " + path
}

func (e *exchange) take() news {
	e.mu.Lock()
	defer e.mu.Unlock()
	n := e.news
	if n.response != nil {
		e.news.body, e.news.paused = nil, false
	}
	return n
}

func (e *exchange) serve() {
	for e.begin() {
		retry := e.follow()
		e.runtime.requests.Add(-1)
		if !retry {
			break
		}
	}
	switch {
	case e.sentAll:
	case e.sentHead:
		panic(http.ErrAbortHandler) // so that no client takes the part for the whole
	default:
		http.Error(e.writer, "Internal Server Error: the handler failed", http.StatusInternalServerError)
	}
}

// begin hands the request to a runtime, and reports whether there was one.
func (e *exchange) begin() bool {
	for e.request.Context().Err() == nil {
		r, err := e.worker.app.leastBusy()
		if err != nil {
			e.Fail(err)
			return false
		}
		claimed := new(atomic.Bool)
		e.runtime, e.claimed = r, claimed
		taken := r.offer(func() {
			if !claimed.Swap(true) {
				r.handler.Begin(&e.Exchange)
			}
		})
		if taken {
			return true
		}
	}
	return false
}

// follow passes on what the runtime says, until the worker is no longer needed. It reports true if the
// runtime has ended without seeing the request.
func (e *exchange) follow() (retry bool) {
	overdue, ended := e.request.Context().Done(), e.runtime.ctx.Done()
	for {
		select {
		case <-e.worker.wake:
			if e.pass(e.take()) {
				return false
			}
		case <-e.departure:
			e.departure, e.left = nil, true
			e.runtime.host.Post(e.Leave)
			if e.stream {
				e.cancel()
				return false
			}
		case <-e.stopping:
			e.stopping, e.replaced = nil, nil
			if e.streamsEvents() {
				e.cutOff = time.After(e.worker.app.Grace)
			} else {
				e.cutOff = e.afterTimeout()
			}
		case <-e.replaced:
			e.replaced = nil
			if e.streamsEvents() { // its client would otherwise listen to the old program for ever
				e.cutOff = e.afterTimeout()
			}
		case <-e.cutOff:
			e.cancel()
			return false
		case <-overdue:
			e.cancelOverdue()
			return false
		case <-ended:
			retry = !e.claimed.Swap(true)
			if !retry && !e.pass(e.take()) && !e.sentAll {
				e.Fail(errEnded)
			}
			return retry
		}
	}
}

// pass acts on news, and reports whether the worker is done.
func (e *exchange) pass(n news) (done bool) {
	if n.watched && !n.finished && !e.left && e.departure == nil {
		e.departure = httpd.Departure(e.writer)
	}
	switch {
	case e.sentAll:
	case n.failed && (e.sentHead || !n.whole):
		if !n.finished {
			e.cancel()
		}
		return true
	case n.response == nil:
	case n.whole && !e.sentHead:
		e.sentHead, e.sentAll = true, true
		if n.body != nil {
			n.response.Body = n.body
		}
		writeResponse(e.writer, n.response, n.busy && !n.finished)
	default:
		return e.passStream(n)
	}
	return n.finished
}

func (e *exchange) passStream(n news) (done bool) {
	if !e.sentHead {
		e.sentHead, e.stream = true, true
		setHeaders(e.writer.Header(), n.response, true)
		e.writer.WriteHeader(n.response.Status)
		if e.Request.Method == http.MethodHead {
			e.sentAll = true
			_ = http.NewResponseController(e.writer).Flush() // or the length would be given as 0
			e.cancel()
			return true
		}
		e.stopping, e.replaced = httpd.Release(e.writer), e.runtime.replaced
	}
	_, err := e.writer.Write(n.body)
	if err == nil && !n.whole {
		err = http.NewResponseController(e.writer).Flush()
	}
	e.sentAll = err == nil && n.whole
	switch {
	case e.sentAll:
	case err != nil || e.left || n.finished:
		if err != nil && !errors.Is(err, net.ErrClosed) && e.request.Context().Err() == nil {
			e.Fail(err)
		}
		e.cancel()
	case n.paused:
		e.runtime.host.Post(e.Resume)
		return false
	default:
		return false
	}
	return true
}

// streamsEvents says whether the response may have no end to wait for. Its client comes back if it is cut off.
func (e *exchange) streamsEvents() bool {
	return strings.HasPrefix(e.writer.Header().Get("Content-Type"), "text/event-stream")
}

func (e *exchange) afterTimeout() <-chan time.Time {
	if timeout := e.worker.app.Timeout; timeout > 0 {
		return time.After(timeout)
	}
	return nil
}

func (e *exchange) cancel() {
	grace := e.worker.app.Grace
	e.runtime.host.Post(func() { e.Cancel(grace) })
}

// cancelOverdue waits a moment for the clean-up. If the runtime does not get to it, something does not yield.
func (e *exchange) cancelOverdue() {
	if e.claimed.Swap(true) {
		e.cancel()
	}
	for patience := time.After(min(turnPatience, e.worker.app.Grace/2)); !e.take().finished; {
		select {
		case <-e.worker.wake:
		case <-patience:
			go e.runtime.watchTurn(e.name())
			return
		}
	}
}
