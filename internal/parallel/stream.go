package parallel

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hocket-dev/hocket/internal/parallel/spool"
)

// outlet is where the output of all jobs goes.
type outlet struct {
	// mutex is held for as long as a piece that must stay whole is being written.
	mutex          sync.Mutex
	stdout, stderr io.Writer
	store          spool.Store
	grouping       Grouping
	// fail ends the run, since output can no longer be kept or delivered.
	fail func(error)
	// writes counts both the start and the end of each write, so it is odd during one.
	writes atomic.Int64
}

// stuck returns a channel that is closed if, after ctx has ended, a reader takes no output for a
// few seconds. It watches until done is closed.
func (o *outlet) stuck(ctx context.Context, done <-chan struct{}) <-chan struct{} {
	const patience = 3 * time.Second
	stuck := make(chan struct{})
	context.AfterFunc(ctx, func() {
		for {
			before := o.writes.Load()
			select {
			case <-done:
				return
			case <-time.After(patience):
			}
			if before%2 == 1 && o.writes.Load() == before {
				close(stuck)
				return
			}
		}
	})
	return stuck
}

// stream is the standard output or error of one job. It holds what the job writes until it is made
// live, and from then on only an unfinished line.
type stream struct {
	outlet *outlet
	to     io.Writer

	mutex   sync.Mutex
	held    spool.Spool
	live    bool
	tag     string
	midLine bool
	size    int64
}

func (s *stream) init(o *outlet, to io.Writer) {
	s.outlet, s.to, s.held.Store = o, to, &o.store
}

// restart begins an attempt. Only the last one's output counts, unless some is already out.
func (s *stream) restart(tag string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.live {
		s.held.Reset()
	}
	s.tag, s.size = tag, 0
}

func (s *stream) retag(tag string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.tag = tag
}

// Write takes output from the job.
func (s *stream) Write(data []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.size += int64(len(data))
	n, err := s.accept(data)
	if err != nil {
		s.outlet.fail(err)
	}
	return n, err
}

func (s *stream) accept(data []byte) (int, error) {
	ready := 0
	switch {
	case s.live && s.outlet.grouping == Ungrouped:
		ready = len(data)
	case s.live:
		ready = bytes.LastIndexByte(data, '\n') + 1
	}
	if ready > 0 {
		s.outlet.mutex.Lock()
		err := s.flush()
		if err == nil {
			_, err = s.emit(data[:ready])
		}
		s.outlet.mutex.Unlock()
		if err != nil {
			return 0, err
		}
	}
	n, err := s.held.Write(data[ready:])
	return ready + n, err
}

// goLive lets out what is held, and from now on what comes.
func (s *stream) goLive() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	backlog := s.held
	s.held, s.live = spool.Spool{Store: backlog.Store}, true
	return backlog.Drain(writerFunc(s.accept))
}

// flush lets out all that is held. The caller holds the outlet's mutex.
func (s *stream) flush() error { return s.held.Drain(writerFunc(s.emit)) }

func (s *stream) emit(data []byte) (int, error) {
	const batch = 256 << 10 // tags can make short lines many times longer
	if s.tag == "" {
		return len(data), s.outlet.deliver(s.to, data)
	}
	var tagged []byte
	for line := range bytes.Lines(data) {
		if !s.midLine {
			tagged = append(tagged, s.tag...)
		}
		tagged, s.midLine = append(tagged, line...), line[len(line)-1] != '\n'
		if len(tagged) >= batch {
			if err := s.outlet.deliver(s.to, tagged); err != nil {
				return 0, err
			}
			tagged = tagged[:0]
		}
	}
	return len(data), s.outlet.deliver(s.to, tagged)
}

func (o *outlet) deliver(to io.Writer, data []byte) error {
	o.writes.Add(1)
	defer o.writes.Add(1)
	if _, err := to.Write(data); err != nil {
		return fmt.Errorf("the output of jobs is incomplete: %w", err)
	}
	return nil
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }
