package mr

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
)

// DefaultMemory is a good [Worker.Memory].
const DefaultMemory = 256_000_000

// Worker makes attempts, one at a time.
type Worker struct {
	Job Job
	// Store is shared by the whole job: it has stored splits, and the output of every attempt.
	Store shuffle.Store
	// Scratch takes what only this worker reads. If nil, Store does.
	Scratch shuffle.Store
	// Memory is what one attempt may use, in bytes. Half goes to gathering or merging pairs, and a
	// quarter to sorting a stage's output; the rest is the job's.
	Memory int
	// OpenFile gives the text of a piece that is not Stored.
	OpenFile func(Piece) (io.ReadCloser, error)
}

// Do makes an attempt, and tells progress, if set, how much of its input it has read. The blobs
// that it writes carry the attempt's number, so rival attempts do not meet; if it fails, it
// removes them.
func (w *Worker) Do(ctx context.Context, order Order, progress func(fraction float64)) (Result, error) {
	if progress == nil {
		progress = func(float64) {}
	}
	task := &Task{Order: order, Ctx: ctx, worker: w, progress: progress}
	run := task.reduce
	if order.Phase == tracker.Map {
		run = task.mapSplit
	}
	spills, err := run()
	if err != nil {
		removeSpills(ctx, w.Store, spills)
		return Result{}, cmp.Or(ctx.Err(), err)
	}
	return Result{spills, task.Counters}, nil
}

func removeSpills(ctx context.Context, store shuffle.Store, spills [][]shuffle.Run) {
	for _, runs := range spills {
		store.Remove(context.WithoutCancel(ctx), runs[0].Blob)
	}
}

func (w *Worker) scratch() shuffle.Store { return cmp.Or(w.Scratch, w.Store) }

func (t *Task) blobName(part string) string {
	return fmt.Sprintf("%s-%d-%d-%s", t.Phase, t.Index, t.Number, part)
}

// writeResults stores what produce gives as the attempt's one run.
func (t *Task) writeResults(produce func(shuffle.Sink) error) ([][]shuffle.Run, error) {
	runs, err := shuffle.WriteRuns(t.Ctx, t.worker.Store, t.blobName("out"), 1, func(_ int, sink shuffle.Sink) error {
		return produce(func(key, value []byte) error {
			t.Counters.Results++
			return sink(key, value)
		})
	})
	if err != nil {
		return nil, err
	}
	return [][]shuffle.Run{runs}, nil
}

func (t *Task) reduce() ([][]shuffle.Run, error) {
	var read int64
	merger := shuffle.Merger{
		Store: t.worker.Store, Scratch: t.worker.scratch(), Name: t.blobName("merge"), Memory: t.worker.Memory / 2,
		OnRead: func(size int, total int64) {
			read += int64(size)
			t.progress(float64(read) / float64(total))
		},
	}
	stage := t.worker.Job.Reduce
	if stage == nil {
		stage = t.worker.Job.Combine
	}
	return t.writeResults(func(out shuffle.Sink) error {
		return merger.Merge(t.Ctx, t.Runs, func(in shuffle.Groups) error {
			return stage.apply(t, &countedGroups{in, &t.Counters.Keys}, out)
		})
	})
}

// apply runs a stage. One that is nil passes every pair on.
func (s Stage) apply(t *Task, in shuffle.Groups, out shuffle.Sink) error {
	if s == nil {
		return shuffle.Copy(in, out)
	}
	return s(t, in, out)
}

type countedGroups struct {
	shuffle.Groups
	keys *int64
}

func (g *countedGroups) NextKey() ([]byte, bool) {
	key, ok := g.Groups.NextKey()
	if ok {
		*g.keys++
	}
	return key, ok
}

// Sorted wraps a stage that gives out its keys in any order, such as a command. Values of equal
// keys keep their order.
func Sorted(stage Stage) Stage {
	return func(t *Task, in shuffle.Groups, out shuffle.Sink) error {
		t.sorts++
		scratch, name := t.worker.scratch(), t.blobName(fmt.Sprint("sort-", t.sorts))
		var runs []shuffle.Run
		defer func() {
			for _, run := range runs {
				scratch.Remove(t.Ctx, run.Blob)
			}
		}()
		buffer := shuffle.NewBuffer(t.worker.Memory/4, 1, func(all []shuffle.Groups) error {
			written, err := shuffle.WriteRuns(t.Ctx, scratch, fmt.Sprint(name, "-", len(runs)), 1, func(_ int, sink shuffle.Sink) error {
				return shuffle.Copy(all[0], sink)
			})
			runs = append(runs, written...)
			return err
		})
		if err := stage(t, in, func(key, value []byte) error { return buffer.Add(string(key), value) }); err != nil {
			return err
		}
		if err := buffer.Flush(); err != nil {
			return err
		}
		merger := shuffle.Merger{Store: scratch, Scratch: scratch, Name: name + "-merge", Memory: t.worker.Memory / 4}
		return merger.Merge(t.Ctx, runs, func(sorted shuffle.Groups) error { return shuffle.Copy(sorted, out) })
	}
}

// Chain is the stage in which second gets what first gives. Their keys must stay in order.
func Chain(first, second Stage) Stage {
	return func(t *Task, in shuffle.Groups, out shuffle.Sink) error {
		scratch, name := t.worker.scratch(), t.blobName("chain")
		runs, err := shuffle.WriteRuns(t.Ctx, scratch, name, 1, func(_ int, sink shuffle.Sink) error { return first(t, in, sink) })
		if err != nil {
			return err
		}
		defer scratch.Remove(t.Ctx, name)
		return shuffle.Merger{Store: scratch}.Merge(t.Ctx, runs, func(given shuffle.Groups) error { return second(t, given, out) })
	}
}
