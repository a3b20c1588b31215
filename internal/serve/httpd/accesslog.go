package httpd

import (
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
	"time"
)

// maxLogBacklog bounds the lines that wait for a slow disk or a stalled pipe.
const maxLogBacklog = 8 << 20

// AccessLog writes a line for each request, in the Combined Log Format followed by the seconds that
// the request took. It writes from its own goroutine, so that it never holds up the server.
type AccessLog struct {
	// Msec adds a last field, the Unix time to the millisecond, as nginx's $msec. Set it before the first line.
	Msec bool

	out        io.Writer
	warn       func(error)
	news, done chan struct{}

	mu      sync.Mutex
	lines   []byte
	dropped int
	closed  bool
}

// NewAccessLog starts a log on out. warn hears of lines that are lost.
func NewAccessLog(out io.Writer, warn func(error)) *AccessLog {
	log := &AccessLog{out: out, warn: warn, news: make(chan struct{}, 1), done: make(chan struct{})}
	go log.write()
	return log
}

// Answered adds a line.
func (l *AccessLog) Answered(r *Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return
	}
	if len(l.lines) < maxLogBacklog {
		l.lines = l.appendLine(l.lines, r, time.Now())
	} else {
		l.dropped++
	}
	select {
	case l.news <- struct{}{}:
	default:
	}
}

func (l *AccessLog) write() {
	defer close(l.done)
	var batch []byte
	failing := false
	for range l.news {
		l.mu.Lock()
		batch, l.lines = l.lines, batch[:0]
		dropped := l.dropped
		l.dropped = 0
		l.mu.Unlock()
		_, err := l.out.Write(batch)
		if err != nil && !failing {
			l.warn(fmt.Errorf("the access log is losing lines: %w", err))
		}
		failing = err != nil
		if dropped > 0 {
			l.warn(fmt.Errorf("the access log could not keep up, and lost %d lines", dropped))
		}
	}
}

// Close waits until all lines are written.
func (l *AccessLog) Close() {
	l.mu.Lock()
	l.closed = true
	close(l.news)
	l.mu.Unlock()
	<-l.done
}

func (l *AccessLog) appendLine(line []byte, r *Record, at time.Time) []byte {
	host, _, _ := net.SplitHostPort(r.Peer)
	line = at.AppendFormat(append(append(line, host...), " - - ["...), "02/Jan/2006:15:04:05 -0700")
	request := ""
	if r.Method != "" {
		request = r.Method + " " + r.Target + " " + r.Proto
	}
	line = appendQuoted(append(line, "] "...), request)
	line = strconv.AppendInt(append(line, ' '), int64(r.Status), 10)
	line = strconv.AppendInt(append(line, ' '), r.Bytes, 10)
	line = appendQuoted(append(line, ' '), r.Referer)
	line = appendQuoted(append(line, ' '), r.UserAgent)
	line = strconv.AppendFloat(append(line, ' '), r.Elapsed.Seconds(), 'f', 3, 64)
	if l.Msec {
		line = strconv.AppendFloat(append(line, ' '), float64(at.UnixMilli())/1000, 'f', 3, 64)
	}
	return append(line, '\n')
}

// appendQuoted escapes as nginx does, so that a client's text can forge neither a field nor a line.
func appendQuoted(line []byte, text string) []byte {
	if text == "" {
		text = "-"
	}
	line = append(line, '"')
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			line = fmt.Appendf(line, `\x%02X`, b)
		} else {
			line = append(line, b)
		}
	}
	return append(line, '"')
}
