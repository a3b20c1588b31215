package httpd

import (
	"maps"
	"net/http"
	"time"
)

// Prepared is a response that is checked and spelled out once, to be sent many times.
type Prepared struct {
	status     int
	header     http.Header
	head, body []byte
}

// Prepare keeps header and body, which must not change afterwards.
func Prepare(status int, header http.Header, body []byte) *Prepared {
	r := response{header: header}
	r.WriteHeader(status)
	if r.failure != nil {
		r.head = nil // so that sending fails in the usual way
	}
	return &Prepared{status, header, r.head, body}
}

// Send writes the response to any writer. It is quick if that is this server's, and untouched.
func (p *Prepared) Send(w http.ResponseWriter) {
	if r, ours := w.(*response); ours && r.status == 0 && len(r.header) == 0 && p.head != nil {
		r.status, r.head = p.status, append(r.head, p.head...)
	} else {
		maps.Copy(w.Header(), p.header)
		w.WriteHeader(p.status)
	}
	_, _ = w.Write(p.body) // a client that has left needs no answer
}

// Arrived returns a time by which the client had begun to send the request that w answers. What a
// cache has checked since then is as fresh as the client can tell.
func Arrived(w http.ResponseWriter) time.Time {
	if r, ours := w.(*response); ours {
		return r.worker.server.epoch.Add(r.worker.job.since)
	}
	return time.Now()
}
