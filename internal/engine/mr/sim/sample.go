package sim

import (
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
	"github.com/hocket-dev/hocket/internal/engine/record"
)

// How much of the data goes into the trace, for each task.
const (
	sampledKeys   = 24
	sampledValues = 8
)

// group is a key with its first values, as JSON, and the number of all of them.
type group struct {
	Key    string   `json:"key"`
	Values []string `json:"values"`
	Count  int      `json:"count"`
}

// sample is the start of a sequence of groups, with the size of the whole.
type sample struct {
	Groups []group `json:"groups,omitempty"`
	Keys   int     `json:"keys"`
	Pairs  int     `json:"pairs"`
}

func (s *sample) addKey(key []byte) {
	s.Keys++
	if s.Keys <= sampledKeys {
		s.Groups = append(s.Groups, group{Key: mr.Excerpt(key)})
	}
}

func (s *sample) addValue(value []byte) {
	s.Pairs++
	if s.Keys > sampledKeys {
		return
	}
	last := &s.Groups[s.Keys-1]
	last.Count++
	if last.Count <= sampledValues {
		last.Values = append(last.Values, mr.Excerpt(mr.AppendJSON(nil, value)))
	}
}

// sampleRuns reads runs that are in memory, which cannot fail.
func (s *simulation) sampleRuns(runs []shuffle.Run) (found sample) {
	merger := shuffle.Merger{Store: &s.store, Scratch: &s.store, Name: "sample", Memory: mr.DefaultMemory}
	_ = merger.Merge(s.ctx, runs, func(groups shuffle.Groups) error {
		for key, ok := groups.NextKey(); ok; key, ok = groups.NextKey() {
			found.addKey(key)
			for value, ok := groups.NextValue(); ok; value, ok = groups.NextValue() {
				found.addValue(value)
			}
		}
		return nil
	})
	return found
}

func (s *simulation) noteInput(task tracker.Task, split mr.Split) {
	piece := split.Pieces[0]
	text, err := s.store.Open(s.ctx, split.Blob, piece.Offset, piece.Size)
	if s.journal == nil || err != nil {
		return
	}
	lines := []string{}
	for reader := record.Resume(text, piece.File, piece.Format, piece.Line); len(lines) < sampledValues && reader.Next(); {
		lines = append(lines, mr.Excerpt([]byte(reader.Text())))
	}
	s.journal.Note(0, "lines", map[string]any{"index": task.Index, "lines": lines})
}

// attempt carries out an order, and notes the data that went in and came out. share is its part
// of the phase's work.
func (s *simulation) attempt(order mr.Order) (result mr.Result, share float64, err error) {
	var before sample
	job := s.Job
	job.Map = func(task *mr.MapTask) error {
		task.OnEmit = func(key string, value []byte) {
			before.addKey([]byte(key))
			before.addValue(value)
		}
		return s.Job.Map(task)
	}
	result, err = (&mr.Worker{Job: job, Store: &s.store, Memory: mr.DefaultMemory}).Do(s.ctx, order, nil)
	if err != nil {
		return result, 0, err
	}
	share, parts := float64(order.Split.Size)/float64(max(s.bytes, 1)), s.Reducers
	if order.Phase == tracker.Reduce {
		before = s.sampleRuns(order.Runs)
		share, parts = float64(before.Pairs)/float64(max(s.emitted, 1)), 1
	}
	if s.journal != nil {
		s.journal.Note(s.now, "data", struct {
			tracker.Task
			Before sample   `json:"before"`
			After  []sample `json:"after"`
		}{order.Task, before, s.sampleParts(result, parts)})
	}
	return result, share, nil
}

func (s *simulation) sampleParts(result mr.Result, parts int) (samples []sample) {
	for part := range parts {
		var runs []shuffle.Run
		for _, spill := range result.Spills {
			runs = append(runs, spill[part])
		}
		samples = append(samples, s.sampleRuns(runs))
	}
	return samples
}
