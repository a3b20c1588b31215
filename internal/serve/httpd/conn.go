package httpd

import (
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hocket-dev/hocket/internal/system/poll"
)

// awaited is what a connection waits for, which decides its time-out.
type awaited uint8

const (
	awaitNothing awaited = iota
	awaitRequest         // the next one, on a connection kept alive
	awaitHead
	awaitBody
	awaitReader
	awaitClose
	awaitLeaving // while a handler has the request
)

// ending is what happens once the output is sent.
type ending uint8

const (
	keepOpen ending = iota
	closeAtOnce
	// closeGently first reads until the client closes. Closing on unread input would send a reset,
	// which can destroy the response before the client has seen it.
	closeGently
	lingering
)

const (
	lingerTime = time.Second
	// readsPerEvent keeps one fast sender from starving the others.
	readsPerEvent = 8
	bodyProgress  = 16 << 10
)

// conn is the state machine of one connection, the same under every model.
//
// Every use of the descriptor happens under mu and after a look at closed. So nothing closes it
// twice, and nothing reaches the next client that is given the same number. Unless it says
// otherwise, a method needs mu to be held.
type conn struct {
	server *Server
	fd     int
	tag    uint32
	peer   string
	// proxied: the peer is a trusted proxy.
	proxied bool

	mu     sync.Mutex
	x      *exchange
	worker *worker // the one whose handler has the request
	// departure, if not nil, is to be closed when the client leaves.
	departure chan struct{}
	deadline  time.Duration
	awaiting  awaited
	ending    ending
	// armed: the poller may report it. Whoever clears this must see that it advances again.
	armed bool
	// standing: the poller reports input for as long as there is any, armed or not.
	standing bool
	// pending: a whole request is queued or being handled.
	pending bool
	// idleAtSweep: nothing has happened since the last sweep.
	idleAtSweep bool
	closed      bool
}

// advance does all that it can without waiting. It reports true if a request has become whole, which
// the caller must offer to the pool. readable says that a read is worth trying.
func (c *conn) advance(readable bool) (whole bool) {
	c.armed, c.idleAtSweep = false, false
	reads := 0
	for !c.closed && c.flush() {
		if c.pending {
			c.wakeWorker()
			c.awaitDeparture()
			return false
		}
		if c.ending != keepOpen {
			c.end()
			return false
		}
		switch {
		case c.parse():
			return true
		case c.x != nil && c.x.unsent(): // a refusal, or 100 Continue
		case !readable || reads == readsPerEvent:
			c.awaitInput()
			return false
		default:
			reads++
			readable = c.receive()
		}
	}
	return false
}

// flush reports whether all output is gone. If not, the connection waits for its reader or is closed.
func (c *conn) flush() bool {
	if c.x == nil || !c.x.unsent() {
		return true
	}
	progress, err := c.x.send(c.fd)
	c.account()
	if progress && c.awaiting == awaitReader {
		c.awaiting = awaitNothing
	}
	switch {
	case err != nil && !notReady(err):
		c.close()
	case !c.x.unsent():
		return true
	default:
		c.await(awaitReader, poll.Write, c.server.config.SendTimeout)
	}
	return false
}

// receive reads once, and reports whether to try again.
func (c *conn) receive() bool {
	if c.x == nil {
		c.x = exchanges.Get().(*exchange)
		c.x.maxBody = c.server.config.MaxBody
	}
	err := c.x.receive(c.fd)
	switch {
	case err == nil:
		return true
	case notReady(err):
	case errors.Is(err, io.EOF) && c.x.begun():
		c.refuse(malformed("the request is cut short"), closeAtOnce)
	default:
		c.close()
	}
	return false
}

// parse reports whether the input holds a whole request.
func (c *conn) parse() bool {
	x := c.x
	if x == nil || len(x.unparsed()) == 0 {
		return false
	}
	used, problem := x.feed(x.unparsed())
	x.parsed += used
	c.account()
	if problem == nil && x.inputSize() > 2*smallBuffer && c.server.overBudget() {
		problem = &refusal{http.StatusServiceUnavailable, "the server has no room for a request this big just now"}
	}
	if problem == nil && x.stage == complete && c.proxied {
		problem = c.server.config.Proxies.believe(&x.message)
	}
	switch {
	case problem != nil:
		c.refuse(problem, closeGently)
	case x.stage == complete:
		c.pending, c.awaiting = true, awaitNothing
		return true
	case x.wantsContinue:
		x.wantsContinue = false
		x.out = append(x.out, "HTTP/1.1 100 Continue\r\n\r\n"...)
	}
	return false
}

