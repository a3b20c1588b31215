package httpd

import (
	"net/http"
	"strconv"
	"time"
)

// Lengths that are not a number of bytes.
const (
	unknownLength = -1 // chunks, or for HTTP/1.0 the end of the connection
	noLength      = -2 // a response that cannot have a body
)

func appendStatusLine(out []byte, status int) []byte {
	if status == http.StatusOK {
		return append(out, "HTTP/1.1 200 OK\r\n"...)
	}
	out = strconv.AppendInt(append(out, "HTTP/1.1 "...), int64(status), 10)
	out = append(append(out, ' '), http.StatusText(status)...)
	return append(out, "\r\n"...)
}

func appendChunk(out, data []byte) []byte {
	if len(data) == 0 { // an empty chunk would end the body
		return out
	}
	out = append(strconv.AppendInt(out, int64(len(data)), 16), "\r\n"...)
	return append(append(out, data...), "\r\n"...)
}

// usualEnding is the fate of the connection after a response that has no wishes of its own.
func (c *conn) usualEnding() ending {
	more := len(c.x.unparsed()) > 0
	switch {
	case !c.x.keepAlive && !more:
		return closeAtOnce
	case !c.x.keepAlive || !more && c.server.retiring.Load():
		return closeGently
	}
	return keepOpen
}

// endHead adds the headers that are the server's alone, and the blank line.
func (c *conn) endHead(length int64, now time.Duration) {
	x := c.x
	x.out = append(x.out, c.server.dateHeader(now)...)
	switch {
	case length >= 0:
		x.out = append(strconv.AppendInt(append(x.out, "Content-Length: "...), length, 10), "\r\n"...)
	case length == unknownLength && !x.http10:
		x.out = append(x.out, "Transfer-Encoding: chunked\r\n"...)
	}
	switch {
	case c.ending != keepOpen:
		x.out = append(x.out, "Connection: close\r\n"...)
	case x.http10:
		x.out = append(x.out, "Connection: keep-alive\r\n"...)
	}
	x.out = append(x.out, "\r\n"...)
}

// appendRefusal queues a whole response of the server's own, and returns the size of its body.
func (c *conn) appendRefusal(problem *refusal, then ending) int64 {
	x := c.x
	c.ending = then
	x.out = append(appendStatusLine(x.out, problem.status), "Content-Type: text/plain; charset=utf-8\r\n"...)
	if problem.status == http.StatusServiceUnavailable {
		x.out = append(x.out, "Retry-After: 1\r\n"...)
	}
	body := http.StatusText(problem.status) + ": " + problem.reason + "\n"
	c.endHead(int64(len(body)), c.server.now())
	if x.method == http.MethodHead {
		return 0
	}
	x.out = append(x.out, body...)
	return int64(len(body))
}

// refuse answers the current request, whole or not, without a worker.
func (c *conn) refuse(problem *refusal, then ending) {
	size := c.appendRefusal(problem, then)
	if len(c.server.observers) > 0 {
		if c.proxied && c.x.stage != complete {
			_ = c.server.config.Proxies.believe(&c.x.message) // for the log, if its headers have come
		}
		record := c.record() // while the request is still there
		record.Status, record.Bytes = problem.status, size
		defer c.server.observe(&record)
	}
	c.answered()
}

// answered notes that all of the response is queued. The request's body leaves the budget now, since
// the client may send another as soon as it has read the response.
func (c *conn) answered() {
	c.pending, c.armed, c.worker, c.departure = false, false, nil, nil
	if !c.closed {
		c.x.nextRequest()
		c.account()
	}
}

// dated is the Date header of one second.
type dated struct {
	header string
	until  time.Duration
}

func (s *Server) dateHeader(now time.Duration) string {
	date := s.date.Load()
	if date == nil || now >= date.until {
		wall := time.Now().UTC()
		date = &dated{"Date: " + wall.Format(http.TimeFormat) + "\r\n", now + time.Second - time.Duration(wall.Nanosecond())}
		s.date.Store(date)
	}
	return date.header
}
