package program

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/record"
)

const (
	// A task's first so many inputs are sampled, as many that emit, and then ever fewer.
	firstSamples = 64
	// The gap to the next sample is this share of the inputs so far.
	sampleSpacing = 16
	// mostSampled bounds the bytes that a task keeps, and mostValues the values of one key.
	mostSampled = 1 << 20
	mostValues  = 32
)

// sampler chooses among a task's inputs.
type sampler struct{ seen, next, emitting, bytes int }

func (s *sampler) takes(size int, emitted bool) bool {
	s.seen++
	wanted := s.seen <= firstSamples || s.seen >= s.next || emitted && s.emitting < firstSamples
	if !wanted || s.bytes >= mostSampled {
		return false
	}
	s.next, s.bytes = s.seen+s.seen/sampleSpacing, s.bytes+size
	if emitted {
		s.emitting++
	}
	return true
}

// sample is an input of a task.
type sample struct {
	// name says which, in a message.
	name string
	// call gives it to a job, and what comes out to sink.
	call func(job mr.Job, sink shuffle.Sink) error
	// pairs is how many the task got from it, or -1 if that is not known.
	pairs int
}

func sampleOfRecord(ctx context.Context, reader *record.Reader, pairs int) sample {
	piece := mr.Piece{File: reader.File(), Format: reader.Format(), Line: reader.Line()}
	// A reader takes one CR off the end of a line, and in CSV off each line.
	text := strings.ReplaceAll(reader.Text(), "\n", "\r\n") + "\r\n"
	open := func(mr.Piece) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	return sample{fmt.Sprintf("%s:%d", piece.File, piece.Line), func(job mr.Job, sink shuffle.Sink) error {
		_, err := (&mr.Worker{Job: job, OpenFile: open}).Filter(ctx, piece, false, sink)
		return err
	}, pairs}
}

// sampledGroups keeps some of the keys that pass, with the first of their values that are read.
type sampledGroups struct {
	shuffle.Groups
	chooser sampler
	groups  []*group
	// current is nil unless the key in hand is kept.
	current *group
}

func (s *sampledGroups) NextKey() ([]byte, bool) {
	key, ok := s.Groups.NextKey()
	s.current = nil
	if ok && s.chooser.takes(len(key), false) {
		s.current = &group{key: slices.Clone(key)}
		s.groups = append(s.groups, s.current)
	}
	return key, ok
}

func (s *sampledGroups) NextValue() ([]byte, bool) {
	value, ok := s.Groups.NextValue()
	if ok && s.current != nil && len(s.current.values) < mostValues {
		s.current.values = append(s.current.values, slices.Clone(value))
		s.chooser.bytes += len(value)
	}
	return value, ok
}

// group is a [shuffle.Groups] of one key.
type group struct {
	key    []byte
	values [][]byte
	begun  bool
}

func (g *group) NextKey() ([]byte, bool) {
	first := !g.begun
	g.begun = true
	return g.key, first
}

func (g *group) NextValue() (value []byte, ok bool) {
	if len(g.values) == 0 {
		return nil, false
	}
	value, g.values = g.values[0], g.values[1:]
	return value, true
}

func (g *group) Err() error { return nil }
