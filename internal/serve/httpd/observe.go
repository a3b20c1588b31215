package httpd

import (
	"cmp"
	"time"
)

// Record describes one request. Of one that was malformed, only what was understood is set.
type Record struct {
	Peer                  string
	Method, Target, Proto string
	Referer, UserAgent    string
	// Worker, from 1, handled the request. It is 0 if the server refused it.
	Worker int
	// Wait is the time in the queue. Elapsed is that and the handler's time together.
	Wait, Elapsed time.Duration
	// Status and Bytes, the size of the body, are as the response was queued for sending.
	Status  int
	Bytes   int64
	Overdue bool
	// Released: the worker's place was given up before the end, for a long response.
	Released bool
}

// Observer hears of requests, from any goroutine. It must be quick, and not keep the record.
type Observer interface {
	// Answered is called once for every request.
	Answered(*Record)
}

// Observe adds an observer. Call it before [Server.Serve].
func (s *Server) Observe(observer Observer) { s.observers = append(s.observers, observer) }

// startObserver is an Observer that also hears when a job joins the queue, and when a handler starts or is released.
type startObserver interface {
	enqueued(queued int)
	started(r *Record, queued int)
	released(r *Record)
}

func (c *conn) record() Record {
	m := &c.x.message
	record := Record{Peer: cmp.Or(m.client, c.peer), Method: m.method, Target: m.target, Proto: m.proto}
	for _, header := range m.headers {
		switch header.name {
		case "Referer":
			record.Referer = header.value
		case "User-Agent":
			record.UserAgent = header.value
		}
	}
	return record
}

func (s *Server) observeQueue() {
	for _, observer := range s.observers {
		if observer, ok := observer.(startObserver); ok {
			observer.enqueued(s.Stats().Queued)
		}
	}
}

func (s *Server) observeStart(record *Record) {
	for _, observer := range s.observers {
		if observer, ok := observer.(startObserver); ok {
			observer.started(record, s.Stats().Queued)
		}
	}
}

func (s *Server) observeRelease(w *worker) {
	record := w.record
	record.Status, record.Elapsed = w.response.status, s.now()-w.job.since
	for _, observer := range s.observers {
		if observer, ok := observer.(startObserver); ok {
			observer.released(&record)
		}
	}
	w.record.Released = true
}

func (s *Server) observe(record *Record) {
	for _, observer := range s.observers {
		observer.Answered(record)
	}
}
