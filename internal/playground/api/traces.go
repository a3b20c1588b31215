package api

import (
	"iter"
	"net/http"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/capacity"

	"github.com/hocket-dev/hocket/core/trace"
)

// traceRoute adds POST /api/name, whose body is a trace.
func traceRoute(mux *http.ServeMux, name string, serve func(*stream, trace.Header, iter.Seq2[trace.Event, error])) {
	mux.HandleFunc("POST /api/"+name, func(w http.ResponseWriter, r *http.Request) {
		// The answer begins before the whole request has been read.
		_ = http.NewResponseController(w).EnableFullDuplex()
		header, events, err := trace.Read(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		serve(&stream{response: w, request: r, flushed: time.Now()}, header, events)
	})
}

// perfetto gives a trace in the form that Perfetto opens.
func perfetto(s *stream, header trace.Header, events iter.Seq2[trace.Event, error]) {
	_ = trace.WriteChrome(s, header, events) // a damaged trace still gives its intact part
}

// pools gives {"pools": []capacity.Summary} for a trace, or for its intact part.
func pools(s *stream, _ trace.Header, events iter.Seq2[trace.Event, error]) {
	var summariser capacity.Summariser
	for event, damage := range events {
		if s.pulse() != nil {
			return
		}
		if damage == nil {
			summariser.Add(event)
		}
	}
	s.send("pools", summariser.Summaries())
}
