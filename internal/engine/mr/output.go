package mr

import (
	"context"

	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
)

// Output is the outcome of a job, as plain data. Its pairs are still in the job's store.
type Output struct {
	// Parts has one run for each reducer or, with no reducers, for each map.
	Parts []shuffle.Run `json:"parts"`
	// Sorted says that the job had reducers.
	Sorted   bool     `json:"sorted"`
	Counters Counters `json:"counters"`
	Tally    Tally    `json:"tally"`
}

// Each gives every pair to sink: in byte order of keys if the job had reducers, and otherwise in
// input order. memory is for read buffers, in bytes.
func (o Output) Each(ctx context.Context, store shuffle.Store, memory int, sink shuffle.Sink) error {
	if o.Sorted {
		return readRuns(ctx, store, memory, o.Parts, sink)
	}
	for part := range o.Parts {
		if err := o.EachOfPart(ctx, store, part, sink); err != nil {
			return err
		}
	}
	return nil
}

// EachOfPart gives the pairs of one part to sink, in the order they were written.
func (o Output) EachOfPart(ctx context.Context, store shuffle.Store, part int, sink shuffle.Sink) error {
	return readRuns(ctx, store, 0, o.Parts[part:part+1], sink)
}

func readRuns(ctx context.Context, store shuffle.Store, memory int, runs []shuffle.Run, sink shuffle.Sink) error {
	merger := shuffle.Merger{Store: store, Scratch: store, Name: "output", Memory: memory}
	return merger.Merge(ctx, runs, func(groups shuffle.Groups) error { return shuffle.Copy(groups, sink) })
}
