// Package api is the playground's HTTP handler. The same handler runs inside the page's
// WebAssembly, behind `hocket play`, and on Cloudflare Workers.
//
// Every route takes JSON and streams JSON Lines. An empty line is a sign of life and means nothing.
package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/team"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

const (
	maxRequest = 32 << 20
	// flushInterval is how stale the page's view of a long run may get.
	flushInterval = 100 * time.Millisecond
)

// Handler serves the routes under /api/.
func Handler() http.Handler {
	mux := http.NewServeMux()
	route(mux, "run", run)
	route(mux, "explore", explore)
	route(mux, "judge", judge)
	route(mux, "sweep", sweep)
	route(mux, "imports", imports)
	mux.HandleFunc("POST /api/size", size)
	traceRoute(mux, "perfetto", perfetto)
	traceRoute(mux, "pools", pools)
	return mux
}

type importsKey struct{}

// WithImports lets the program of a request import files, by the Read and NotFound of options.
func WithImports(r *http.Request, options compile.Options) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), importsKey{}, options))
}

type teamKey struct{}

// WithTeam has a search or a sweep share its work with other instances, which get the same request.
func WithTeam(r *http.Request, member *team.Team) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), teamKey{}, member))
}

func (s *stream) team() *team.Team {
	member, _ := s.request.Context().Value(teamKey{}).(*team.Team)
	return member
}

// route adds POST /api/name, whose body is the JSON of a T.
func route[T any](mux *http.ServeMux, name string, serve func(*stream, T)) {
	mux.HandleFunc("POST /api/"+name, func(w http.ResponseWriter, r *http.Request) {
		var request T
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest)).Decode(&request)
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			http.Error(w, "the request is larger than 32 MiB", http.StatusRequestEntityTooLarge)
			return
		} else if err != nil {
			http.Error(w, fmt.Sprintf("the body is not a %s request: %v", name, err), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/x-ndjson")
		serve(&stream{response: w, request: r, flushed: time.Now()}, request)
	})
}

// stream is an answer under way. It is not safe for concurrent use.
type stream struct {
	response http.ResponseWriter
	request  *http.Request
	flushed  time.Time
	err      error
	// beforeFlush writes out whole lines that are still in a buffer.
	beforeFlush func() error
	written     bool // since the last flush
}

func (s *stream) Write(data []byte) (n int, err error) {
	if s.err == nil {
		s.written = true
		n, s.err = s.response.Write(data)
	}
	return n, s.err
}

// send writes the line {key: value} at once.
func (s *stream) send(key string, value any) {
	s.err = cmp.Or(s.err, json.NewEncoder(s).Encode(map[string]any{key: value}))
	s.flush()
}

// pulse is for [taskfile.Options.Pulse]: it keeps the client informed, and fails once it has gone.
func (s *stream) pulse() error {
	if time.Since(s.flushed) >= flushInterval {
		if s.beforeFlush != nil {
			s.err = cmp.Or(s.err, s.beforeFlush())
		}
		if !s.written {
			_, _ = s.Write([]byte("\n"))
		}
		s.flush()
	}
	return cmp.Or(s.err, s.request.Context().Err())
}

func (s *stream) flush() {
	_ = http.NewResponseController(s.response).Flush()
	s.flushed, s.written = time.Now(), false
}

// compile gives nil after it has answered with the file's problems.
func (s *stream) compile(p Program) *session.Program {
	options, _ := s.request.Context().Value(importsKey{}).(compile.Options)
	if len(p.Imports) > 0 {
		options = compile.Options{Read: p.readImport, NotFound: "it is not among the files that came with the link"}
	}
	program, err := session.Compile(cmp.Or(p.File, "main.ts"), []byte(p.Source), options)
	if err != nil {
		s.refuse(err)
	}
	return program
}

// refuse answers that the request cannot be run.
func (s *stream) refuse(err error) {
	result := RunResult{Verdict: string(taskfile.Usage), Message: err.Error(), Problems: []Problem{}, Params: []taskfile.Param{}}
	if failed, ok := errors.AsType[*taskfile.CompileError](err); ok {
		for _, p := range failed.Problems {
			result.Problems = append(result.Problems, problem(p, false))
		}
	}
	s.send("result", result)
}

func (p Program) options() taskfile.Options {
	options := taskfile.Options{Seed: 1, Params: p.Params, LenientParams: true, Page: p.PageInputs}
	if p.Seed != nil {
		options.Seed = *p.Seed
	}
	return options
}

func problem(p taskfile.Problem, warning bool) Problem {
	result := Problem{Message: p.Message, Warning: warning}
	if p.Place != nil {
		result.File, result.Line, result.Column = p.Place.File, p.Place.Line, p.Place.Column
	}
	return result
}
