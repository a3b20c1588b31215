package api

import (
	"net/http"

	"github.com/hocket-dev/hocket/core/trace"
)

// perfetto takes a trace, and gives it in the form that Perfetto opens.
func perfetto(w http.ResponseWriter, r *http.Request) {
	// The answer begins before the whole request has been read.
	_ = http.NewResponseController(w).EnableFullDuplex()
	header, events, err := trace.Read(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = trace.WriteChrome(w, header, events) // a damaged trace still gives its intact part
}