func (c *conn) awaitInput() {
	config := &c.server.config
	switch x := c.x; {
	case x == nil || !x.begun():
		c.release()
		switch {
		case c.server.stopping.Load():
			c.close()
		case c.awaiting == awaitHead:
			c.await(awaitHead, poll.Read, config.HeaderTimeout)
		default:
			c.await(awaitRequest, poll.Read, config.IdleTimeout)
		}
	case x.stage <= inHeaders:
		c.await(awaitHead, poll.Read, config.HeaderTimeout)
	default:
		if x.body.size-x.bodyMark >= bodyProgress {
			x.bodyMark, c.awaiting = x.body.size, awaitNothing
		}
		c.await(awaitBody, poll.Read, config.BodyTimeout)
	}
}

// await arms the connection. A wait for the same thing as last time keeps its deadline, so that
// a trickle of bytes gains nothing.
func (c *conn) await(what awaited, interest poll.Events, timeout time.Duration) {
	if c.awaiting != what {
		c.awaiting, c.deadline = what, after(c.server.now(), timeout)
	}
	c.armed = true
	// Under Proactor only the loop reads, so the wait for input can stand from one request to the
	// next, which saves a system call for each.
	stands := interest == poll.Read && c.server.config.Model == Proactor
	if !stands || !c.standing {
		c.watch(interest, stands)
	}
}

func (c *conn) watch(interest poll.Events, standing bool) {
	c.standing = standing
	if !standing {
		interest |= poll.OneShot
	}
	if err := c.server.poller.Modify(c.fd, c.tag, interest); err != nil {
		c.server.warn(err)
		c.close()
	}
}

// expire deals with an armed connection whose deadline has passed.
func (c *conn) expire() {
	switch {
	case (c.awaiting == awaitHead || c.awaiting == awaitBody) && c.x != nil:
		c.refuse(&refusal{http.StatusRequestTimeout, "the request took too long to arrive"}, closeGently)
		c.advance(false)
	case c.awaiting == awaitReader:
		c.reset()
	default:
		c.close()
	}
}

func (c *conn) end() {
	if c.ending == closeAtOnce {
		c.close()
		return
	}
	if c.ending == closeGently {
		c.ending = lingering
		c.release()
		_ = unix.Shutdown(c.fd, unix.SHUT_WR) // the read below finds any failure
	}
	var discard [16 << 10]byte
	if n, err := readSocket(c.fd, discard[:]); n > 0 || notReady(err) {
		c.await(awaitClose, poll.Read, lingerTime)
	} else {
		c.close()
	}
}

// reset closes in a way that no client can take for the end of a response, and drops what the
// kernel still holds.
func (c *conn) reset() {
	if !c.closed {
		_ = unix.SetsockoptLinger(c.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
		c.close()
	}
}

func (c *conn) close() {
	if c.closed {
		return
	}
	c.closed, c.armed = true, false
	c.release()
	c.wakeWorker()
	c.depart()
	_ = c.server.poller.Remove(c.fd) // fails only if it was never added
	unix.Close(c.fd)
	c.server.disconnected()
}

func (c *conn) wakeWorker() {
	if c.worker != nil {
		select {
		case c.worker.drained <- struct{}{}:
		default:
		}
	}
}

// account brings the server's count of buffered bytes up to date.
func (c *conn) account() { c.charge(c.x.inputSize() + int64(cap(c.x.out))) }

func (c *conn) charge(size int64) {
	if size != c.x.charged {
		c.server.buffered.Add(size - c.x.charged)
		c.x.charged = size
	}
}

func (c *conn) release() {
	if c.x != nil {
		c.charge(0)
		c.x.recycle()
		c.x = nil
	}
}

// isClosed takes mu itself.
func (c *conn) isClosed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.closed
}
